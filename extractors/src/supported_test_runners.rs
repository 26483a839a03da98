//! The supported test runners, with advice on how to make each one show every test's result.

mod advised_options;

use std::collections::BTreeSet;

use advised_options::OPTIONS;
pub(crate) use advised_options::add_advised_options;

/// A test runner whose console output can be parsed.
#[derive(Debug)]
pub struct Runner {
    /// The runner's name, as `JobFacts::runners` spells it.
    pub name: &'static str,
    /// The option that makes the runner print each test.
    pub verbose_option: &'static str,
    /// How to make the runner write a supported report.
    pub report_option: &'static str,
}

impl Runner {
    const fn new(name: &'static str, verbose: &'static str, report: &'static str) -> Self {
        Self { name, verbose_option: verbose, report_option: report }
    }

    /// Looks up a runner by its name.
    pub fn by_name(name: &str) -> Option<&'static Self> {
        RUNNERS.iter().find(|runner| runner.name == name)
    }

    /// Returns how to get a result for each test, without naming any option in `given`, which is a
    /// job's `JobFacts::given_options` or the union of several jobs'.
    pub fn remedy(&self, given: &BTreeSet<String>) -> String {
        let mut verbose = self.verbose_option.to_owned();
        let mut reports = format!("keep its XML reports as artifacts ({})", self.report_option);
        for option in OPTIONS.iter().filter(|option| option.runner == self.name) {
            if !given.contains(&option.label()) {
                continue;
            } else if self.verbose_option.contains(option.advice) {
                verbose = verbose.replace(option.advice, "");
            } else {
                reports = "keep the XML reports that it already writes as artifacts".to_owned();
            }
        }
        match verbose.trim_start_matches(", and").trim_start_matches(", with").trim() {
            "" => reports,
            verbose => format!("have it print each test ({verbose}), or {reports}"),
        }
    }
}

/// Each runner's name, the option that prints each test, and how to get a report.
const RUNNERS: &[Runner] = &[
    Runner::new(
        "maven",
        "-Dsurefire.printSummary=true, and no -q",
        "it writes them to target/surefire-reports",
    ),
    Runner::new("ctest", "no -Q or --progress", "--output-junit report.xml"),
    Runner::new("nunit", "--labels=After, or -labels in NUnit 2", "it writes TestResult.xml"),
    Runner::new(
        "gradle",
        r#"test { testLogging { events "passed", "skipped", "failed" } }"#,
        "it writes them to build/test-results",
    ),
    Runner::new("ant", r#"<junit printsummary="yes">"#, r#"<formatter type="xml"/>"#),
    Runner::new("pytest", "-vv --durations=0", "--junitxml=report.xml"),
    Runner::new("unittest", "-v", "run it as python -m xmlrunner"),
    Runner::new("dotnet", r#"--logger "console;verbosity=normal""#, "--logger trx"),
    Runner::new("xunit", "-verbose", "-xml report.xml"),
    Runner::new("gtest", "no --gtest_brief", "--gtest_output=xml"),
    Runner::new("go", "go test -v", "gotestsum --junitfile report.xml"),
    Runner::new("cargo", "no --quiet", "cargo nextest, with junit.path in its profile"),
    Runner::new(
        "jest",
        "--verbose",
        "--reporters=jest-junit, with JEST_JUNIT_CLASSNAME={filepath}",
    ),
    Runner::new("mocha", "--reporter spec", "--reporter xunit --reporter-option output=report.xml"),
    Runner::new("rspec", "--format documentation", "--format RspecJunitFormatter --out report.xml"),
    Runner::new("minitest", "--verbose", "the JUnitReporter of minitest-reporters"),
    Runner::new("vitest", "--reporter=verbose", "--reporter=junit --outputFile=report.xml"),
    Runner::new("node", "--test-reporter=spec", "--test-reporter=junit"),
    Runner::new("tap", "no filter on its output", "pipe it through a converter, such as tap-junit"),
    Runner::new("prove", "no --QUIET", "--formatter TAP::Formatter::JUnit"),
    Runner::new("karma", "--reporters spec, with logLevel INFO", "karma-junit-reporter"),
    Runner::new("jasmine", "a report, since it cannot name passes", "jasmine-reporters"),
    Runner::new("phpunit", "--testdox", "--log-junit report.xml"),
    Runner::new(
        "junit",
        "a report, since it cannot name passes",
        "run it from Ant, Maven or Gradle",
    ),
    Runner::new(
        "sbt",
        r#"testOptions += Tests.Argument(TestFrameworks.JUnit, "-v")"#,
        "it writes them to target/test-reports",
    ),
    Runner::new("scalatest", "-o, without its N, C or X", "-u FOLDER"),
    Runner::new(
        "xctest",
        "no -quiet",
        "xcpretty --report junit, or swift test --xunit-output FILE",
    ),
    Runner::new("exunit", "a report, since its --trace is not read", "junit_formatter"),
    Runner::new("pest", "a report, since only its total is read", "--log-junit report.xml"),
    Runner::new("common-test", "a run for each suite", "-ct_hooks cth_surefire"),
    Runner::new(
        "tasty",
        "a report, since only its total is read",
        "tasty-ant-xml's --xml=report.xml",
    ),
];
