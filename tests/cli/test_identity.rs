//! Checks which results are treated as the same test, and which as distinct tests that share a
//! name.

use crate::support::*;

/// Returns Surefire's report of the class `a.{class}`. Each case is given as its XML attributes,
/// followed by `!` if it fails.
pub fn surefire(class: &str, seconds: f64, cases: &[&str]) -> String {
    let case = |text: &&str| {
        let failure = if text.ends_with('!') { "<failure/>" } else { "" };
        format!(
            "<testcase classname='a.{class}' {}>{failure}</testcase>",
            text.trim_end_matches('!')
        )
    };
    let cases: String = cases.iter().map(case).collect();
    format!(
        "<testsuite name='a.{class}' time='{seconds}' xsi:noNamespaceSchemaLocation='surefire.xsd' version='3'>{cases}</testsuite>"
    )
}

/// Returns a Maven log that runs these classes in one module.
pub fn in_module(module: &str, classes: &str) -> String {
    format!(
        "[INFO] --- maven-surefire-plugin:2.22.2:test (default-test) @ {module} ---\n{}",
        maven(classes)
    )
}

#[test]
fn cases_of_one_name_are_numbered_and_a_runner_is_told_the_name_once() {
    let sandbox = Sandbox::new();
    sandbox.write("r.xml", junit("s/adds s/adds=2! s/adds=3 s/other"));
    assert_eq!(
        sandbox.recorded(&["r.xml"], "test case verdict seconds flaky"),
        [
            "s::adds adds passed 1 false",
            "s::adds #2 adds failed 2 false",
            "s::adds #3 adds passed 3 false",
            "s::other other passed 1 false"
        ]
    );
    assert_eq!(sandbox.run("order").0, "s::adds\ns::other\n");
    assert_eq!(sandbox.json("order")[0]["expected_seconds"], 6.0);
}

#[test]
fn a_number_never_takes_a_real_name() {
    let sandbox = Sandbox::new();
    sandbox.write("r.xml", junit("a a! a_#2").replace('_', " "));
    assert_eq!(
        sandbox.recorded(&["r.xml"], "test flaky"),
        ["a false", "a #2 false", "a #2 #2 false"]
    );
}

#[test]
fn parameter_rows_of_one_name_add_up_in_their_class() {
    let sandbox = Sandbox::new();
    let rows = ["name='[1] x' time='0.25'", "name='[2] y' time='0.25'"];
    let again = ["name='[1] x' time='0.25'!", "name='[2] y' time='0.2'"];
    sandbox.write("TEST-a.Tax.xml", surefire("Tax", 1.0, &[rows, again].concat()));
    let columns = "test verdict count failures seconds flaky";
    assert_eq!(sandbox.recorded(&["TEST-a.Tax.xml"], columns), ["a.Tax failed 4 1 1 false"]);
}

#[test]
fn a_class_takes_as_long_as_its_set_up_too() {
    let sandbox = Sandbox::new();
    sandbox.write("r/TEST-a.Boot.xml", surefire("Boot", 6.0, &["name='x' time='0.002'"]));
    sandbox.write("r/TEST-a.Cart.xml", surefire("Cart", 1.0, &["name='x' time='1'"]));
    // The outer class's time includes that of its nested class.
    sandbox.write("r/TEST-a.Tax.xml", surefire("Tax", 9.0, &["name='x' time='1'"]));
    sandbox.write("r/TEST-a.Tax$Zero.xml", surefire("Tax$Zero", 5.0, &["name='x' time='4'"]));
    assert_eq!(sandbox.recorded(&["r"], "test seconds"), ["a.Boot 6", "a.Cart 1", "a.Tax 9"]);
    assert_eq!(sandbox.run("order --budget 3s").0, "a.Cart\n");
}

#[test]
fn an_outer_class_with_no_case_of_its_own_keeps_its_set_up() {
    let sandbox = Sandbox::new();
    sandbox.write("r/TEST-a.Tax.xml", surefire("Tax", 7.0, &[]));
    sandbox.write("r/TEST-a.Tax$Low.xml", surefire("Tax$Low", 1.5, &["name='x' time='1'"]));
    sandbox.write("r/TEST-a.Tax$Zero.xml", surefire("Tax$Zero", 2.0, &["name='x' time='2'"]));
    sandbox.write("r/TEST-a.Unused.xml", surefire("Unused", 3.0, &[]));
    assert_eq!(sandbox.recorded(&["r"], "test count seconds"), ["a.Tax 2 7"]);
}

#[test]
fn a_class_with_nested_classes_is_one_test_that_is_not_skipped() {
    let line = |tests, failures, seconds, class| {
        format!(
            "[INFO] Tests run: {tests}, Failures: {failures}, Errors: 0, Skipped: 0, Time elapsed: {seconds} s -- in {class}\n"
        )
    };
    let log = "[INFO] Running a.Tax\n[INFO] Running a.Tax$Zero\n".to_owned()
        + &line(3, 1, 0.1, "a.Tax$Zero")
        + &line(0, 0, 30.2, "a.Tax")
        + "[INFO] Results:\n[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0\n";
    let sandbox = Sandbox::new();
    let rows = sandbox.write("job.log", log).recorded(&["job.log"], "test verdict count seconds");
    assert_eq!(rows, ["a.Tax failed 3 30.2"]);
}

