//! Harvesting from Travis CI: restarts, and variants and shards from a job's configuration.

use serde_json::json;

use super::*;

#[test]
fn a_restart_adds_an_attempt_and_keeps_the_wiped_one() {
    let fixture = Fixture::new(Service::Travis, builds(3));
    fixture.harvest("");
    fixture.mock.take_seen();
    for (outcome, new_jobs) in [(Outcome::Running, 0), (Outcome::Passed, 1), (Outcome::Passed, 0)] {
        let mut state = fixture.mock.state();
        let job = &mut state.build(3).jobs[0];
        (job.outcome, job.started, job.log) =
            (outcome, 1_800_000_000, Log::Text(maven("A B").as_bytes().into()));
        drop(state);
        assert_eq!(fixture.harvest("--recheck")["new_jobs"], new_jobs);
    }
    assert_eq!(fixture.requested_logs(), ["/job/300/log.txt"]);
    assert_eq!(fixture.rows("build variant test verdict flaky")[11], "3 jdk8 a.B failed true");
}

#[test]
fn a_variant_is_what_differs_in_the_configuration() {
    let mut build = Build::new(1, &[("", ""); 0]);
    for (classes, config) in [
        ("A", json!({"python": 3.6, "env": "DB='my sql' PASSWORD_DB=a KEY=[secure]"})),
        ("A", json!({"python": ["3.6"], "env": [{"DB": "h2"}, {"secure": "abc"}], "os": "osx"})),
        ("A", json!({"python": "pypy", "name": "Docs"})),
        ("A", json!({"python": "3.7", "script": "one"})),
        ("A", json!({"python": "3.7", "script": "other"})),
    ] {
        let job = build.add("", maven(classes));
        job.config =
            json!({"language": "python", "rvm": "default", "os": "linux", "global_env": "CI=1"});
        job.config.as_object_mut().unwrap().extend(config.as_object().unwrap().clone());
    }
    let fixture = Fixture::new(Service::Travis, vec![build]);
    fixture.harvest("");
    let expected = [
        "Docs",
        "python3.6 linux DB=my sql",
        "python3.6 osx DB=h2",
        "python3.7 linux #1",
        "python3.7 linux #2",
    ];
    assert_eq!(fixture.rows("variant"), expected);
}

#[test]
fn shards_merge_by_their_tests_or_by_a_rule() {
    let mut build = Build::new(
        1,
        &[("a", maven("A")), ("a", maven("B")), ("b", maven("A")), ("b", maven("B"))],
    );
    for (job, env) in build.jobs.iter_mut().zip(["NODE=0", "NODE=1", "PART=unit", "PART=slow"]) {
        job.config["env"] = json!(env);
    }
    let fixture = Fixture::new(Service::Travis, vec![build]);
    fixture.sandbox.write("failfirst.toml", "[variants]\nignore_attributes = ['PART']");
    assert_eq!(fixture.harvest("")["warnings"], json!([]));
    assert_eq!(fixture.rows("variant test"), ["a a.A", "a a.B", "b a.A", "b a.B"]);
}
