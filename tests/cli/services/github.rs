//! Harvesting from GitHub Actions: the cap on results, re-runs, workflows, shards and artifacts.

use serde_json::json;

use super::*;

fn harvested(builds: Vec<Build>) -> Fixture {
    let fixture = Fixture::new(Service::GitHub, builds);
    fixture.harvest("");
    fixture
}

#[test]
fn runs_beyond_the_cap_on_results_are_listed() {
    let mut history = builds(1);
    history.extend(
        (2..=1150).map(|number| Build { event: "schedule", ..Build::new(number, &[("", ""); 0]) }),
    );
    for (cap, options) in
        [(None, "--branch main"), (None, "--until 2030-01-01"), (Some(300), "--workflow CI")]
    {
        let fixture = Fixture::new(Service::GitHub, history.clone());
        fixture.mock.state().cap = cap;
        assert_eq!(
            fixture.harvest(&format!("--event push {options}"))["jobs_used"],
            2,
            "{options}"
        );
    }
}

#[test]
fn a_partial_re_run_of_an_old_build_counts_each_job_once() {
    let fixture = harvested(builds(20));
    fixture.mock.take_seen();
    fixture.mock.state().build(3).retry(0, 25, maven("A B"));
    assert_holds(&fixture.harvest(""), &json!({"new_jobs": 1, "updated_jobs": 0, "jobs_used": 41}));
    assert_eq!(fixture.requested_logs().len(), 1);
    let third = [
        "jdk11 a.A passed false",
        "jdk11 a.B passed false",
        "jdk8 a.A passed false",
        "jdk8 a.B failed true",
    ];
    assert_eq!(fixture.rows("variant test verdict flaky")[8..12], third);
}

#[test]
fn one_push_is_one_build_and_its_workflows_stay_apart() {
    let mut history: Vec<_> =
        (1..=4).map(|number| Build::new(number, &[("build", maven("A"))])).collect();
    let commit = history[0].commit.clone();
    history.iter_mut().for_each(|build| build.commit = commit.clone());
    (history[1].workflow, history[2].event, history[3].event) =
        ("java11", "schedule", "pull_request");
    history[3].jobs[0].log = Log::Text(
        format!("Note: switching to 'refs/remotes/pull/9/merge'.\n{}", maven("A"))
            .as_bytes()
            .into(),
    );
    let fixture = harvested(history);
    let rows = fixture.rows("build variant pull_request");
    assert_eq!(
        rows.iter().map(|row| row.replace(&commit, "C")).collect::<Vec<_>>(),
        [
            "push:main@C ci / build ",
            "push:main@C java11 / build ",
            "schedule:3@C ci / build ",
            "pull_request:main@C ci / build 9"
        ]
    );
    for name in ["java11", "JAVA11.yml", ".github/workflows/java11.yml"] {
        assert_eq!(
            fixture.harvest(&format!("--store {} --workflow {name}", name.len()))["new_jobs"],
            1
        );
    }
}

#[test]
fn shards_merge_and_versions_do_not() {
    let jobs = [
        ("a (linux, 1/2)", "A"),
        ("a (linux, 2/2)", "A B"),
        ("b (1, 2)", "A"),
        ("b (2, 2)", "B"),
        ("c (1)", "A B"),
        ("c (2)", "A B"),
        ("d (8)", "A"),
        ("d (9)", "B"),
    ];
    let fixture =
        harvested(vec![Build::new(1, &jobs.map(|(name, classes)| (name, maven(classes))))]);
    let expected = [
        "a (linux) a.A 4",
        "a (linux) a.B 2",
        "b a.A 2",
        "b a.B 2",
        "c (1) a.A 2",
        "c (1) a.B 2",
        "c (2) a.A 2",
        "c (2) a.B 2",
        "d (8) a.A 2",
        "d (9) a.B 2",
    ];
    assert_eq!(fixture.rows("variant test count"), expected);
}

#[test]
fn names_cut_to_the_same_text_stay_apart() {
    let cut = format!("t ({}...", "x".repeat(94));
    let whole = |end: &str| format!("Complete job name: {}{end})\n", &cut[..97]);
    for (preambles, endings, warnings) in [
        ([whole("y"), whole("z")], ["y)", "z)"], 0),
        (["java-version: 17\n".into(), "java-version: 21\n".into()], ["... jdk17", "... jdk21"], 0),
        ([String::new(), String::new()], ["... #1", "... #2"], 1),
    ] {
        let mut jobs = [
            (&*cut, preambles[0].clone() + &maven("A")),
            (&*cut, preambles[1].clone() + &maven("A!")),
        ];
        let first = Build::new(1, &jobs);
        // Where the logs tell them apart, their order does not matter.
        jobs.rotate_left(1 - warnings);
        let fixture = harvested(vec![first, Build::new(2, &jobs)]);
        let rows = fixture.rows("variant verdict");
        let expected = [format!("{} passed", endings[0]), format!("{} failed", endings[1])];
        assert_eq!(
            rows.iter().map(|row| &row[97..]).collect::<Vec<_>>(),
            expected.iter().chain(&expected).collect::<Vec<_>>()
        );
        assert_eq!(fixture.audit()["warnings"].as_array().unwrap().len(), warnings);
    }
}

