//! Tests which base commit each build's code change is diffed against, when a folder of logs is
//! harvested with a repository.

use std::fs;

use serde_json::json;

use git2::Oid;

use super::*;

/// Writes a log for each build, numbered from `first`, in TravisTorrent's layout. Each build has a
/// commit and a branch, where `#main` means a pull request into `main`.
fn write_logs(sandbox: &Sandbox, first: u64, builds: &[(Oid, &str)]) {
    let mut listed = Vec::new();
    for (number, (commit, branch)) in (first..).zip(builds) {
        sandbox.write(&format!("logs/{number}_{commit}_{number}.log"), maven("A B!"));
        let request = branch.starts_with('#').then_some(7);
        let branch = branch.trim_start_matches('#');
        listed.push(json!({
            "build_id": number, "commit": commit.to_string(), "branch": branch, "pull_req": request, "jobs": [number],
        }));
    }
    sandbox.write("logs/repo-data-travis.json", json!(listed).to_string());
}

fn harvested(builds: impl FnOnce(&Code) -> Vec<(Oid, &'static str)>) -> Sandbox {
    let sandbox = Sandbox::new();
    write_logs(&sandbox, 1, &builds(&Code::new(sandbox.path("code"))));
    sandbox.run("harvest logs --repo code");
    sandbox
}

#[test]
fn files_have_their_status_and_lines_and_travel_with_the_dataset() {
    let lines = |name: &str| (1..=20).map(|line| format!("{name} {line}\n")).collect::<String>();
    let mut base = String::new();
    let sandbox = harvested(|code| {
        let first =
            code.commit(&[], &[("edited", &lines("e")), ("old", &lines("m")), ("gone", "x\ny\n")]);
        let edited = lines("e").replace("e 3\n", "").replace("e 9\n", "a\nb\n");
        let moved = lines("m") + "more\n";
        let files = [
            ("edited", &*edited),
            ("old", ""),
            ("é/new", &moved),
            ("gone", ""),
            ("logo", "\0\x01"),
        ];
        base = first.to_string();
        vec![(first, "main"), (code.commit(&[first], &files), "main")]
    });
    let files = json!([
        {"path": "edited", "status": "modified", "hunks": [[3, 1, 2, 0], [9, 1, 8, 2]]},
        {"path": "gone", "status": "deleted", "hunks": [[1, 2, 0, 0]]},
        {"path": "logo", "status": "added", "hunks": []},
        {"path": "é/new", "status": "renamed", "old_path": "old", "hunks": [[20, 0, 21, 1]]},
    ]);
    assert_eq!(sandbox.changes(), [json!(null), json!({"base": base, "files": files})]);
    assert_eq!(sandbox.findings(), "1 repository, 1 no-base");

    for (from, to) in
        [("dataset.csv", "a.parquet"), ("a.parquet", "a.jsonl"), ("a.jsonl", "back.csv")]
    {
        sandbox.run(&format!("export {from} --out {to}"));
    }
    assert_eq!(sandbox.read("back.csv"), sandbox.read("dataset.csv"));
    assert!(
        sandbox.run("export --format retecs --out r.csv").1.contains("the code change of 1 build")
    );
    sandbox.write("cut.csv", sandbox.read("back.csv").replace("]]}]}\"", "\""));
    sandbox.fails("stats cut.csv", 1, &["line 4", "code_change is cut off"]);
}

#[test]
fn a_push_is_measured_from_its_previous_built_ancestor() {
    let sandbox = harvested(|code| {
        let start = code.adding(&[], "start");
        let two_commits = code.adding(&[code.adding(&[start], "a")], "b");
        let topic = code.adding(&[two_commits], "t");
        let forced = code.adding(&[two_commits], "u");
        let moved_on = code.adding(&[two_commits], "c");
        let merge = code.adding(&[moved_on, forced], "u");
        let mains = [start, two_commits, moved_on, merge, merge].map(|commit| (commit, "main"));
        [&mains[..3], &[(topic, "topic"), (forced, "topic")], &mains[3..]].concat()
    });
    assert_eq!(sandbox.changed_paths(), ["?", "a b", "c", "t", "u", "u", ""]);
}

#[test]
fn a_pull_request_is_measured_from_its_merge_base_even_once_it_is_merged() {
    let sandbox = harvested(|code| {
        let start = code.adding(&[], "start");
        let unbuilt = code.adding(&[start], "unbuilt");
        let first = code.adding(&[unbuilt], "p");
        let second = code.adding(&[first], "q");
        let moved_on = code.adding(&[unbuilt], "m");
        let trial_merge = code.adding(&[moved_on, second], "p q");
        let merge = code.adding(&[moved_on, second], "p q");
        let fast_forward = code.adding(&[code.adding(&[merge], "f")], "g");
        let release = code.adding(&[start], "r");
        code.branch("main", fast_forward);
        code.branch("release", release);
        vec![
            (start, "main"),
            (first, "#main"),
            (second, "#main"),
            (trial_merge, "#main"),
            (merge, "main"),
            (fast_forward, "#main"),
            (code.adding(&[release], "s"), "#release"),
        ]
    });
    assert_eq!(sandbox.changed_paths(), ["?", "p", "p q", "p q", "m p q unbuilt", "f g", "s"]);
}

#[test]
fn a_merge_the_other_way_round_does_not_move_a_request_s_base() {
    let sandbox = harvested(|code| {
        let start = code.adding(&[], "start");
        let built = code.adding(&[start], "m");
        let request = code.adding(&[built], "p");
        code.branch("main", code.adding(&[code.adding(&[start], "d"), built], "m"));
        vec![(built, "main"), (request, "#main")]
    });
    assert_eq!(sandbox.changed_paths(), ["?", "p"]);
}

#[test]
fn a_commit_that_is_gone_is_counted_and_a_later_harvest_loses_nothing() {
    let sandbox = Sandbox::new();
    let code = Code::new(sandbox.path("code"));
    let first = code.adding(&[], "a");
    let second = code.adding(&[first], "b");
    let third = code.adding(&[second], "c");
    let gone = "1".repeat(40).parse().unwrap();
    write_logs(&sandbox, 1, &[(first, "main")]);
    write_logs(&sandbox, 3, &[(gone, "main"), (third, "main")]);
    sandbox.write("logs/5/x/a.log", maven("A")).run("harvest logs");
    assert_eq!(sandbox.findings(), "");

    let (summary, _) = sandbox.run("harvest logs --repo code");
    assert!(summary.contains("The code change is known for 1 of 4 builds."), "{summary}");
    assert_eq!(sandbox.findings(), "1 repository, 1 no-commit, 1 no-base, 1 not-in-repository");
    assert_eq!(sandbox.changed_paths(), ["?", "?", "b c", "?"]);
    let stored = sandbox.tree(".failfirst/changes");
    sandbox.run("harvest logs --repo code");
    assert_eq!(sandbox.tree(".failfirst/changes"), stored);

    // A build that is harvested late becomes the base of the build after it.
    write_logs(&sandbox, 2, &[(second, "main")]);
    sandbox.run("harvest logs --repo code");
    Code::new(sandbox.path("other"));
    sandbox.run("harvest logs --repo other");
    fs::rename(sandbox.path(".failfirst"), sandbox.path("copy")).unwrap();
    sandbox.run("store merge copy");
    assert_eq!(sandbox.changed_paths(), ["?", "b", "?", "c", "?"]);
}

#[test]
fn a_mistake_shows_before_anything_is_harvested() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/x/a.log", maven("A"));
    sandbox.fails("harvest logs --repo nowhere", 1, &["nowhere is not in a git repository"]);
    sandbox.fails("mine logs --out out --clone", 2, &["--clone=URL"]);
    assert_eq!(sandbox.tree("").len(), 1);
}

