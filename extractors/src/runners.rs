//! Test runners: how to tell that one ran, and how to get each test's result out of it.

/// A runner that is recognized, whether or not its console output is read.
#[derive(Debug)]
pub struct Runner {
    pub name: &'static str,
    /// The option with which it prints each test.
    pub prints_each_test: &'static str,
    /// How it writes a report that is read.
    pub writes_report: &'static str,
    /// Whether results are taken from its console output.
    pub console_is_read: bool,
    /// It prints one of these whatever its options.
    pub(crate) cues: &'static [&'static str],
    /// For cues that are everyday words.
    pub(crate) cue_line_starts: &'static str,
}

impl Runner {
    pub fn named(name: &str) -> Option<&'static Self> {
        RUNNERS.iter().find(|runner| runner.name == name)
    }
}

const USUAL: Runner = Runner {
    name: "",
    prints_each_test: "",
    writes_report: "",
    console_is_read: false,
    cues: &[],
    cue_line_starts: "",
};

pub(crate) const RUNNERS: &[Runner] = &[
    Runner {
        name: "maven",
        prints_each_test: "-Dsurefire.printSummary=true, and no -q",
        writes_report: "it writes them to target/surefire-reports",
        console_is_read: true,
        cues: &[" T E S T S", "maven-surefire-plugin:", "--- surefire:", "mvn -q ", "mvnw -q "],
        ..USUAL
    },
    Runner {
        name: "ctest",
        prints_each_test: "no -Q or --progress",
        writes_report: "--output-junit report.xml",
        console_is_read: true,
        cues: &["Total Test time (real)", "% tests passed, "],
        ..USUAL
    },
    Runner {
        name: "nunit",
        prints_each_test: "--labels=After, or -labels in NUnit 2",
        writes_report: "it writes TestResult.xml",
        console_is_read: true,
        cues: &["NUnit Console", "NUnit-Console version", "NUnit version "],
        ..USUAL
    },
    Runner {
        name: "gradle",
        prints_each_test: r#"test { testLogging { events "passed", "skipped", "failed" } }"#,
        writes_report: "it writes them to build/test-results",
        cues: &[":compileTestJava", ":testClasses", "UnitTestJavaWithJavac", " tests completed, "],
        ..USUAL
    },
    Runner {
        name: "ant",
        prints_each_test: r#"<junit printsummary="yes">"#,
        writes_report: r#"<formatter type="xml"/>"#,
        cues: &["[junit] ", "[junitlauncher] ", "[testng] "],
        ..USUAL
    },
    Runner {
        name: "pytest",
        prints_each_test: "-v --durations=0",
        writes_report: "--junitxml=report.xml",
        cues: &["= test session starts =", "= short test summary info =", " [100%]"],
        ..USUAL
    },
    Runner {
        name: "unittest",
        prints_each_test: "-v",
        writes_report: "run it as python -m xmlrunner",
        cues: &[" test in ", " tests in "],
        cue_line_starts: "Ran ",
        ..USUAL
    },
    Runner {
        name: "dotnet",
        prints_each_test: r#"--logger "console;verbosity=normal""#,
        writes_report: "--logger junit, from the JunitXml.TestLogger package",
        cues: &["Starting test execution, please wait", "xUnit.net "],
        ..USUAL
    },
    Runner {
        name: "gtest",
        prints_each_test: "no --gtest_brief",
        writes_report: "--gtest_output=xml",
        cues: &["[==========] ", "[ RUN      ] "],
        ..USUAL
    },
    Runner {
        name: "go",
        prints_each_test: "go test -v",
        writes_report: "gotestsum --junitfile report.xml",
        cues: &["=== RUN ", "--- FAIL: ", "ok  \t", "\t[no test files]"],
        ..USUAL
    },
    Runner {
        name: "cargo",
        prints_each_test: "no --quiet",
        writes_report: "cargo nextest, with junit.path in its profile",
        cues: &["test result: ok. ", "test result: FAILED. ", "Nextest run ID "],
        ..USUAL
    },
    Runner {
        name: "jest",
        prints_each_test: "--verbose",
        writes_report: "--reporters=jest-junit",
        cues: &["Test Suites: "],
        ..USUAL
    },
    Runner {
        name: "mocha",
        prints_each_test: "--reporter spec",
        writes_report: "--reporter xunit --reporter-option output=report.xml",
        cues: &[" passing ("],
        ..USUAL
    },
    Runner {
        name: "rspec",
        prints_each_test: "--format documentation",
        writes_report: "--format RspecJunitFormatter --out report.xml",
        cues: &[" examples, ", "1 example, "],
        ..USUAL
    },
    Runner {
        name: "minitest",
        prints_each_test: "--verbose",
        writes_report: "the JUnitReporter of minitest-reporters",
        cues: &[" assertions/s"],
        ..USUAL
    },
];
