//! Tests that same-named tests in a log are told apart by their package, their module, or the
//! environment that they ran in, such as a tox environment or a .NET target framework.

use failfirst_extractors::TestResult;

use super::*;

/// Returns one field of each result, with `-` for none.
fn each(got: &Extraction, field: fn(&TestResult) -> &Option<String>) -> String {
    let values: Vec<&str> =
        got.results.iter().map(|result| field(result).as_deref().unwrap_or("-")).collect();
    values.join(" ")
}

fn environments(got: &Extraction) -> String {
    each(got, |result| &result.environment)
}

#[test]
fn tox_and_nox_name_the_environment_until_they_end() {
    let later = "test_a (a.B) ... ok\nRan 1 test in 0.1s\nOK\n";
    for (name, first, second) in [
        ("pytest-tox.log", "first", "second"),
        ("pytest-tox-3.log", "first", "second"),
        ("pytest-nox.log", "tests(database='mysql')", "tests(database='sqlite')"),
    ] {
        let expected = [first, first, first, second, second, second, "-"].join(" ");
        assert_eq!(environments(&log(&(fixture_text(name) + later))), expected);
    }
}

#[test]
fn any_runner_can_run_in_tox() {
    let ctest =
        "1/1 Test #1: a ....   Passed    12.3456 sec\n100% tests passed, 0 tests failed out of 1\n";
    let got = log(&format!(
        "py27 runtests: commands[0] | ctest\n{ctest}py312: commands[0] /b> ctest\n{ctest}"
    ));
    assert_eq!(environments(&got), "py27 py312");
}

fn project(assembly: &str, framework: &str) -> String {
    format!("Test run for C:\\a (b)\\{assembly} ({framework})\n")
}

const DOTNET_RESULT: &str =
    "  Passed A.B.C [1 ms]\nPassed!  - Failed: 0, Passed: 1, Skipped: 0, Total: 1\n";

#[test]
fn dotnet_s_frameworks_are_spelled_as_in_a_project() {
    let frameworks =
        [".NETCoreApp,Version=v8.0", ".NETCoreApp,Version=v3.1", ".NETFramework,Version=v4.8"];
    let got =
        log(&frameworks.map(|framework| project("A.dll", framework) + DOTNET_RESULT).concat());
    assert_eq!(environments(&got), "net8.0 netcoreapp3.1 net48");
    assert_eq!(each(&got, |result| &result.module), "A.dll A.dll A.dll");
}

#[test]
fn dotnet_projects_that_overlap_give_only_what_they_share() {
    let beside = |assembly: &str, framework: &str| {
        let started = project("A.dll", ".NETCoreApp,Version=v8.0") + &project(assembly, framework);
        let got = log(&(started + DOTNET_RESULT + DOTNET_RESULT));
        [environments(&got), each(&got, |result| &result.module)]
    };
    assert_eq!(beside("B.dll", ".NETCoreApp,Version=v8.0"), ["net8.0 net8.0", "- -"]);
    assert_eq!(beside("A.dll", ".NETCoreApp,Version=v9.0"), ["- -", "A.dll A.dll"]);
}

#[test]
fn the_testing_platform_names_each_result_s_framework() {
    let result =
        |framework: &str| format!("passed A.B.C (1ms)\n  from /b/A.dll ({framework}|x64)\n");
    let text =
        "Running tests from /b/A.dll (net8.0|x64)\nRunning tests from /b/A.dll (net9.0|x64)\n";
    assert_eq!(
        environments(&log(&[text, &result("net9.0"), &result("net8.0")].concat())),
        "net9.0 net8.0"
    );
}

#[test]
fn gradle_s_variants_are_environments_and_its_other_tasks_are_not() {
    let tasks = ["testDebugUnitTest", "jsNodeTest", "jsonTest", "integrationTest"];
    let got = log(&tasks.map(|task| format!("> Task :app:{task}\nATest > b PASSED\n")).concat());
    assert_eq!(environments(&got), "testDebugUnitTest jsNodeTest - -");
    assert_eq!(each(&got, |result| &result.module), "app app app app");
}

#[test]
fn cargo_s_package_is_that_of_the_unit_tests_before() {
    assert_eq!(
        each(&fixture("cargo-workspace.log"), |result| &result.package),
        "orders users users"
    );
    let program = |(source, name): (&str, &str)| {
        format!(
            "  Running {source} (target/debug/deps/{name}-0123456789abcdef)\nrunning 1 test\ntest t ... ok\n\
             test result: ok. 1 passed; 0 failed; 0 ignored\n"
        )
    };
    let programs = [
        ("unittests src/lib.rs", "shop"),
        ("unittests src/bin/tool.rs", "tool"),
        ("tests/b.rs", "b"),
        // This program is in a package with no unit tests.
        ("tests/a.rs", "a"),
        ("unittests src/main.rs", "web"),
    ];
    let next_command =
        "    Finished `test` profile target(s) in 1s\n".to_owned() + &program(("tests/c.rs", "c"));
    let got = log(&(programs.map(program).concat() + &next_command));
    assert_eq!(each(&got, |result| &result.package), "shop shop shop - web -");
}

#[test]
fn pytest_s_package_is_its_root_folder() {
    let run = |root: &str| {
        format!("== test session starts ==\nrootdir: {root}\na.py .\n== 1 passed in 0.1s ==\n")
    };
    let got = log(&["/ci/orders", r"C:\ci\users, inifile: a/tox.ini"].map(run).concat());
    assert_eq!(each(&got, |result| &result.package), "orders users");
}

#[test]
fn a_crash_ends_with_its_environment() {
    let run = "== test session starts ==\na.py::t PASSED\na.py::u \n";
    let got = log(&format!("py311: commands[0]> pytest\n{run}py312: commands[0]> pytest\n{run}"));
    assert_eq!(environments(&got), "py311 py312");
}

#[test]
fn a_target_framework_keeps_the_platform_in_its_path() {
    for (folder, expected) in
        [("net8.0", "net8.0"), ("net8.0-windows", "net8.0-windows"), ("net6.0-windows", "net8.0")]
    {
        let got = log(&format!(
            "Test run for /bin/{folder}/A.dll (.NETCoreApp,Version=v8.0)\n  Passed A.B.Adds [1 ms]\n"
        ));
        assert_eq!(got.results[0].environment.as_deref(), Some(expected));
    }
}
