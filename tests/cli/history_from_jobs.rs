//! Tests of the rules that turn the CI jobs in a store into a history of builds and test results.

use crate::support::*;

fn matrix() -> Sandbox {
    let sandbox = Sandbox::new();
    for (job, jdk, env) in [
        ("1.1", "openjdk6", "DB=mysql OPTS=-Xmx1g TOKEN=aaa"),
        ("1.2", "oraclejdk7", "DB=mysql OPTS=-Xmx1g TOKEN=bbb"),
        ("1.3", "oraclejdk7", "DB=h2 OPTS=-Xmx1g TOKEN=ccc"),
        // The jobs swap their numbers, and a variable changes for all of them.
        ("2.1", "oraclejdk7", "DB=h2 OPTS=-Xmx2g NEW=1"),
        ("2.2", "openjdk6", "DB=mysql OPTS=-Xmx2g NEW=1"),
    ] {
        sandbox.write(
            &format!("logs/abcdef1-{job}.log"),
            travis(jdk, env, &maven(if job == "1.3" { "A=3!" } else { "A" })),
        );
    }
    sandbox.write("logs/abcdef1-2.3.log", "$ git clone x\nYour build has been stopped.\n");
    sandbox
}

#[test]
fn a_variant_is_its_toolchain_and_the_variables_that_differ() {
    let sandbox = matrix();
    let expected = [
        "1 openjdk6 DB=mysql",
        "1 oraclejdk7 DB=h2",
        "1 oraclejdk7 DB=mysql",
        "2 openjdk6 DB=mysql",
        "2 oraclejdk7 DB=h2",
    ];
    assert_eq!(sandbox.dataset("build variant"), expected);
    assert_eq!(sandbox.fates()[5], "2/3 no-tests");
    assert!(!sandbox.read("audit.json").contains("TOKEN"));
}

#[test]
fn a_variable_that_one_job_lacks_sets_the_others_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/abcdef1-1.1.log", travis("openjdk8", "", &maven("A")));
    sandbox.write("logs/abcdef1-1.2.log", travis("openjdk8", "ASAN=1", &maven("A")));
    assert_eq!(sandbox.dataset("variant"), ["openjdk8", "openjdk8 ASAN=1"]);
}

#[test]
fn rules_rename_merge_and_ignore_with_no_new_harvest() {
    let sandbox = matrix();
    sandbox.write("failfirst.toml", "\u{feff}[variants]\r\nignore = [\"*h2\"]\r\nrename = { \"openjdk6 DB=mysql\" = \"old\", typo = \"x\" }\r\n");
    assert_eq!(sandbox.dataset("build variant"), ["1 old", "1 oraclejdk7 DB=mysql", "2 old"]);
    assert_eq!(sandbox.fates()[2], "1/3 ignored");
    assert!(sandbox.run("stats").1.contains("\"typo\" matches no variant"));

    let merged = [
        "1 openjdk6 passed 1 false",
        "1 oraclejdk7 failed 3 false",
        "2 openjdk6 passed 1 false",
        "2 oraclejdk7 passed 1 false",
    ];
    for rules in [
        "[variants.merge]\noraclejdk7 = [\"oracle*\"]\nopenjdk6 = [\"open*\"]",
        "variants.ignore_attributes = [\"DB\"]",
    ] {
        sandbox.write("rules.toml", rules).run("export --config rules.toml --out merged.csv");
        assert_eq!(sandbox.columns("merged.csv", "build variant verdict seconds flaky"), merged);
    }
}

#[test]
fn faulty_rules_are_refused() {
    let sandbox = matrix();
    sandbox.run("harvest logs");
    sandbox.fails("stats --config absent.toml", 1, &["absent.toml"]);
    sandbox.write("failfirst.toml", "[variants]\nignored = []").fails(
        "stats",
        1,
        &["failfirst.toml", "line 2", "ignored"],
    );
    sandbox.write("failfirst.toml", "variants.rename.a = ''").fails("stats", 1, &["cannot name"]);
    sandbox.write("failfirst.toml", "[variants.merge]\na = [\"*mysql\"]\nb = [\"open*\"]");
    sandbox.fails("stats", 1, &["openjdk6 DB=mysql", "\"a\"", "\"b\""]);
}

#[test]
fn a_job_with_a_report_and_a_log_counts_once_from_the_report() {
    let sandbox = Sandbox::new();
    let report = |class: &str| {
        format!(
            r#"<testsuite name="a.{class}"><testcase classname="a.{class}" name="x" time="0.1"/>
                   <testcase classname="a.{class}" name="y" time="0.2"><failure/></testcase></testsuite>"#
        )
    };
    for build in ["1", "2"] {
        sandbox
            .write(&format!("logs/{build}/v/job.log"), maven("A=0.3! B=7!"))
            .write(&format!("logs/{build}/v/TEST-A.xml"), report("A"));
        sandbox.write(&format!("logs/{build}/v/failsafe-summary.xml"), "<failsafe-summary/>");
    }
    sandbox
        .write("logs/1/v/TEST-B.xml", report("B"))
        .write("logs/2/v/TEST-B.xml", &report("B")[..60]);
    assert_eq!(
        sandbox.dataset("build test seconds count failures job_status"),
        [
            "1 a.A 0.3 2 1 failed",
            "1 a.B 7 2 1 failed",
            "2 a.A 0.3 2 1 incomplete",
            "2 a.B 7 2 1 incomplete"
        ]
    );
}

