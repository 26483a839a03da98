//! Tests that the build id, commit, branch and pull request are read from each service's log.

use super::*;

const COMMIT: &str = "1a2b3c4d5e6f1a2b3c4d5e6f1a2b3c4d5e6f1a2b";
const OTHER_COMMIT: &str = "ffffffffffffffffffffffffffffffffffffffff";

/// Returns the commit, branch and pull request, with `-` for each that is unknown.
fn checked_out(text: &str) -> String {
    let job = log(text).job;
    let facts = [job.commit, job.branch, job.pull_request.map(|number| number.to_string())];
    facts.map(|fact| fact.unwrap_or("-".to_owned())).join(" ")
}

#[test]
fn travis_s_ids_are_those_of_its_heading() {
    let ids = |text: &str| {
        let job = log(text).job;
        (job.build_id, job.job_id)
    };
    let heading = "Build system information\nBuild id: 5000000000\nJob id: 5000000001\n";
    assert_eq!(ids(heading), (Some(5_000_000_000), Some(5_000_000_001)));
    assert_eq!(ids("Build system information\nBuild id: ''\n$ make\nBuild id: 7\n"), (None, None));
}

#[test]
fn only_travis_s_own_clone_counts() {
    let clone = |options: &str| format!("$ git clone {options} https://example.org/o/r.git o/r\n");
    let users = format!(
        "$ git clone --branch=tools https://example.org/x/y.git x/y\n\
         $ git fetch origin +refs/pull/9/merge:\n$ git checkout -qf {OTHER_COMMIT}\n"
    );
    let push = format!("{}$ cd o/r\n$ git checkout -qf {COMMIT}\n", clone("--branch=fix/\\#4"));
    let pull = "$ git fetch origin +refs/pull/12/merge:\n$ git checkout -qf FETCH_HEAD\n";
    let tag = format!("{}$ git checkout -qf 20240101\n", clone("--branch=20240101"));
    assert_eq!(checked_out(&format!("{push}{users}")), format!("{COMMIT} fix/#4 -"));
    assert_eq!(checked_out(&format!("{0}{0}{pull}{users}", clone("--depth=50"))), "- - 12");
    assert_eq!(checked_out(&format!("{}{users}", clone("--branch=main"))), "- main -");
    assert_eq!(checked_out(&tag), "- 20240101 -");
    assert_eq!(checked_out("$ git clone --branch=v2 https://example.org/x/y.git lib/y"), "- - -");
}

fn action(repository: &str, folder: &str, target: &str, commit: &str) -> String {
    format!(
        "##[group]Run actions/checkout@v4\nSyncing repository: {repository}\n\
         Working directory is '{folder}'\n\
         [command]/usr/bin/git checkout --progress --force {target}\n\
         HEAD is now at {} Merge\n[command]/usr/bin/git log -1 --format='%H'\n'{commit}'\n",
        &commit[..7]
    )
}

#[test]
fn only_the_first_checkout_of_the_job_s_own_repository_counts_on_github() {
    let tools = action("o/tools", "/work/r/r/tools", "refs/remotes/pull/9/merge", OTHER_COMMIT);
    let again = action("o/r", "/work/r/r/docs", "-B docs refs/remotes/origin/docs", OTHER_COMMIT);
    for (folder, target, expected) in [
        ("/work/r/r", "-B fix/a refs/remotes/origin/fix/a", "fix/a -"),
        (r"D:\a\r\r", "refs/tags/v1", "v1 -"),
        ("/__w/r/r/main", "refs/remotes/pull/12/merge", "- 12"),
    ] {
        let own = action("o/r", folder, target, COMMIT);
        assert_eq!(checked_out(&format!("{tools}{own}{again}")), format!("{COMMIT} {expected}"));
    }
    assert_eq!(checked_out(&format!("{tools}##[group]Run make\n{OTHER_COMMIT}\n")), "- - -");
}

#[test]
fn the_first_version_of_the_checkout_action_abbreviates_a_merge() {
    let text = "Syncing repository: o/r\n##[command]git init \"/work/r/r\"\n\
                ##[command]git checkout --progress --force refs/remotes/pull/12/merge\n\
                HEAD is now at 1a2b3c4 Merge\n";
    assert_eq!(checked_out(text), "1a2b3c4 - 12");
}

#[test]
fn github_s_run_id_is_taken_where_a_step_prints_it() {
    for text in [
        "Artifact download URL: https://example.org/o/r/actions/runs/9000000000/artifacts/7",
        "GITHUB_RUN_ID=9000000000",
        "  GITHUB_RUN_ID: '9000000000'",
    ] {
        assert_eq!(log(text).job.build_id, Some(9_000_000_000), "{text}");
    }
}

#[test]
fn gitlab_names_a_branch_or_a_merge_request() {
    for (name, expected) in [
        ("main", "1a2b3c4d main -"),
        ("detached HEAD (ref is fix/a)", "1a2b3c4d fix/a -"),
        ("detached HEAD (ref is refs/merge-requests/12/head)", "1a2b3c4d - 12"),
    ] {
        let text = format!("Checking out 1a2b3c4d as {name}...\nChecking out ffffffff as x...\n");
        assert_eq!(checked_out(&text), expected);
    }
}

#[test]
fn a_service_s_merge_is_told_from_a_pull_request_s_own_commit() {
    let merged = |text: &str| log(text).job.merge.map(|merge| [merge.head, merge.target]);
    let travis = |kind: &str| {
        format!(
            "$ git clone https://example.org/o/r.git o/r\n$ git fetch origin +refs/pull/12/{kind}:\n"
        )
    };
    let gitlab = |kind: &str| format!("Checking out 1a2b3c4d as refs/merge-requests/12/{kind}...");
    for log_of in [&travis as &dyn Fn(&str) -> String, &gitlab] {
        assert_eq!(merged(&log_of("merge")), Some([None, None]));
        assert_eq!(merged(&log_of("head")), None);
    }
    let github =
        |subject: &str| format!("Syncing repository: o/r\nHEAD is now at 1234567 {subject}\n");
    let commits = [COMMIT, OTHER_COMMIT].map(|commit| Some(commit.to_owned()));
    assert_eq!(merged(&github(&format!("Merge {COMMIT} into {OTHER_COMMIT}"))), Some(commits));
    assert_eq!(merged(&github("Merge main into topic")), None);
}
