//! The supported test runners, with advice on how to make each one show every test's result.

/// A test runner whose console output can be parsed.
#[derive(Debug)]
pub struct Runner {
    /// The runner's name, as `JobFacts::runners` spells it.
    pub name: &'static str,
    /// The option that makes the runner print each test.
    pub prints_each_test: &'static str,
    /// How to make the runner write a supported report.
    pub writes_report: &'static str,
}

impl Runner {
    /// Looks up a runner by its name.
    pub fn named(name: &str) -> Option<&'static Self> {
        RUNNERS.iter().find(|runner| runner.name == name)
    }
}

const RUNNERS: &[Runner] = &[
    Runner {
        name: "maven",
        prints_each_test: "-Dsurefire.printSummary=true, and no -q",
        writes_report: "it writes them to target/surefire-reports",
    },
    Runner {
        name: "ctest",
        prints_each_test: "no -Q or --progress",
        writes_report: "--output-junit report.xml",
    },
    Runner {
        name: "nunit",
        prints_each_test: "--labels=After, or -labels in NUnit 2",
        writes_report: "it writes TestResult.xml",
    },
    Runner {
        name: "gradle",
        prints_each_test: r#"test { testLogging { events "passed", "skipped", "failed" } }"#,
        writes_report: "it writes them to build/test-results",
    },
    Runner {
        name: "ant",
        prints_each_test: r#"<junit printsummary="yes">"#,
        writes_report: r#"<formatter type="xml"/>"#,
    },
    Runner {
        name: "pytest",
        prints_each_test: "-vv --durations=0",
        writes_report: "--junitxml=report.xml",
    },
    Runner {
        name: "unittest",
        prints_each_test: "-v",
        writes_report: "run it as python -m xmlrunner",
    },
    Runner {
        name: "dotnet",
        prints_each_test: r#"--logger "console;verbosity=normal""#,
        writes_report: "--logger trx",
    },
    Runner { name: "xunit", prints_each_test: "-verbose", writes_report: "-xml report.xml" },
    Runner {
        name: "gtest",
        prints_each_test: "no --gtest_brief",
        writes_report: "--gtest_output=xml",
    },
    Runner {
        name: "go",
        prints_each_test: "go test -v",
        writes_report: "gotestsum --junitfile report.xml",
    },
    Runner {
        name: "cargo",
        prints_each_test: "no --quiet",
        writes_report: "cargo nextest, with junit.path in its profile",
    },
    Runner {
        name: "jest",
        prints_each_test: "--verbose",
        writes_report: "--reporters=jest-junit, with JEST_JUNIT_CLASSNAME={filepath}",
    },
    Runner {
        name: "mocha",
        prints_each_test: "--reporter spec",
        writes_report: "--reporter xunit --reporter-option output=report.xml",
    },
    Runner {
        name: "rspec",
        prints_each_test: "--format documentation",
        writes_report: "--format RspecJunitFormatter --out report.xml",
    },
    Runner {
        name: "minitest",
        prints_each_test: "--verbose",
        writes_report: "the JUnitReporter of minitest-reporters",
    },
];
