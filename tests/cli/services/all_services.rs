//! Harvesting behaviour that is the same for all four CI services.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use super::*;

/// Returns the files that `mine` wrote in `folder`.
fn outputs(fixture: &Fixture, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let files = fixture.sandbox.tree(folder);
    assert!(files.contains_key("datapackage.json"));
    files
}

#[test]
fn mine_makes_the_dataset_and_a_second_run_downloads_nothing() {
    for (service, is_old) in
        SERVICES.into_iter().flat_map(|service| [(service, false), (service, true)])
    {
        let fixture = Fixture::new(service, builds(4));
        fixture.mock.state().is_old = is_old;
        let said = fixture.command("mine @ --out out --runs 1").assert().success();
        assert!(
            String::from_utf8_lossy(&said.get_output().stdout).contains("8 jobs used, 0 set aside")
        );
        let expected = builds(4).into_iter().flat_map(|Build { number, commit, .. }| {
            let verdict = if number == 3 { "failed" } else { "passed" };
            [
                "jdk11 a.A passed 1".to_owned(),
                "jdk11 a.B passed 2".into(),
                "jdk8 a.A passed 1".into(),
                format!("jdk8 a.B {verdict} 1"),
            ]
            .map(|row| format!("{commit} main 2024-01-0{}T00:00:10Z {row}", number + 1))
        });
        let columns = "commit branch started_at variant test verdict seconds";
        assert_eq!(
            fixture.sandbox.columns("out/results.csv", columns),
            expected.collect::<Vec<_>>(),
            "{service:?}"
        );
        assert_eq!(fixture.requested_logs().len(), 8);

        let first = outputs(&fixture, "out");
        fixture.command("mine @ --out out --runs 1").assert().success();
        assert_eq!(fixture.requested_logs(), [""; 0]);
        assert!(first == outputs(&fixture, "out"));
    }
}

#[test]
fn mine_writes_what_it_has_and_fails_until_every_job_is_fetched() {
    for service in SERVICES {
        let fixture = Fixture::new(service, builds(3));
        let dataset = "mine @ --out out --runs 1 --retries 0";
        let corpus = "mine @ --corpus --out corpus --retries 0 --json";
        let marked =
            || fixture.sandbox.read_json("out/datapackage.json")["failfirst"]["incomplete"].take();
        fixture.mock.fail(
            &fixture.mock.log_path(1, 0),
            usize::MAX,
            Fault::status(500, &[], json!({})),
        );
        let said = stderr(&fixture.command(dataset).assert().code(1));
        assert!(said.contains("incomplete, since the service failed to give 1 job;"), "{said}");
        assert_eq!(marked(), json!({"unfetched_jobs": 1, "unfetched_runs": 0}));
        assert_eq!(fixture.sandbox.rows("out/results.csv").len(), 10);
        let ended = fixture.command(corpus).assert().code(1);
        let entry = serde_json::from_slice(&ended.get_output().stdout).unwrap();
        assert_holds(&entry, &json!({"results": 10, "unfetched": 1}));

        fixture.mock.mend();
        fixture.command(dataset).assert().success();
        fixture.command(corpus).assert().success();
        assert_eq!(marked(), Value::Null);
    }
}

#[test]
fn mine_fails_if_a_run_s_jobs_are_not_listed() {
    let fixture = Fixture::new(Service::GitHub, builds(2));
    fixture.mock.fail("/runs/2/jobs", 1, Fault::status(500, &[], json!({})));
    fixture.command("mine @ --out out --runs 1 --retries 0").assert().code(1);
    let package = fixture.sandbox.read_json("out/datapackage.json");
    assert_eq!(
        package["failfirst"]["incomplete"],
        json!({"unfetched_jobs": 0, "unfetched_runs": 1})
    );
}

