//! `record` and `order` identify the current job from the CI service's environment variables.

use serde_json::json;

use super::*;

/// Returns the variables that the service sets in the job `jdk8` of build 2.
fn variables(service: Service, commit: &str) -> String {
    match service {
        Service::GitHub => format!(
            "GITHUB_ACTIONS=true GITHUB_REPOSITORY=o/r GITHUB_RUN_ID=2 GITHUB_RUN_ATTEMPT=1 GITHUB_JOB=jdk8 \
             GITHUB_EVENT_NAME=push GITHUB_SHA={commit} GITHUB_REF_NAME=main \
             GITHUB_WORKFLOW_REF=o/r/.github/workflows/ci.yml@refs/heads/main"
        ),
        Service::GitLab => format!(
            "GITLAB_CI=true CI_PROJECT_PATH=o/r CI_PIPELINE_ID=20 CI_JOB_ID=200 CI_JOB_NAME=jdk8 \
             CI_COMMIT_SHA={commit} CI_COMMIT_REF_NAME=main"
        ),
        Service::Travis => format!(
            "TRAVIS=true TRAVIS_REPO_SLUG=o/r TRAVIS_BUILD_NUMBER=2 TRAVIS_JOB_ID=200 TRAVIS_JOB_NAME=jdk8 \
             TRAVIS_COMMIT={commit} TRAVIS_BRANCH=main TRAVIS_PULL_REQUEST=false"
        ),
        Service::Jenkins => format!(
            "JENKINS_HOME=/j JOB_NAME=o/r/jdk8 BUILD_NUMBER=2 GIT_COMMIT={commit} GIT_BRANCH=origin/main"
        ),
    }
}

/// Runs a command with these variables set, and returns its standard output.
fn in_job(fixture: &Fixture, variables: &str, line: &str) -> String {
    let mut command = fixture.sandbox.command(line, &[]);
    command.envs(variables.split(' ').map(|pair| pair.split_once('=').unwrap()));
    String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
}

#[test]
fn a_job_that_is_both_recorded_and_harvested_counts_once() {
    for service in SERVICES {
        let mut builds = builds(3);
        let mut variables = variables(service, &builds[1].commit);
        let mut variant = "jdk8";
        if service == Service::Jenkins {
            (variables, variant) = (variables.replace("/jdk8", "/jdk=8"), "jdk=8");
            builds.iter_mut().for_each(|build| build.jobs[0].name = variant.to_owned());
        }
        let fixture = Fixture::new(service, builds);
        fixture.sandbox.write("report.xml", junit("A! B"));
        in_job(&fixture, &variables, "record report.xml");
        fixture.harvest("");
        let rows = fixture.rows("variant test verdict seconds branch build_position");
        let own: Vec<_> = rows.iter().filter(|row| row.starts_with(variant)).collect();
        assert_eq!((rows.len(), own.len()), (12, 6), "{service:?}: {rows:?}");
        assert!(
            own[2].starts_with(&format!("{variant} a.A failed 0.5 main")),
            "{service:?}: {rows:?}"
        );
        assert!(fixture.job_outcomes().contains(&format!("{variant}: recorded")), "{service:?}");
        // `order` runs in build 2, so it learns only from build 1.
        let steps = in_job(&fixture, &variables, "order --json");
        assert_eq!(steps.matches("passed its one run").count(), 2, "{service:?}: {steps}");
    }
}

#[test]
fn a_pull_request_is_known_by_its_head_and_a_matrix_job_by_its_id() {
    let mut build = Build::new(2, &[("Tests on Java 8", maven("A B"))]);
    (build.event, build.branch) = ("pull_request", "topic");
    let event =
        json!({"pull_request": {"number": 7, "head": {"sha": build.commit, "ref": "topic"}}});
    let fixture = Fixture::new(Service::GitHub, vec![build]);
    fixture.sandbox.write("report.xml", junit("A!")).write("event.json", event.to_string());
    let variables = variables(Service::GitHub, "merge-commit").replace("push", "pull_request");
    let variables = variables + " GITHUB_EVENT_PATH=event.json GITHUB_REF_NAME=7/merge";
    in_job(&fixture, &variables, "record report.xml --variant java-8 --job-id 200");
    fixture.harvest("");
    assert_eq!(fixture.rows("variant test branch pull_request"), ["java-8 a.A topic 7"]);
}

#[test]
fn gitlab_s_parallel_jobs_are_shards_of_one_variant() {
    let fixture = Fixture::new(Service::GitLab, Vec::new());
    let run = |build: u8, shard: &str, line: &str| {
        let mut command = fixture.sandbox.command(line, &[]);
        command.env("GITLAB_CI", "true").env("CI_PIPELINE_ID", build.to_string());
        let done = command.env("CI_JOB_NAME", format!("test {shard}")).assert().success();
        String::from_utf8(done.get_output().stdout.clone()).unwrap()
    };
    for (shard, classes) in [("1/2", "A B"), ("2/2", "C D!")] {
        fixture.sandbox.write("report.xml", junit(classes));
        run(1, shard, "record report.xml");
    }
    assert_eq!(fixture.rows("variant").join(" "), "test test test test");
    fixture
        .sandbox
        .write("report.xml", junit("Other"))
        .run("record report.xml --build 1 --variant lint");
    assert_eq!(run(2, "2/2", "order").lines().next(), Some("a.D"));
    // A shard whose name is new is of the same variant.
    let shards =
        ["1/3", "2/3", "3/3"].map(|shard| run(2, shard, &format!("order --shard {shard}")));
    let mut tests: Vec<_> = shards.iter().flat_map(|order| order.lines()).collect();
    tests.sort_unstable();
    assert_eq!(tests, ["a.A", "a.B", "a.C", "a.D"]);
}
