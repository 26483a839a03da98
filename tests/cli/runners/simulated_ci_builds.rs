//! Simulates a series of CI builds of a project with its real runner. Each build runs `order` and
//! then `record`.

use crate::support::Sandbox;

/// A copy of a project in `tests/projects`, and the number of builds made of it so far.
pub struct Builds {
    pub sandbox: Sandbox,
    format: &'static str,
    count: std::cell::Cell<u32>,
}

/// The outcome of one build or script.
#[derive(Debug)]
pub struct Build {
    pub status: i32,
    /// The names that the tests wrote to the trace file as they ran, joined by spaces.
    pub ran: String,
    pub output: String,
}

impl Builds {
    /// Copies a project and compiles it. `format` is its runner's name in `--format`.
    pub fn of(project: &str, format: &'static str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.copy_project(project, |_| true);
        let builds = Self { sandbox, format, count: 0.into() };
        assert_eq!(builds.shell("build").status, 0);
        builds
    }

    /// Runs a script in the project, with an empty trace file.
    pub fn shell(&self, script: &str) -> Build {
        self.sandbox.write("trace", "");
        let mut shell = self.sandbox.shell(script);
        let output = shell.env("TRACE", self.sandbox.path("trace")).output().unwrap();
        Build {
            status: output.status.code().unwrap(),
            ran: self.sandbox.read("trace").lines().collect::<Vec<_>>().join(" "),
            output: String::from_utf8_lossy(&output.stdout).into_owned(),
        }
    }

    /// Runs a new build. `mode` is the `MODE` variable, which tells the project's tests how to
    /// behave, and `options` go to both `order` and `record`.
    pub fn next(&self, mode: &str, options: &str) -> Build {
        self.count.set(self.count.get() + 1);
        self.again(mode, options)
    }

    /// Runs another job of the current build, with the same parameters as [`Builds::next`].
    pub fn again(&self, mode: &str, options: &str) -> Build {
        // Avoid build numbers that are multiples of 11, which always keep the usual order.
        let options = format!("--build {} {options}", 11 * self.count.get() + 1);
        self.shell(&format!(
            r#"export MODE='{mode}'; rm -f state $reports; status=0
            failfirst order {options} --format {} -- "${{runner[@]}}" >run.log 2>&1 || status=$?
            cat run.log; failfirst record $reports {options} || true; exit $status"#,
            self.format
        ))
    }

    /// Runs this many new builds, and returns their exit statuses.
    pub fn statuses(&self, mode: &str, builds: usize) -> Vec<i32> {
        (0..builds).map(|_| self.next(mode, "").status).collect()
    }
}

impl Build {
    /// Checks the build's exit status, and which tests ran in what order.
    #[track_caller]
    pub fn assert(&self, status: i32, ran: &str) -> &Self {
        assert_eq!((self.status, &*self.ran), (status, ran), "{}", self.output);
        self
    }

    /// Checks that the build's output contains a phrase.
    #[track_caller]
    pub fn says(&self, phrase: &str) -> &Self {
        assert!(self.output.contains(phrase), "{}", self.output);
        self
    }
}