#[test]
fn an_artifact_goes_to_its_job_or_is_set_aside_with_the_reason() {
    let mut build = Build::new(3, &[("", ""); 0]);
    build.add("t (a)", "Artifact x has been successfully uploaded! Final size is 1 bytes. Artifact ID is 300\n").upload("x", reports("A"));
    build.add("t (b)", "Artifact y has been successfully uploaded!\n").upload("y", reports("B!"));
    build.add("t (c)", maven("C")).upload("junit-c.xml", junit("C").into());
    build.add("t (d)", "make\n").upload("results", reports("D"));
    build.add("t (e)", "make\n").upload("tests-e", Vec::new()).has_lapsed = true;
    build.add("t (f)", "make\n").upload("dist-f", reports("F")).artifact.as_mut().unwrap().bytes =
        9 << 20;
    let gatherer = build.add("publish", "Artifact download completed successfully.\n");
    gatherer.upload("all", reports("A")).started += 1000;

    for is_old in [false, true] {
        let fixture = Fixture::new(Service::GitHub, [builds(2), vec![build.clone()]].concat());
        fixture.mock.state().is_old = is_old;
        fixture.harvest("");
        assert_eq!(
            fixture.rows("variant test verdict")[8..],
            ["t (a) a.A passed", "t (b) a.B failed", "t (c) a.C passed"]
        );
        assert!(fixture.job_outcomes().contains(&"t (e): report-expired".to_owned()));
        let strays = json!([
            "GitHub run 3, artifact \"dist-f\" (305): it is over 8 MiB; to fetch it, name it with --artifact",
            "GitHub run 3, artifact \"results\" (303): neither the logs nor its name or upload time show which job uploaded it",
            "GitHub run 3, reports of job 306: they are copies of other jobs' reports",
        ]);
        assert_eq!(fixture.audit()["stray_files"], strays);

        fixture.mock.take_seen();
        fixture.harvest("--artifact dist-*");
        let downloads = fixture.mock.take_seen().into_iter().filter(|seen| !seen.at_api);
        assert_eq!(
            downloads.map(|seen| seen.path).collect::<Vec<_>>(),
            ["/artifact/305?signature=SIGNED"]
        );
        assert_eq!(fixture.rows("variant test")[11..], ["t (f) a.F"]);
    }
}

#[test]
fn reports_outlive_the_re_run_that_removes_them() {
    let mut build = Build::new(1, &[("test", "make\n")]);
    build.jobs[0].upload("results", reports("A!"));
    let fixture = harvested(vec![build]);
    fixture.mock.state().build(1).jobs[0].artifact = None;
    fixture.mock.state().build(1).retry(0, 1, "make\n").upload("results", reports("A"));
    fixture.harvest("");
    assert_eq!(fixture.rows("test verdict flaky"), ["a.A failed true"]);
}

#[test]
fn builds_are_ordered_by_push_time_even_when_read_back() {
    let mut history = builds(3);
    history[0].jobs.truncate(1);
    history[0].jobs[0].log = Log::Text(b"no network".as_slice().into());
    history[0].retry(0, 5, maven("A!"));
    let fixture = harvested(history.clone());
    let mut commits = fixture.rows("commit");
    commits.dedup();
    assert_eq!(commits, history.into_iter().map(|build| build.commit).collect::<Vec<_>>());
    fixture.sandbox.run("export dataset.csv --out again.csv");
    assert_eq!(fixture.sandbox.read("again.csv"), fixture.sandbox.read("dataset.csv"));
}

#[test]
fn a_name_that_only_looks_like_a_shard_is_kept() {
    let jobs = [("JDK 8/11", maven("A!")), ("JDK 17/21", maven("A")), ("t 1/3", maven("A"))];
    assert_eq!(
        harvested(vec![Build::new(1, &jobs)]).rows("variant count"),
        ["JDK 17/21 2", "JDK 8/11 2", "t 2"]
    );
}

#[test]
fn the_log_gives_what_the_reports_lack() {
    let mut build = Build::new(1, &[("test", maven("A B C"))]);
    build.jobs[0].upload("failsafe-reports", reports("C"));
    let fixture = harvested(vec![build]);
    assert_eq!(fixture.rows("test"), ["a.C", "a.A", "a.B"]);
    assert_eq!(fixture.audit()["jobs"][0]["notes"], json!(["results that only a log has: 2"]));
}

#[test]
fn a_run_that_waits_gives_the_artifacts_that_its_logs_name() {
    let said =
        "Artifact x has been successfully uploaded! Final size is 1 bytes. Artifact ID is 100\n";
    let mut build = Build::new(1, &[("test", said), ("other", "make\n"), ("deploy", "")]);
    build.jobs[0].upload("x", reports("A"));
    build.jobs[1].upload("other", reports("B"));
    build.jobs[2].outcome = Outcome::Running;
    let fixture = harvested(vec![build]);
    assert_eq!(fixture.rows("variant test"), ["test a.A"]);
    fixture.mock.state().build(1).jobs[2].outcome = Outcome::Skipped;
    fixture.harvest("");
    assert_eq!(fixture.rows("variant test"), ["other a.B", "test a.A"]);
}

#[test]
fn an_artifact_s_reports_may_be_in_any_format() {
    let files = [
        (
            "a.trx",
            r#"<TestRun><Results><UnitTestResult testName="A.b" outcome="Failed"/></Results></TestRun>"#,
        ),
        ("b.xml", r#"<assemblies><test name="B.b" result="Pass"/></assemblies>"#),
        (
            "c.xml",
            r#"<testng-results><class name="C"><test-method name="b" status="PASS"/></class></testng-results>"#,
        ),
        ("d.xml", r#"<Site><Testing><Test Status="failed"><Name>D</Name></Test></Testing></Site>"#),
        ("e.xml", "<Site><Build/></Site>"),
    ];
    let mut build = Build::new(1, &[("test", "make\n")]);
    build.jobs[0].upload("results", zip(&files));
    let rows = harvested(vec![build]).rows("test verdict");
    assert_eq!(rows, ["A failed", "B passed", "C passed", "D failed"]);
}