#[test]
fn a_killed_and_resumed_harvest_equals_an_uninterrupted_one() {
    for service in SERVICES {
        let mut history = builds(12);
        for build in history.iter_mut().step_by(2) {
            build.jobs[0].upload("results-jdk8", reports("C D!")).cases =
                vec![("a.C", true), ("a.D", false)];
        }
        let fixture = Fixture::new(service, history);
        fixture.command("mine @ --out calm --runs 1").assert().success();
        fixture.mock.take_seen();

        let mut asked = 0;
        for stalled in [11, 7, 2] {
            // The stall keeps the harvest from ending before the kill.
            let path = if service == Service::GitHub {
                format!("/log/{stalled}00")
            } else {
                fixture.mock.log_path(stalled, 0)
            };
            fixture.mock.fail(&path, 1, Fault::Stall);
            let mut command = fixture.command("mine @ --out out --runs 1 --concurrency 1");
            let mut child = command.stderr(Stdio::null()).spawn().unwrap();
            while !fixture
                .mock
                .state()
                .seen
                .iter()
                .any(|seen| seen.path.split('?').next().unwrap().ends_with(&path))
            {
                assert!(child.try_wait().unwrap().is_none(), "{service:?} never asked for {path}");
                std::thread::sleep(Duration::from_millis(2));
            }
            child.kill().unwrap();
            child.wait().unwrap();
            asked += fixture.requested_logs().len();
        }
        fixture.command("mine @ --out out --runs 1").assert().success();
        assert!(outputs(&fixture, "out") == outputs(&fixture, "calm"), "{service:?}");
        // A kill loses only the two logs that were being downloaded.
        assert!(asked + fixture.requested_logs().len() <= 24 + 3 * 2);
        assert!(!fixture.sandbox.tree("").keys().any(|name| name.contains("partial")));
    }
}

#[test]
fn only_what_is_new_or_was_running_is_fetched_and_nothing_is_dropped() {
    for service in SERVICES {
        let mut history = builds(150);
        history.iter_mut().take(146).for_each(|build| build.jobs.truncate(1));
        history[9].jobs[0].outcome = Outcome::Running;
        let fixture = Fixture::new(service, history[..149].to_vec());
        assert_holds(
            &fixture.harvest(""),
            &json!({"new_jobs": 151, "running_jobs": 1, "jobs_used": 151}),
        );
        fixture.mock.take_seen();

        history[9].jobs[0].outcome = Outcome::Passed;
        fixture.mock.state().builds = history[5..].to_vec();
        assert_holds(
            &fixture.harvest(""),
            &json!({"new_jobs": 3, "running_jobs": 0, "jobs_used": 154}),
        );
        assert_eq!(fixture.requested_logs().len(), 3);

        // Now that every build is complete, only Travis must list the old ones.
        let requests = if matches!(service, Service::Travis | Service::GitLab) { 2 } else { 1 };
        let root = usize::from(service == Service::GitLab);
        assert_holds(
            &fixture.harvest(""),
            &json!({"new_jobs": 0, "updated_jobs": 0, "requests": requests}),
        );
        assert_eq!(fixture.mock.take_seen().len(), requests + root);
    }
}

#[test]
fn each_way_of_having_no_log_has_its_reason() {
    for (service, expired) in
        SERVICES.into_iter().zip(["log-expired", "log-expired", "empty-log", "log-removed"])
    {
        let mut build =
            Build::new(1, &[("a", maven("A")), ("b", "Compiling\n".into()), ("c", String::new())]);
        build.add("d", "").log = Log::Expired;
        build.add("e", "").log = Log::Removed;
        build.add("f", "").outcome = Outcome::Skipped;
        let fixture = Fixture::new(service, vec![build]);
        fixture.harvest("");
        let expected = [
            "a: used",
            "b: no-tests",
            "c: empty-log",
            &format!("d: {expired}"),
            "e: log-removed",
            "f: not-run",
        ];
        assert_eq!(fixture.job_outcomes(), expected, "{service:?}");

        fixture.mock.take_seen();
        fixture.mock.state().build(1).jobs[3].log = Log::Text(maven("A").as_bytes().into());
        assert_eq!(fixture.harvest("")["jobs_used"], 1);
        assert_eq!(fixture.requested_logs(), [""; 0]);
        assert_eq!(fixture.harvest("--recheck")["jobs_used"], 2);
    }
}

#[test]
fn filters_choose_the_builds() {
    for service in SERVICES {
        let mut history = builds(6);
        (history[1].branch, history[4].branch, history[3].event) =
            ("fix/a,b", "fix/a,b", "schedule");
        let mock = Mock::start(service, history);
        let mut fixture = Fixture { sandbox: Sandbox::new(), mock };
        for (options, days) in [
            ("--since 2024-01-05", "5 6 7"),
            ("--since 3.1.2024 --until 2024-01-04", "3 4"),
            ("--until 2024-01-03T00:00:00+01:00", "2"),
            ("--branch fix/a,b", "3 6"),
            ("--branch fix/a,b --branch main --event cron", "5"),
            ("--event push --max-builds 3", "4 6 7"),
        ] {
            fixture.sandbox = Sandbox::new();
            fixture.harvest(options);
            let mut got: Vec<_> =
                fixture.rows("started_at").iter().map(|time| time[9..10].to_owned()).collect();
            got.dedup();
            assert_eq!(got.join(" "), days, "{service:?} {options}");
            assert_eq!(fixture.requested_logs().len(), 2 * got.len());
        }
        // Builds that a filter left out do not count as fetched.
        assert_eq!(fixture.harvest("")["new_jobs"], 6);
        fixture.sandbox = Sandbox::new();
        let message = fixture.error(&mut fixture.command("harvest @ --event pusj"), 1);
        assert!(
            message.contains("events: ") && message.contains("push") && message.contains("widen"),
            "{message}"
        );
    }
}

