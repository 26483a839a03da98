//! Builds of a project with its real runner: `order`, and then `record`.

use crate::support::Sandbox;

pub struct Builds {
    pub sandbox: Sandbox,
    format: &'static str,
    count: std::cell::Cell<u32>,
}

#[derive(Debug)]
pub struct Build {
    pub status: i32,
    /// What the tests wrote to the trace, on one line.
    pub ran: String,
    pub output: String,
}

impl Builds {
    pub fn of(project: &str, format: &'static str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.copy_project(project, |_| true);
        let builds = Self { sandbox, format, count: 0.into() };
        assert_eq!(builds.shell("build").status, 0);
        builds
    }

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

    /// The next build. `keys` are options of both commands.
    pub fn next(&self, mode: &str, keys: &str) -> Build {
        self.count.set(self.count.get() + 1);
        self.again(mode, keys)
    }

    /// Another job of the same build.
    pub fn again(&self, mode: &str, keys: &str) -> Build {
        // No such number is that of a build which keeps the usual order.
        let keys = format!("--build {} {keys}", 11 * self.count.get() + 1);
        self.shell(&format!(
            r#"export MODE='{mode}'; rm -f state $reports; status=0
            failfirst order {keys} --format {} -- "${{runner[@]}}" >run.log 2>&1 || status=$?
            cat run.log; failfirst record $reports {keys} || true; exit $status"#,
            self.format
        ))
    }

    pub fn statuses(&self, mode: &str, builds: usize) -> Vec<i32> {
        (0..builds).map(|_| self.next(mode, "").status).collect()
    }
}

impl Build {
    #[track_caller]
    pub fn assert(&self, status: i32, ran: &str) -> &Self {
        assert_eq!((self.status, &*self.ran), (status, ran), "{}", self.output);
        self
    }

    #[track_caller]
    pub fn says(&self, phrase: &str) -> &Self {
        assert!(self.output.contains(phrase), "{}", self.output);
        self
    }
}
