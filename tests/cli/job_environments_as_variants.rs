//! Tests that when one CI job runs its tests in several environments, such as browsers or Python
//! versions, each becomes a separate variant in the history.

use serde_json::json;

use crate::support::*;

/// Returns a tox log that runs the given tests in each environment.
fn tox(environments: &[(&str, &str)]) -> String {
    let run =
        |(name, cases): &(&str, &str)| format!("{name}: commands[0]> pytest -v\n{}", pytest(cases));
    environments.iter().map(run).collect()
}

#[test]
fn sibling_reports_of_the_same_tests_are_variants_even_where_one_is_alone() {
    let sandbox = Sandbox::new();
    for (file, cases) in [
        ("1/arm", "a! b"),
        ("1/x86", "a b c"),
        ("2/arm", "a b"),
        ("2/x86", "a b"),
        ("3/arm", "a b"),
        ("4/new", "z"),
    ] {
        sandbox.write(&format!("logs/{file}.xml"), junit(cases));
    }
    let mut jobs = sandbox.dataset("build variant job_status flaky");
    jobs.dedup();
    assert_eq!(
        jobs,
        [
            "1 arm failed false",
            "1 x86 passed false",
            "2 arm passed false",
            "2 x86 passed false",
            "3 arm passed false",
            "4 new passed false"
        ]
    );
    assert_eq!(sandbox.run("order --variant x86").0.lines().count(), 2);
    assert_eq!(sandbox.run("order --variant arm").0, "a\nb\n");
    sandbox.fates();
    assert_eq!(sandbox.read_json("audit.json")["jobs"][0]["environments"], json!(["arm", "x86"]));
}

#[test]
fn playwright_s_projects_are_variants() {
    let sandbox = Sandbox::new();
    let rows = sandbox
        .write("r.xml", fixture("playwright.xml"))
        .recorded(&["r.xml"], "variant case verdict flaky job_status");
    assert_eq!(
        [&rows[2], &rows[6]],
        [
            "Mobile Safari needs chromium failed false failed",
            "chromium needs chromium passed false passed"
        ]
    );
}

#[test]
fn reports_of_different_tests_are_not_variants() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/one.xml", junit("a b? c?")).write("logs/1/two.xml", junit("a? b! c"));
    assert_eq!(
        sandbox.dataset("variant test verdict"),
        ["default a passed", "default b failed", "default c passed"]
    );
}

#[test]
fn folders_with_all_the_same_tests_are_variants() {
    let sandbox = Sandbox::new();
    sandbox
        .write("r/py310/junit.xml", junit("a! b c d e"))
        .write("r/py311/junit.xml", junit("a b c d e"));
    let rows = sandbox.recorded(&["r --variant linux"], "variant test");
    assert_eq!([&rows[0], &rows[5]], ["linux py310 a", "linux py311 a"]);
}

#[test]
fn reports_that_a_job_records_one_at_a_time_are_variants_too() {
    let sandbox = Sandbox::new();
    for (name, cases) in [("junit-py311.xml", "a! b"), ("junit-py312.xml", "a b")] {
        sandbox.write(name, junit(cases)).run(&format!("record {name} --build 1"));
    }
    assert_eq!(sandbox.recorded(&[], "variant verdict")[1..3], ["py311 passed", "py312 passed"]);
}

#[test]
fn a_job_keeps_its_name_until_it_has_two_environments() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/linux/job.log", tox(&[("py310", "a")]));
    sandbox.write("logs/2/linux/job.log", tox(&[("py311", "a")]));
    assert_eq!(sandbox.dataset("variant"), ["linux"; 2]);

    sandbox.write("logs/3/linux/job.log", tox(&[("py310", "a!"), ("py311", "a"), ("pypy", "a")]));
    sandbox.write("failfirst.toml", "variants.ignore = ['*pypy']");
    assert_eq!(
        sandbox.dataset("build variant test verdict"),
        [
            "1 linux py310 test_a::a passed",
            "2 linux py311 test_a::a passed",
            "3 linux py310 test_a::a failed",
            "3 linux py311 test_a::a passed"
        ]
    );
    assert!(!sandbox.run("stats").1.contains("matches no variant"));
}

#[test]
fn the_job_s_order_has_the_tests_and_failures_of_all_its_environments() {
    let sandbox = Sandbox::new();
    sandbox.write("r/chromium.xml", junit("a b c")).write("r/webkit.xml", junit("a b z=2!"));
    sandbox.run("record r --build 1 --variant e2e");
    let steps = sandbox.json("order --variant e2e");
    let step = |test: &str| steps.iter().find(|step| step["test"] == test).unwrap();
    assert!(steps.len() == 4 && steps[0]["test"] == "z" && step("a")["expected_seconds"] == 2.0);
}

#[test]
fn a_variant_s_folder_may_begin_with_a_dot() {
    let sandbox = Sandbox::new();
    for folder in [".NET 8", ".dotnet", ".git", "mono", "mono/.hidden"] {
        sandbox.write(&format!("logs/1/{folder}/r.xml"), junit("a"));
    }
    assert_eq!(sandbox.dataset("variant test"), [".NET 8 a", ".dotnet a", "mono a"]);
}
