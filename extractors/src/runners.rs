//! The supported test runners, with advice on how to make each one show every test's result.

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
    /// Looks up a runner by its name.
    pub fn by_name(name: &str) -> Option<&'static Self> {
        RUNNERS.iter().find(|runner| runner.name == name)
    }
}

const RUNNERS: &[Runner] = &[
    Runner {
        name: "maven",
        verbose_option: "-Dsurefire.printSummary=true, and no -q",
        report_option: "it writes them to target/surefire-reports",
    },
    Runner {
        name: "ctest",
        verbose_option: "no -Q or --progress",
        report_option: "--output-junit report.xml",
    },
    Runner {
        name: "nunit",
        verbose_option: "--labels=After, or -labels in NUnit 2",
        report_option: "it writes TestResult.xml",
    },
    Runner {
        name: "gradle",
        verbose_option: r#"test { testLogging { events "passed", "skipped", "failed" } }"#,
        report_option: "it writes them to build/test-results",
    },
    Runner {
        name: "ant",
        verbose_option: r#"<junit printsummary="yes">"#,
        report_option: r#"<formatter type="xml"/>"#,
    },
    Runner {
        name: "pytest",
        verbose_option: "-vv --durations=0",
        report_option: "--junitxml=report.xml",
    },
    Runner {
        name: "unittest",
        verbose_option: "-v",
        report_option: "run it as python -m xmlrunner",
    },
    Runner {
        name: "dotnet",
        verbose_option: r#"--logger "console;verbosity=normal""#,
        report_option: "--logger trx",
    },
    Runner { name: "xunit", verbose_option: "-verbose", report_option: "-xml report.xml" },
    Runner {
        name: "gtest",
        verbose_option: "no --gtest_brief",
        report_option: "--gtest_output=xml",
    },
    Runner {
        name: "go",
        verbose_option: "go test -v",
        report_option: "gotestsum --junitfile report.xml",
    },
    Runner {
        name: "cargo",
        verbose_option: "no --quiet",
        report_option: "cargo nextest, with junit.path in its profile",
    },
    Runner {
        name: "jest",
        verbose_option: "--verbose",
        report_option: "--reporters=jest-junit, with JEST_JUNIT_CLASSNAME={filepath}",
    },
    Runner {
        name: "mocha",
        verbose_option: "--reporter spec",
        report_option: "--reporter xunit --reporter-option output=report.xml",
    },
    Runner {
        name: "rspec",
        verbose_option: "--format documentation",
        report_option: "--format RspecJunitFormatter --out report.xml",
    },
    Runner {
        name: "minitest",
        verbose_option: "--verbose",
        report_option: "the JUnitReporter of minitest-reporters",
    },
];
