//! Runs a copy of a sample project in `tests/projects` with its real runner, and checks which tests
//! ran.

use crate::support::Sandbox;

/// The tests that every sample project has, once `gone` is deleted and `new` is added.
const COMMON_TESTS: [&str; 5] = ["adds", "adds more", "fails", "new", "prices"];

const JOB: &str = "--variant v";

/// A copy of a sample project, with one build recorded. Each test writes its name to a trace file.
pub struct Project {
    sandbox: Sandbox,
    name: &'static str,
    format: &'static str,
    /// Shell commands to run after the project's `runner.sh`, to adjust its settings.
    pub settings: &'static str,
    /// The sorted names of all the project's tests, as they write them to the trace file when they
    /// run.
    pub tests: Vec<String>,
    /// How many tests run before the failing one when the tests are not reordered.
    usual_position: usize,
}

/// The outcome of one script that may have run tests.
pub struct Run {
    /// The names of the tests that ran, in order.
    pub trace: Vec<String>,
    succeeded: bool,
    output: String,
}

impl Project {
    /// Copies a sample project, runs its tests without reordering, and records that run in two
    /// stores: `log` from its output and `report` from its reports. Then deletes the test `gone`
    /// and adds the test `new`.
    pub fn recorded(name: &'static str, format: &'static str, settings: &'static str) -> Self {
        let sandbox = Sandbox::new();
        let mut project =
            Self { sandbox, name, format, settings, tests: vec![], usual_position: 0 };
        project.copy_files(|file| !file.contains("new"));
        project.shell("build");
        let first = project.order("--store none");
        project.usual_position = first.position("fails");
        project.sandbox.write("run.log", &first.output);
        project.shell(
            "failfirst record run.log --store log --build 1 --variant v
             [[ -z $reports ]] || failfirst record $reports --store report --build 1 --variant v",
        );

        project.shell("rm -r $(find . -path './.*' -prune -o -iname '*gone*' -print -prune)");
        project.copy_files(|file| file.contains("new"));
        project.shell("build");
        project.tests = sorted(first.trace.iter().map(|test| test.replace("gone", "new")));
        for common in COMMON_TESTS {
            assert!(project.tests.iter().any(|test| test.starts_with(common)), "{common}: {first}");
        }
        project
    }

    fn copy_files(&self, is_wanted: fn(&str) -> bool) {
        self.sandbox.copy_project(self.name, is_wanted);
    }

    fn try_shell(&self, script: &str) -> Run {
        self.sandbox.write("trace", "");
        let mut shell = self.sandbox.shell(&[self.settings, script].join("\n"));
        let output = shell.env("TRACE", self.sandbox.path("trace")).output().unwrap();
        Run {
            trace: self.sandbox.read("trace").lines().map(str::to_owned).collect(),
            succeeded: output.status.success(),
            output: String::from_utf8_lossy(&output.stdout).into_owned(),
        }
    }

    /// Runs a script in the project, and checks that it succeeds.
    pub fn shell(&self, script: &str) -> Run {
        let run = self.try_shell(script);
        assert!(run.succeeded, "{script}: {run}");
        run
    }

    fn try_order(&self, options: &str) -> Run {
        let format = self.format;
        self.try_shell(&format!(
            r#"rm -f $reports
            failfirst order {JOB} --format {format} --out "$out" {options} -- "${{runner[@]}}""#
        ))
    }

    /// Runs the tests through `order --independent`, and checks that this fails if and only if the
    /// failing test ran.
    pub fn order(&self, options: &str) -> Run {
        let run = self.try_order(&format!("--independent {options}"));
        assert_eq!(
            run.succeeded,
            !run.trace.iter().any(|test| test == "fails"),
            "{options}: {run}"
        );
        run
    }

    /// Runs the tests through `order`, and checks that the failing test runs before the passing
    /// `adds` tests, and that each test runs once.
    pub fn assert_failure_first(&self, options: &str) -> Run {
        assert!(self.usual_position > 0, "the runner's own order proves nothing");
        let run = self.order(options);
        run.assert_failure_first();
        self.assert_each_ran_once(&[&run]);
        run
    }

    /// Checks that the failing test comes first within one run of the runner, with no separate
    /// early run of it (a preview), and that the new test runs before the passing test `adds`.
    pub fn assert_order_in_one_run(&self, options: &str) {
        let run = self.assert_failure_first(options);
        assert!(!run.has_preview() && run.position("new") < run.position("adds"), "{run}");
    }