#[test]
fn wrong_usage_is_refused_before_any_request() {
    let fixture = Fixture::new(Service::Travis, builds(1));
    fixture.sandbox.write("logs/1/x/a.log", maven("A"));
    for (line, phrase) in [
        ("harvest @ --workflow ci", "Travis has no workflows"),
        ("harvest @ --since 01/02/2024", "either number could be the month"),
        ("harvest @ --since 2024-02-01 --until 2024-01-01", "swap them"),
        ("harvest logs --max-builds 1", "a folder is always read in full"),
        ("harvest gitlab:project", "gitlab:group/project"),
        ("harvest jenkins:app", "jenkins:https://HOST/job/NAME"),
    ] {
        assert!(fixture.error(&mut fixture.command(line), 2).contains(phrase), "{line}");
    }
    assert!(fixture.mock.take_seen().is_empty());
}

#[test]
fn a_file_deleted_from_the_store_is_fetched_again() {
    let fixture = Fixture::new(Service::GitHub, builds(3));
    fixture.harvest("");
    let rows = fixture.rows("build variant test verdict");
    fixture.mock.take_seen();
    let files = fixture.sandbox.tree(".failfirst/files");
    let is_failing =
        |content: &[u8]| zstd::decode_all(content).unwrap() == maven("A B!").as_bytes();
    let (name, _) = files.iter().find(|(_, content)| is_failing(content)).unwrap();
    std::fs::remove_file(fixture.sandbox.path(&format!(".failfirst/files/{name}"))).unwrap();
    std::fs::remove_dir_all(fixture.sandbox.path(".failfirst/index")).unwrap();
    fixture.harvest("");
    assert_eq!(fixture.requested_logs(), ["/repos/o/r/actions/jobs/300/logs"]);
    assert_eq!(fixture.rows("build variant test verdict"), rows);
}

#[test]
fn the_runner_s_option_is_named_where_logs_name_no_test() {
    let gradle = "> Task :compileTestJava\n> Task :test\nBUILD SUCCESSFUL\n";
    let quiet = " T E S T S\nResults :\nTests run: 9, Failures: 0, Errors: 0, Skipped: 0\n";
    let fixture = Fixture::new(
        Service::GitHub,
        vec![Build::new(1, &[("a", gradle), ("b", quiet), ("c", "npm ci\n")])],
    );
    let output = fixture.command("mine @ --out out").assert().success();
    let message = String::from_utf8_lossy(&output.get_output().stdout);
    for phrase in [
        "1 job ran gradle",
        "testLogging",
        "build/test-results",
        "1 job ran maven",
        "printSummary=true",
    ] {
        assert!(message.contains(phrase), "{message}");
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn real_logs_give_the_same_dataset_from_a_service_as_from_a_folder() {
    let folder = in_repository("../shared/corpus/histories/ocpsoft@rewrite");
    let sandbox = Sandbox::new();
    sandbox.command("mine {} --out out --runs 1", &[&folder]).assert().success();
    let columns = "variant test verdict seconds count failures";
    let expected = sandbox.columns("out/results.csv", columns);

    let mut history = BTreeMap::new();
    for row in sandbox
        .write("builds.csv", std::fs::read(format!("{folder}/builds.csv")).unwrap())
        .rows("builds.csv")
    {
        let mut log = Vec::new();
        let packed = std::fs::File::open(format!("{folder}/{}", row["file"])).unwrap();
        std::io::copy(&mut flate2::read::GzDecoder::new(packed), &mut log).unwrap();
        let number = row["build"].parse().unwrap();
        let build = history.entry(number).or_insert_with(|| Build::new(number, &[("", ""); 0]));
        let job = build.add(&format!("{},{}", row["jdk"], row["env"]), log);
        job.config = json!({"language": "java", "jdk": row["jdk"], "env": row["env"]});
    }
    for service in SERVICES {
        let fixture = Fixture::new(service, history.values().cloned().collect());
        fixture.command("mine @ --out out --runs 1").assert().success();
        let rows = fixture.sandbox.columns("out/results.csv", columns);
        assert!(
            rows.iter().map(|row| row.replacen(',', " ", 1)).collect::<Vec<_>>() == expected,
            "{service:?}"
        );
    }
    assert!(expected.len() > 1000);
}