#[test]
fn granularity_depends_on_the_runner_unless_it_is_given() {
    let sandbox = Sandbox::new();
    sandbox
        .write("logs/1/java/job.log", maven("A"))
        .write("logs/1/xml/TEST.xml", fixture("surefire-page.xml"));
    sandbox.write(
        "logs/1/python/report.xml",
        r#"<testsuite name="pytest"><testcase classname="m" name="t"/></testsuite>"#,
    );
    assert_eq!(sandbox.dataset("test"), ["a.A", "m::t", "org.example.PageTest"]);
    sandbox.run("export --granularity suite --out suites.csv");
    assert_eq!(
        sandbox.columns("suites.csv", "test count"),
        ["a.A 2", "m 1", "org.example.PageTest 2"]
    );

    sandbox.write("failfirst.toml", "granularity = \"case\"");
    assert_eq!(
        sandbox.dataset("test"),
        ["m::t", "org.example.PageTest::renders[a.html]", "org.example.PageTest::renders[b (old)]"]
    );
    assert_eq!(sandbox.fates()[0], "1/java used");
}

#[test]
fn a_second_run_adds_up_and_an_accepted_retry_passes() {
    let sandbox = Sandbox::new();
    sandbox
        .write("logs/1/v/job.log", maven("A=2! B=1") + &maven("A=5 B=1"))
        .write("logs/2/v/job.log", fixture("surefire-rerun.log"));
    assert_eq!(
        sandbox.dataset("test verdict count failures flaky")[..4],
        [
            "a.A failed 4 1 false",
            "a.B passed 4 0 false",
            "org.example.CartTest failed 4 2 false",
            "org.example.FlakyTest passed 2 0 true"
        ]
    );
    assert_eq!(sandbox.columns("dataset.csv", "seconds")[0], "7");
}

#[test]
fn a_crash_that_the_runner_blames_on_a_class_fails_it_with_or_without_reports() {
    let sandbox = Sandbox::new();
    sandbox
        .write("logs/1/v/job.log", fixture("surefire-crash.log"))
        .write("logs/2/v/job.log", fixture("surefire-crash.log"));
    sandbox.write("logs/2/v/TEST.xml", fixture("surefire-page.xml"));
    let job =
        ["org.example.PageTest failed incomplete", "org.example.ServerTest failed incomplete"];
    assert_eq!(sandbox.dataset("test verdict job_status"), job.repeat(2));
}

#[test]
fn a_job_with_no_tests_splits_no_variant() {
    let sandbox = Sandbox::new();
    for build in 1..=2 {
        sandbox.write(
            &format!("logs/abcdef1-{build}.1.log"),
            travis("openjdk8", &format!("VERSION={build}"), &maven("A")),
        );
    }
    sandbox.write("logs/abcdef1-2.2.log", travis("openjdk8", "VERSION=docs", "deployed"));
    assert_eq!(sandbox.dataset("variant job_status"), ["openjdk8 passed"; 2]);
}

#[test]
fn jobs_that_lie_together_are_told_apart_or_named() {
    let sandbox = Sandbox::new();
    let on = |jdk: &str| travis(jdk, "", &maven("A"));
    sandbox
        .write("logs/1/a.log", on("openjdk8"))
        .write("logs/1/b.log", on("openjdk11"))
        .write("logs/1/style.xml", "<checkstyle/>");
    sandbox
        .write("logs/2/mac/abcdef1-2.1.log", maven("A"))
        .write("logs/3/all.zip", zip(&[("a.log", &on("openjdk8")), ("b.log", &on("openjdk11"))]));
    sandbox.write("logs/4/linux.log", maven("A")).write("logs/4/windows.log", maven("A"));
    assert_eq!(
        sandbox.dataset("build variant"),
        ["1 openjdk11", "1 openjdk8", "2 mac", "4 linux", "4 windows"]
    );
    assert!(sandbox.fates().contains(&"3/. several-jobs".to_owned()));
}

#[test]
fn reports_hold_the_failures_that_a_log_spells_otherwise() {
    for (log, reports) in
        [("jest-verbose.log", &["jest.xml"][..]), ("gradle-streams.log", &["gradle.xml"])]
    {
        let sandbox = Sandbox::new();
        sandbox.write("logs/1/a/job.log", fixture(log));
        reports
            .iter()
            .for_each(|name| _ = sandbox.write(&format!("logs/1/a/{name}"), fixture(name)));
        assert!(!sandbox.dataset("test").is_empty());
        assert_eq!(sandbox.fates().len(), 1);
        assert_eq!(sandbox.read_json("audit.json")["warnings"], serde_json::json!([]), "{log}");
    }
}

#[test]
fn a_report_takes_its_module_from_the_log_or_from_its_folder() {
    let report = |class: &str| {
        format!(r#"<testsuite><testcase classname="a.{class}" name="c"/></testsuite>"#)
    };
    let log = format!(
        "[INFO] --- maven-surefire-plugin:2.22.2:test (default-test) @ core ---\n{}",
        maven("A")
    );
    for (files, modules) in [
        (vec![("job.log", log), ("TEST-a.xml", report("A"))], vec!["core"]),
        (vec![("target/surefire-reports/TEST-a.xml", report("A"))], vec![""]),
        (
            vec![
                ("api/target/surefire-reports/TEST-a.xml", report("A")),
                ("web/target/surefire-reports/TEST-b.xml", report("B")),
            ],
            vec!["api", "web"],
        ),
    ] {
        let sandbox = Sandbox::new();
        files
            .iter()
            .for_each(|(name, text)| _ = sandbox.write(&format!("logs/1/linux/{name}"), text));
        assert_eq!(sandbox.dataset("module"), modules);
    }
}