    /// Checks that, without `--independent`, `order` runs the failing test first, and still ends
    /// with a run of every test.
    pub fn assert_checks_the_failure(&self, options: &str) {
        for _ in 0..2 {
            let run = self.try_order(options);
            run.assert_failure_first();
            let last =
                sorted(run.trace[run.trace.len().saturating_sub(self.tests.len())..].to_vec());
            assert!(!run.succeeded && last == self.tests, "{run}");
            assert!(!run.output.contains("warning: the order never"), "{run}");
        }
    }

    /// Checks that `order` fails, and runs nothing, if `--tests` lists only this deleted test.
    pub fn assert_stale_names_fail(&self, name: &str) {
        self.sandbox.write("stale.txt", name);
        let run = self.try_order("--store log --tests stale.txt");
        assert!(!run.succeeded && run.trace.is_empty(), "{run}");
    }

    /// Checks that a small budget runs the failing test and the new one, and `--rest` runs the
    /// others.
    pub fn assert_budget_holds(&self, options: &str) {
        let within = self.order(&format!("{options} --unit case --budget 2tests --rest rest.txt"));
        within.assert_failure_first();
        assert!(
            within.position("new") < within.trace.len() && within.trace.len() < self.tests.len()
        );
        let rest = self.order(&format!("{options} --tests rest.txt"));
        self.assert_each_ran_once(&[&within, &rest]);
    }

    /// Checks that three shards together run each test exactly once.
    pub fn assert_shards_share(&self, options: &str) {
        let shards = [1, 2, 3].map(|shard| self.order(&format!("{options} --shard {shard}/3")));
        self.assert_each_ran_once(&shards.each_ref());
    }

    /// Checks that three shards, given the runner's own list of tests, run each test exactly once.
    pub fn assert_shards_share_the_list(&self, options: &str) {
        self.shell("list >listed.txt");
        self.assert_shards_share(&format!("{options} --tests listed.txt"));
    }

    /// Checks that the last run's reports name as many tests as the project has.
    pub fn assert_reports_are_whole(&self) {
        let extracted = self.shell("failfirst extract --json $reports").output;
        let mut names = Vec::new();
        for line in extracted.lines() {
            let report: serde_json::Value = serde_json::from_str(line).unwrap();
            let ran = report["results"].as_array().unwrap().iter();
            let ran = ran.filter(|result| result["verdict"] != "skipped");
            names.extend(ran.map(|result| format!("{} {}", result["suite"], result["case"])));
        }
        names.sort();
        names.dedup();
        assert_eq!(names.len(), self.tests.len(), "{names:?}");
    }

    /// Checks that these runs together ran each test exactly once, not counting a preview (an
    /// extra, early run of the tests that are likely to fail).
    pub fn assert_each_ran_once(&self, runs: &[&Run]) {
        let ran = sorted(runs.iter().flat_map(|run| run.after_preview()));
        let shown: Vec<_> = runs.iter().map(ToString::to_string).collect();
        assert_eq!(ran, self.tests, "{}", shown.concat());
    }
}

impl Run {
    /// Returns how many tests ran before this one. Panics if it did not run.
    pub fn position(&self, test: &str) -> usize {
        let index = self.trace.iter().position(|ran| ran == test);
        index.unwrap_or_else(|| panic!("{test} did not run: {self}"))
    }

    pub fn assert_failure_first(&self) {
        let before = &self.trace[..self.position("fails")];
        assert!(!before.iter().any(|test| test.starts_with("adds")), "{self}");
    }

    pub fn has_preview(&self) -> bool {
        self.output.contains("as a preview")
    }

    /// Returns the names of the tests that ran, without those of any preview (an extra, early run
    /// of the tests that are likely to fail).
    fn after_preview(&self) -> Vec<String> {
        let is_repeated = |&(index, test): &(usize, &String)| {
            self.has_preview() && self.trace[index + 1..].contains(test)
        };
        self.trace
            .iter()
            .enumerate()
            .skip_while(is_repeated)
            .map(|(_, test)| test.clone())
            .collect()
    }
}

impl std::fmt::Display for Run {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(out, "{:?}\n{}", self.trace, self.output)
    }
}

pub fn sorted(tests: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut tests: Vec<_> = tests.into_iter().collect();
    tests.sort();
    tests
}
