//! What holds for all four services.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use super::*;

/// The outputs of `mine`.
fn outputs(setting: &Setting, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let files = setting.sandbox.tree(folder);
    assert!(files.contains_key("datapackage.json"));
    files
}

#[test]
fn mine_makes_the_dataset_and_a_second_run_downloads_nothing() {
    for (service, is_old) in
        SERVICES.into_iter().flat_map(|service| [(service, false), (service, true)])
    {
        let setting = Setting::new(service, builds(4));
        setting.mock.state().is_old = is_old;
        let said = setting.command("mine @ --out out --runs 1").assert().success();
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
            setting.sandbox.columns("out/results.csv", columns),
            expected.collect::<Vec<_>>(),
            "{service:?}"
        );
        assert_eq!(setting.logs_asked_for().len(), 8);

        let first = outputs(&setting, "out");
        setting.command("mine @ --out out --runs 1").assert().success();
        assert_eq!(setting.logs_asked_for(), [""; 0]);
        assert!(first == outputs(&setting, "out"));
    }
}

#[test]
fn mine_writes_what_it_has_and_fails_until_every_job_is_fetched() {
    for service in SERVICES {
        let setting = Setting::new(service, builds(3));
        let dataset = "mine @ --out out --runs 1 --retries 0";
        let corpus = "mine @ --corpus --out corpus --retries 0 --json";
        let marked =
            || setting.sandbox.read_json("out/datapackage.json")["failfirst"]["incomplete"].take();
        setting.mock.fail(
            &setting.mock.log_path(1, 0),
            usize::MAX,
            Fault::status(500, &[], json!({})),
        );
        let said = stderr(&setting.command(dataset).assert().code(1));
        assert!(said.contains("incomplete, since the service failed to give 1 job;"), "{said}");
        assert_eq!(marked(), json!({"unfetched_jobs": 1, "unfetched_runs": 0}));
        assert_eq!(setting.sandbox.rows("out/results.csv").len(), 10);
        let ended = setting.command(corpus).assert().code(1);
        let entry = serde_json::from_slice(&ended.get_output().stdout).unwrap();
        assert_holds(&entry, &json!({"results": 10, "unfetched": 1}));

        setting.mock.mend();
        setting.command(dataset).assert().success();
        setting.command(corpus).assert().success();
        assert_eq!(marked(), Value::Null);
    }
}

#[test]
fn mine_fails_if_a_run_s_jobs_are_not_listed() {
    let setting = Setting::new(Service::GitHub, builds(2));
    setting.mock.fail("/runs/2/jobs", 1, Fault::status(500, &[], json!({})));
    setting.command("mine @ --out out --runs 1 --retries 0").assert().code(1);
    let package = setting.sandbox.read_json("out/datapackage.json");
    assert_eq!(
        package["failfirst"]["incomplete"],
        json!({"unfetched_jobs": 0, "unfetched_runs": 1})
    );
}

#[test]
fn a_killed_harvest_ends_as_an_undisturbed_one() {
    for service in SERVICES {
        let mut history = builds(12);
        for build in history.iter_mut().step_by(2) {
            build.jobs[0].upload("results-jdk8", reports("C D!")).cases =
                vec![("a.C", true), ("a.D", false)];
        }
        let setting = Setting::new(service, history);
        setting.command("mine @ --out calm --runs 1").assert().success();
        setting.mock.take_seen();

        let mut asked = 0;
        for stalled in [11, 7, 2] {
            // The stall keeps the harvest from ending before the kill.
            let path = if service == Service::GitHub {
                format!("/log/{stalled}00")
            } else {
                setting.mock.log_path(stalled, 0)
            };
            setting.mock.fail(&path, 1, Fault::Stall);
            let mut command = setting.command("mine @ --out out --runs 1 --concurrency 1");
            let mut child = command.stderr(Stdio::null()).spawn().unwrap();
            while !setting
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
            asked += setting.logs_asked_for().len();
        }
        setting.command("mine @ --out out --runs 1").assert().success();
        assert!(outputs(&setting, "out") == outputs(&setting, "calm"), "{service:?}");
        // A kill costs only the two logs that were in hand.
        assert!(asked + setting.logs_asked_for().len() <= 24 + 3 * 2);
        assert!(!setting.sandbox.tree("").keys().any(|name| name.contains("partial")));
    }
}