#[test]
#[ignore = "needs git"]
fn a_clone_has_requests_commits_and_a_shallow_one_knows_no_base() {
    let sandbox = Sandbox::new();
    let code = Code::new(sandbox.path("code"));
    let first = code.adding(&[], "a");
    let second = code.adding(&[first], "b");
    let forked = code.adding(&[first], "p");
    code.branch("main", second);
    code.git.reference("refs/pull/7/head", forked, true, "").unwrap();
    write_logs(&sandbox, 1, &[(first, "main"), (forked, "#main"), (second, "main")]);

    let url = format!("file://{}", sandbox.path("code").display());
    let mut git = std::process::Command::new("git");
    assert!(
        git.args(["clone", "-q", "--depth=1", &url])
            .arg(sandbox.path("shallow"))
            .status()
            .unwrap()
            .success()
    );
    sandbox.run("harvest logs --repo shallow");
    assert_eq!(sandbox.findings(), "1 no-base, 2 not-in-repository");

    sandbox.fails("harvest logs --clone=--upload-pack=x", 1, &["git could not fetch"]);
    sandbox.fails("harvest logs --clone=", 2, &["--clone"]);
    sandbox.run("harvest logs --clone=shallow --store other");
    assert!(sandbox.path("other/clone.git/shallow").exists());
    for head in ["refs/heads/main", "refs/heads/none"] {
        code.git.set_head(head).unwrap();
        sandbox.run(&format!("harvest logs --clone={url}"));
        assert_eq!(sandbox.changed_paths(), ["?", "p", "b"]);
    }
    let mentions_url =
        |file: &Vec<u8>| String::from_utf8_lossy(file).contains(&url["file://".len()..]);
    assert!(!sandbox.tree(".failfirst").values().any(mentions_url));
}
