//! Tests the code changes found for builds, on histories of real test runs in which commits
//! introduce seeded faults.

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;

use super::*;

/// Returns the changed paths and line counts that git itself reports.
fn numstat(sandbox: &Sandbox, base: &str, head: &str) -> Vec<String> {
    let mut git = Command::new("git");
    git.current_dir(sandbox.path("made/repo")).args(["diff", "--numstat", base, head]);
    let output = git.assert().success().get_output().stdout.clone();
    String::from_utf8(output).unwrap().lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs git, Python and pip"]
fn a_fresh_history_is_mined_with_the_changes_that_git_shows() {
    let sandbox = Sandbox::new();
    let mut make = Command::new("python3");
    make.args([&in_repository("datasets/seeded/make.py"), "sqlparse", "--builds", "12"]);
    make.arg(sandbox.path("made")).assert().success();
    sandbox.run("harvest made/logs --repo made/repo");
    assert_eq!(sandbox.findings(), "11 repository, 1 no-base");

    let builds = sandbox.rows("made/builds.csv");
    for (pair, change) in builds.windows(2).zip(&sandbox.changes()[1..]) {
        let line = |file: &Value| {
            let hunks = file["hunks"].as_array().unwrap().iter();
            let sum =
                |count: usize| hunks.clone().map(|hunk| hunk[count].as_u64().unwrap()).sum::<u64>();
            format!("{}\t{}\t{}", sum(3), sum(1), text(&file["path"]))
        };
        let ours: Vec<_> = change["files"].as_array().unwrap().iter().map(line).collect();
        assert_eq!(ours, numstat(&sandbox, &pair[0]["commit"], &pair[1]["commit"]));
    }
    let failing = builds.iter().filter(|build| build["failed"] != "0").count();
    assert!(failing > 0 && sandbox.json("stats")[0]["failing_builds"] == failing);
}

#[test]
fn the_change_brings_the_default_policy_s_failures_sooner() {
    let sandbox = Sandbox::new();
    sandbox.run("export ~/datasets/seeded/boltons.parquet --out with.csv");
    sandbox.write("without.csv", sandbox.read("with.csv").replacen("code_change", "note", 1));
    let lines = sandbox.json("replay with.csv without.csv --runs 1 --score first-failures");
    let [with, without] = [0, 1].map(|line| mean(&lines[line], "apfdc"));
    assert!(with > without + 0.02, "{with} against {without}");
}
