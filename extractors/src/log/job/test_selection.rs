//! Recognizes the commands that make a runner leave out some of a project's tests.

/// The options with which a runner may run only some tests, separated by spaces.
struct Options {
    programs: &'static [&'static str],
    filters: &'static str,
    /// Those that end the run at a failure.
    stops: &'static str,
    /// Whether its other arguments are the files and folders to run.
    takes_paths: bool,
}

/// Filters that a runner reports in its own output, such as pytest's `-k`, are not listed.
const RUNNERS: &[Options] = &[
    Options {
        programs: &["pytest", "py.test"],
        filters: "--ignore --ignore-glob --lf --last-failed",
        stops: "-x -xq -qx -xs -sx -xv -vx --exitfirst --maxfail",
        takes_paths: true,
    },
    Options {
        programs: &["unittest"],
        filters: "-k -p --pattern",
        stops: "-f --failfast",
        takes_paths: true,
    },
    Options {
        programs: &["rspec"],
        filters: "--exclude-pattern -t --tag",
        stops: "--fail-fast",
        takes_paths: true,
    },
    Options {
        programs: &["jest", "jest.js", "vitest"],
        filters: "--testPathIgnorePatterns --selectProjects --project --exclude --changed",
        stops: "-b --bail",
        takes_paths: true,
    },
    Options {
        programs: &["gradle", "gradlew", "gradlew.bat"],
        filters: "--tests -Dtest.single",
        stops: "--fail-fast",
        takes_paths: false,
    },
    Options {
        programs: &["mvn", "mvnw"],
        filters: "-Dtest -Dgroups -DexcludedGroups -pl --projects",
        stops: "-Dsurefire.skipAfterFailureCount",
        takes_paths: false,
    },
];

const TEST_EXTENSIONS: &[&str] = &["py", "rb", "js", "jsx", "mjs", "cjs", "ts", "tsx"];

/// What a job's commands say about which tests run.
#[derive(Default)]
pub(super) struct TestSelection {
    filters: bool,
    stops_at_failure: bool,
}

impl TestSelection {
    /// Reads a shell command that the log echoes.
    pub(super) fn read_command(&mut self, command: &str) {
        let mut runner: Option<&Options> = None;
        let mut is_value = false;
        for word in command.split_ascii_whitespace().map(|word| word.trim_matches(['"', '\''])) {
            let Some(Options { filters, stops, takes_paths, .. }) = runner else {
                let program = word.rsplit(['/', '\\']).next().unwrap_or(word);
                runner = RUNNERS.iter().find(|runner| runner.programs.contains(&program));
                continue;
            };
            let option = word.split('=').next().unwrap_or(word);
            let is_among = |options: &str| options.split(' ').any(|known| known == option);
            self.filters |= is_among(filters) || *takes_paths && !is_value && is_some_tests(word);
            self.stops_at_failure |= is_among(stops);
            is_value = word.starts_with("--") && word.len() > 2 && option == word;
            if matches!(word, "&&" | "||" | "|" | ">") || word.ends_with(';') {
                runner = None;
            }
        }
    }

    /// Whether tests may have been left out, in a job that had `failures`.
    pub(super) fn is_subset(&self, failures: u64) -> bool {
        self.filters || self.stops_at_failure && failures > 0
    }
}

/// Whether an argument is a test file, or a folder of tests that is below the top level. A top-level
/// folder, such as `tests`, usually has them all.
fn is_some_tests(argument: &str) -> bool {
    let path = argument.split([':', '[']).next().unwrap_or(argument);
    let path = path.trim_start_matches("./").trim_end_matches('/');
    let is_part = match path.rsplit('/').next().and_then(|name| name.rsplit_once('.')) {
        Some((_, extension)) => TEST_EXTENSIONS.contains(&extension),
        None => path.contains('/'),
    };
    is_part && !path.starts_with('-') && (path.contains("test") || path.contains("spec"))
}

#[cfg(test)]
mod tests {
    fn ran_subset(log: &str) -> bool {
        crate::extract("job.log", log.as_bytes()).unwrap().job.ran_subset
    }

    #[test]
    fn a_command_can_select_tests() {
        for command in [
            "python -m pytest -q tests/unit",
            "pytest test_cart.py::test_total",
            "pytest --ignore=tests/slow",
            "bundle exec rspec ./spec/cart_spec.rb:12",
            "rspec --tag ~slow",
            "cd app && ./gradlew test --tests '*Cart*'",
        ] {
            assert!(ran_subset(&format!("$ {command}\n")), "{command}");
        }
        for command in [
            "pytest -q ./tests/ --junitxml out/tests.xml --cov src/testing --cov=src/testing",
            "pytest && flake8 --ignore=E501 tests/unit",
            "pip install pytest -r tests/requirements.txt",
            "./gradlew test -x javadoc",
        ] {
            assert!(!ran_subset(&format!("$ {command}\n")), "{command}");
        }
    }

    #[test]
    fn stopping_at_a_failure_matters_only_if_there_is_one() {
        let log = |failures| format!("$ rspec --fail-fast\n\n3 examples, {failures} failures\n");
        assert!(ran_subset(&log(2)));
        assert!(!ran_subset(&log(0)));
    }

    #[test]
    fn a_runner_can_say_that_it_left_tests_out() {
        let jest = "Tests:       2 passed, 2 total\nRan all test suites";
        for (log, expected) in [
            ("..  [100%]\n2 passed, 1 deselected in 0.01s", true),
            ("F\n!!!!!! stopping after 1 failures !!!!!!\n1 failed in 0.01s", true),
            ("..  [100%]\n2 passed in 0.01s", false),
            ("Run options: include {:full_description=>/Cart/}\n\n1 example, 0 failures", true),
            ("Run options:\n  include {:focus=>true}\n  exclude {:slow=>true}", false),
            ("Run options: include {:focus=>true}\n\n1 example, 0 failures", false),
            (&format!("{jest} matching /cart/i."), true),
            (&format!("api: PASS a.test.js\n{jest} matching /a/i.").replace('\n', "\napi: "), true),
            (&format!("{jest} in 2 projects."), false),
            (&format!("{jest}."), false),
        ] {
            assert_eq!(ran_subset(&format!("{log}\n")), expected, "{log}");
        }
    }
}