#[test]
fn only_what_is_new_or_was_running_is_fetched_and_nothing_is_dropped() {
    for service in SERVICES {
        let mut history = builds(150);
        history.iter_mut().take(146).for_each(|build| build.jobs.truncate(1));
        history[9].jobs[0].outcome = Outcome::Running;
        let setting = Setting::new(service, history[..149].to_vec());
        assert_holds(
            &setting.harvest(""),
            &json!({"new_jobs": 151, "running_jobs": 1, "jobs_used": 151}),
        );
        setting.mock.take_seen();

        history[9].jobs[0].outcome = Outcome::Passed;
        setting.mock.state().builds = history[5..].to_vec();
        assert_holds(
            &setting.harvest(""),
            &json!({"new_jobs": 3, "running_jobs": 0, "jobs_used": 154}),
        );
        assert_eq!(setting.logs_asked_for().len(), 3);

        // Now that all has settled, only Travis must look at the old builds.
        let requests = if matches!(service, Service::Travis | Service::GitLab) { 2 } else { 1 };
        let root = usize::from(service == Service::GitLab);
        assert_holds(
            &setting.harvest(""),
            &json!({"new_jobs": 0, "updated_jobs": 0, "requests": requests}),
        );
        assert_eq!(setting.mock.take_seen().len(), requests + root);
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
        let setting = Setting::new(service, vec![build]);
        setting.harvest("");
        let expected = [
            "a: used",
            "b: no-tests",
            "c: empty-log",
            &format!("d: {expired}"),
            "e: log-removed",
            "f: not-run",
        ];
        assert_eq!(setting.fates(), expected, "{service:?}");

        setting.mock.take_seen();
        setting.mock.state().build(1).jobs[3].log = Log::Text(maven("A").as_bytes().into());
        assert_eq!(setting.harvest("")["jobs_used"], 1);
        assert_eq!(setting.logs_asked_for(), [""; 0]);
        assert_eq!(setting.harvest("--recheck")["jobs_used"], 2);
    }
}

#[test]
fn filters_choose_the_builds() {
    for service in SERVICES {
        let mut history = builds(6);
        (history[1].branch, history[4].branch, history[3].event) =
            ("fix/a,b", "fix/a,b", "schedule");
        let mock = Mock::start(service, history);
        let mut setting = Setting { sandbox: Sandbox::new(), mock };
        for (options, days) in [
            ("--since 2024-01-05", "5 6 7"),
            ("--since 3.1.2024 --until 2024-01-04", "3 4"),
            ("--until 2024-01-03T00:00:00+01:00", "2"),
            ("--branch fix/a,b", "3 6"),
            ("--branch fix/a,b --branch main --event cron", "5"),
            ("--event push --max-builds 3", "4 6 7"),
        ] {
            setting.sandbox = Sandbox::new();
            setting.harvest(options);
            let mut got: Vec<_> =
                setting.rows("started_at").iter().map(|time| time[9..10].to_owned()).collect();
            got.dedup();
            assert_eq!(got.join(" "), days, "{service:?} {options}");
            assert_eq!(setting.logs_asked_for().len(), 2 * got.len());
        }
        // What a filter left out is not taken for fetched.
        assert_eq!(setting.harvest("")["new_jobs"], 6);
        setting.sandbox = Sandbox::new();
        let message = setting.error(&mut setting.command("harvest @ --event pusj"), 1);
        assert!(
            message.contains("events: ") && message.contains("push") && message.contains("widen"),
            "{message}"
        );
    }
}

#[test]
fn wrong_usage_is_refused_before_any_request() {
    let setting = Setting::new(Service::Travis, builds(1));
    setting.sandbox.write("logs/1/x/a.log", maven("A"));
    for (line, phrase) in [
        ("harvest @ --workflow ci", "Travis has no workflows"),
        ("harvest @ --since 01/02/2024", "either number could be the month"),
        ("harvest @ --since 2024-02-01 --until 2024-01-01", "swap them"),
        ("harvest logs --max-builds 1", "a folder is read whole"),
        ("harvest gitlab:project", "gitlab:group/project"),
        ("harvest jenkins:app", "jenkins:https://HOST/job/NAME"),
    ] {
        assert!(setting.error(&mut setting.command(line), 2).contains(phrase), "{line}");
    }
    assert!(setting.mock.take_seen().is_empty());
}

#[test]
fn a_file_deleted_from_the_store_is_fetched_again() {
    let setting = Setting::new(Service::GitHub, builds(3));
    setting.harvest("");
    let rows = setting.rows("build variant test verdict");
    setting.mock.take_seen();
    let files = setting.sandbox.tree(".failfirst/files");
    let is_failing =
        |content: &[u8]| zstd::decode_all(content).unwrap() == maven("A B!").as_bytes();
    let (name, _) = files.iter().find(|(_, content)| is_failing(content)).unwrap();
    std::fs::remove_file(setting.sandbox.path(&format!(".failfirst/files/{name}"))).unwrap();
    std::fs::remove_dir_all(setting.sandbox.path(".failfirst/index")).unwrap();
    setting.harvest("");
    assert_eq!(setting.logs_asked_for(), ["/repos/o/r/actions/jobs/300/logs"]);
    assert_eq!(setting.rows("build variant test verdict"), rows);
}

#[test]
fn the_runner_s_option_is_named_where_logs_hold_no_results() {
    let gradle = "> Task :compileTestJava\n> Task :test\nBUILD SUCCESSFUL\n";
    let quiet = " T E S T S\nResults :\nTests run: 9, Failures: 0, Errors: 0, Skipped: 0\n";
    let setting = Setting::new(
        Service::GitHub,
        vec![Build::new(1, &[("a", gradle), ("b", quiet), ("c", "npm ci\n")])],
    );
    let message = setting.error(&mut setting.command("mine @ --out out"), 1);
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
fn real_logs_give_what_their_folder_gives() {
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
        let setting = Setting::new(service, history.values().cloned().collect());
        setting.command("mine @ --out out --runs 1").assert().success();
        let rows = setting.sandbox.columns("out/results.csv", columns);
        assert!(
            rows.iter().map(|row| row.replacen(',', " ", 1)).collect::<Vec<_>>() == expected,
            "{service:?}"
        );
    }
    assert!(expected.len() > 1000);
}