#[test]
fn a_test_of_two_packages_keeps_its_name_where_only_one_ran() {
    let api = junit("index/loads! index/version index/api");
    let web = junit("index/loads index/version index/web");
    let expected = [
        "1 web/index::loads passed false",
        "1 web/index::version passed false",
        "1 index::web passed false",
        "2 api/index::loads failed false",
        "2 api/index::version passed false",
        "2 index::api passed false",
        "2 web/index::loads passed false",
        "2 web/index::version passed false",
        "2 index::web passed false",
    ];
    let columns = "build test verdict flaky";
    let sandbox = Sandbox::new();
    sandbox.write("packages/api/junit.xml", &api).write("packages/web/junit.xml", &web);
    assert_eq!(sandbox.recorded(&["packages/web/junit.xml", "packages"], columns), expected);
    assert_eq!(sandbox.run("order").0.lines().next(), Some("index::loads"));

    let sandbox = Sandbox::new();
    sandbox.write("logs/1/linux/web/test-results/junit.xml", &web);
    sandbox.write("logs/2/linux/all.zip", zip(&[("api/junit.xml", &api), ("web/junit.xml", &web)]));
    assert_eq!(sandbox.dataset(columns), expected);

    let sandbox = Sandbox::new();
    sandbox.write("api/junit.xml", &api).write("web/junit.xml", &web);
    assert_eq!(sandbox.run("record api --build 2").1 + &sandbox.run("record web --build 2").1, "");
    let rows = sandbox.recorded(&["web"], columns);
    assert!(
        rows.len() == expected.len() && expected.iter().all(|&row| rows.contains(&row.to_owned()))
    );
}

#[test]
fn a_class_of_two_modules_has_one_name_from_logs_reports_and_shards() {
    let report = |case: &str| surefire("Util", 1.0, &[case]);
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/linux/job.log", in_module("shop-web", "Util"));
    sandbox.write("logs/2/linux 1 of 2/job.log", in_module("shop-api", "Util!"));
    sandbox.write("logs/2/linux 2 of 2/job.log", in_module("shop-web", "Util"));
    let expected = ["1 shop-web/a.Util 2 0", "2 shop-api/a.Util 2 1", "2 shop-web/a.Util 2 0"];
    assert_eq!(sandbox.dataset("build test count failures"), expected);

    sandbox
        .write(
            "logs/3/linux/job.log",
            in_module("shop-api", "Util!") + &in_module("shop-web", "Util"),
        )
        .write("logs/3/linux/api/target/surefire-reports/TEST-a.Util.xml", report("name='x'!"))
        .write("logs/3/linux/web/target/surefire-reports/TEST-a.Util.xml", report("name='y'"));
    let rows = sandbox.dataset("build test count failures");
    assert_eq!(rows[3..], ["3 shop-api/a.Util 1 1", "3 shop-web/a.Util 1 0"]);
    sandbox.write("tests.txt", "a.New\na.Util\n");
    let order = sandbox.json("order --variant linux --tests tests.txt");
    assert_eq!(order[0]["test"], "a.Util");
}

#[test]
fn a_class_whose_fork_crashed_keeps_its_module() {
    let crash = "[ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:2.22.2:test (default-test) on project api: There are test failures.\n\
        [ERROR] The forked VM terminated without properly saying goodbye.\n[ERROR] Crashed tests:\n[ERROR] a.Util\n";
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/job.log", in_module("api", "A") + &in_module("web", "Util") + crash);
    assert_eq!(sandbox.dataset("test verdict")[1..], ["web/a.Util passed", "api/a.Util failed"]);
}

#[test]
fn a_module_that_differs_between_variants_splits_no_test() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/old/job.log", in_module("core_2.12", "A"));
    sandbox.write("logs/1/new/job.log", in_module("core_2.13", "A"));
    assert_eq!(sandbox.dataset("test"), ["a.A"; 2]);
}

#[test]
fn names_lose_their_addresses_line_breaks_and_credentials() {
    let sandbox = Sandbox::new();
    for (build, address) in [(1, "7f3a09c01d50"), (2, "7f88b2e417a0")] {
        let names = [
            format!("x[&lt;Cart at 0x{address}&gt;]"),
            format!("x[&lt;Cart at 0x1{address}&gt;]"),
            format!("db[postgres://ci:hunter{build}@db]"),
            ["one&#10;  two", "one two"][build - 1].to_owned(),
        ];
        let cases: String = names.map(|name| format!("<testcase name='{name}'/>")).concat();
        sandbox.write(&format!("{build}.xml"), format!("<testsuite>{cases}</testsuite>"));
    }
    let names = ["x[<Cart at 0x...>]", "x[<Cart at 0x...>] #2", "db[postgres://***@db]", "one two"];
    assert_eq!(sandbox.recorded(&["1.xml", "2.xml"], "test"), names.repeat(2));

    // The runner cannot match a masked name, so it must not be told to run only the listed.
    sandbox.write("tests.txt", "db[postgres://***@db]\n");
    let (_, messages) = sandbox.run("order --tests tests.txt --format pytest --out plugin");
    assert!(messages.contains("tests that are not listed run too"), "{messages}");
    assert!(
        sandbox
            .tree("plugin")
            .values()
            .any(|it| String::from_utf8_lossy(it).contains("\"only_listed\":false"))
    );

    // A list has the runner's own names, which still find their history.
    sandbox.write("tests.txt", "db[postgres://ci:hunter3@db]\n");
    let step = &sandbox.json("order --tests tests.txt")[0];
    assert!(step["test"] == "db[postgres://ci:hunter3@db]" && step["reason"] != "new", "{step}");
}

#[test]
fn a_test_that_a_budget_left_out_is_masked_too() {
    let sandbox = Sandbox::new();
    sandbox.write("r.xml", junit("a!")).write("tests.txt", "a\ndb[password=hunter2]\n");
    sandbox.run("record r.xml --build 1");
    assert_eq!(sandbox.run("order --tests tests.txt --budget 1tests --build 2").0, "a\n");
    sandbox.run("record r.xml --build 2");
    assert_eq!(sandbox.run("order").0, "a\ndb[password=***]\n");
}
