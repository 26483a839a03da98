//! Tests of what a dataset says about why each test and job failed.

use crate::support::*;

const REFUSED: &str = r#"<error type="java.net.ConnectException" message="Connection refused: postgres://ci:hunter2@db"/>"#;
const MISMATCH: &str =
    r#"<failure type="java.lang.AssertionError" message="expected 1 but was 2"/>"#;

/// Builds a report with a class for each list of cases. A case holds its failure, or is empty.
fn report(classes: &[&[&str]]) -> String {
    let mut xml = "<testsuite xsi:noNamespaceSchemaLocation='surefire.xsd'>".to_owned();
    for (cases, class) in classes.iter().zip('A'..) {
        for (number, failure) in cases.iter().enumerate() {
            xml += &format!(
                r#"<testcase classname="shop.{class}Test" name="case{number}">{failure}</testcase>"#
            );
        }
    }
    xml + "</testsuite>"
}

#[test]
fn a_suite_has_its_failed_cases_and_their_commonest_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/a.xml", report(&[&[MISMATCH, "", REFUSED, REFUSED], &[MISMATCH], &[""]]));
    sandbox.write("logs/2/a.xml", report(&[&[""], &[""], &[REFUSED]]));
    assert_eq!(
        sandbox.dataset("failure_kind failure_exception failed_cases")[..3],
        [
            r#"error java.net.ConnectException ["case0","case2","case3"]"#,
            r#"assertion java.lang.AssertionError ["case0"]"#,
            "  "
        ]
    );
    let signatures = sandbox.columns("dataset.csv", "failure_signature");
    assert!(signatures[0] == signatures[5] && signatures[0] != signatures[1], "{signatures:?}");

    sandbox.run("export --messages --out all.parquet");
    sandbox.run("export --messages --out all.csv");
    sandbox.run("export all.parquet --out again.csv");
    assert_eq!(sandbox.read("again.csv"), sandbox.read("all.csv"));
}

#[test]
fn messages_are_exported_only_on_request_masked_and_never_recorded() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/a.xml", report(&[&[REFUSED]]));
    let mentions = |folder: &str, text: &str| {
        let decoded = |bytes: Vec<u8>| zstd::decode_all(&*bytes).unwrap_or(bytes);
        sandbox
            .tree(folder)
            .into_values()
            .any(|bytes| String::from_utf8_lossy(&decoded(bytes)).contains(text))
    };
    sandbox.run("mine logs --out out");
    assert!(!mentions("out", "Connection refused"));
    sandbox.run("mine logs --out out --messages");
    assert_eq!(
        sandbox.columns("out/results.csv", "failure_message"),
        ["Connection refused: postgres://***@db"]
    );
    assert!(!mentions("out", "hunter2"));

    sandbox.run("record logs/1/a.xml --build 1");
    assert!(mentions(".failfirst", "ConnectException") && !mentions(".failfirst", "refused"));
    sandbox.run("export --messages --out recorded.csv");
    let cause = |file| sandbox.columns(file, "failure_kind failure_signature");
    assert_eq!(cause("recorded.csv"), cause("out/results.csv"));
}

#[test]
fn a_mass_failure_is_one_cause_in_five_cases_and_a_third_of_the_job() {
    let sandbox = Sandbox::new();
    for (build, refused, passed) in [(1, 2, 9), (2, 2, 10), (3, 1, 0)] {
        let classes = [
            &[REFUSED; 3][..],
            &vec![REFUSED; refused],
            &[vec![""; passed], vec![MISMATCH]].concat(),
        ];
        sandbox.write(&format!("logs/{build}/a.xml"), report(&classes));
    }
    let labels = sandbox.dataset("mass_failure");
    assert_eq!(labels, [&["true"; 2][..], &["false"; 7]].concat());

    sandbox.run("mine logs --out out");
    let card = sandbox.read("out/card.md");
    assert!(card.contains("a third of all that it ran. | 2 |"), "{card}");
    let page = sandbox.read("out/report.html");
    assert!(page.contains("java.net.ConnectException") && page.contains("2 in mass failures"));
}

#[test]
fn a_failure_is_flaky_if_its_commit_passes_before_or_after() {
    let sandbox = Sandbox::new();
    for (job, classes) in [("aaaaaaa-1", "A! B!"), ("aaaaaaa-2", "A B!"), ("bbbbbbb-3", "A! B!")] {
        sandbox.write(&format!("logs/{job}.1.log"), maven(classes));
    }
    assert_eq!(
        sandbox.dataset("first_failure flaky_failure"),
        ["true true", "true false", "false false", "false false", "true false", "false false"]
    );
}

#[test]
fn the_table_of_jobs_has_every_job_with_its_cause() {
    let sandbox = Sandbox::new();
    let failed = "##[error]Process completed with exit code 1.\n";
    let end = "2026-01-01T10:05:00.0Z Cleaning up orphan processes\n";
    let compiling = "[INFO] BUILD FAILURE\n[ERROR] Failed to execute goal org.apache.maven.plugins:maven-compiler-plugin:3.8.1:compile (default-compile) on project shop: Compilation failure\n";
    for (job, log) in [
        ("a", maven("A")),
        ("b", maven("A!")),
        ("c", format!("{compiling}{failed}")),
        (
            "d",
            "make\nThe job exceeded the maximum time limit for jobs, and has been terminated.\n"
                .to_owned(),
        ),
        ("e", format!("2026-01-01T10:00:00.0Z it broke\n2026-01-01T10:05:00.0Z {failed}{end}")),
    ] {
        sandbox.write(&format!("logs/1/{job}/job.log"), log);
    }
    sandbox.run("mine logs --out out");
    assert_eq!(
        sandbox.columns("out/jobs.csv", "variant status cause tests fate reason"),
        [
            "a passed  2 used ",
            "b failed tests 2 used ",
            "c failed compilation  set-aside no-tests",
            "d incomplete timeout  set-aside cut-off",
            "e failed unknown  set-aside no-tests"
        ]
    );
    assert_eq!(
        sandbox.columns("out/jobs.csv", "started_at finished_at")[4],
        "2026-01-01T10:00:00Z 2026-01-01T10:05:00Z"
    );
    assert!(sandbox.read("out/report.html").contains("<bdi>compilation</bdi><dd>1"));
    sandbox.fails("export out --format jobs --out jobs.csv", 2, &["only a store has"]);
}
