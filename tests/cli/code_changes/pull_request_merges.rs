//! Tests the changes of builds that tested a service's merge of a pull request, which is then gone.

use git2::Oid;

use super::*;

/// Returns the lines with which Travis checks out its merge of a pull request, at this time.
fn travis(number: u64, seconds: i64) -> String {
    format!(
        "travis_time:end:a:start={seconds}000000000,finish={seconds}000000000\n\
         $ git clone --depth=50 https://example.org/o/r.git o/r\n\
         $ git fetch origin +refs/pull/{number}/merge:\n$ git checkout -qf FETCH_HEAD\n"
    )
}

fn gitlab(reference: &str, seconds: i64) -> String {
    format!(
        "section_start:{seconds}:a\r\nChecking out 11111111 as refs/merge-requests/{reference}...\n"
    )
}

fn github(head: Oid, target: Oid, seconds: i64) -> String {
    let time = jiff::Timestamp::from_second(seconds).unwrap();
    format!(
        "{time:.1} Syncing repository: o/r\n\
         [command]/usr/bin/git checkout --progress --force refs/remotes/pull/7/merge\n\
         HEAD is now at 1111111 Merge {head} into {target}\n##[group]Run mvn test\n"
    )
}

/// Writes a build for each checkout, and harvests them with the repository.
fn harvest(sandbox: &Sandbox, checkouts: &[String]) {
    for (number, checkout) in (1..).zip(checkouts) {
        sandbox.write(&format!("logs/{number}/x/a.log"), format!("{checkout}{}", maven("A B!")));
    }
    sandbox.run("harvest logs --repo code");
}

fn set(code: &Code, reference: &str, commit: Oid) {
    code.git.reference(&format!("refs/{reference}/head"), commit, true, "").unwrap();
}

#[test]
fn a_build_gets_the_commits_that_its_request_had_when_it_started() {
    let sandbox = Sandbox::new();
    let code = Code::new(sandbox.path("code"));
    let start = code.adding(&[], "start");
    let first = code.adding(&[start], "p");
    let early = travis(7, code.tick());
    let moved_on = code.adding(&[start], "m");
    let second = code.adding(&[code.adding(&[first, moved_on], "m")], "q");
    let late = [travis(7, code.tick()), gitlab("3/merge", code.tick())];
    let last = code.adding(&[second], "later");
    code.branch("main", code.adding(&[moved_on, last], "p q later"));

    let checkouts = [&[early][..], &late].concat();
    harvest(&sandbox, &checkouts);
    assert_eq!(sandbox.findings(), "3 no-pull-request-ref");
    set(&code, "pull/7", last);
    set(&code, "merge-requests/3", last);
    harvest(&sandbox, &checkouts);
    assert_eq!(sandbox.changed_paths(), ["p", "p q", "p q"]);
    assert_eq!(sandbox.findings(), "3 inferred");
    let stored = sandbox.tree(".failfirst/changes");
    harvest(&sandbox, &checkouts);
    assert_eq!(sandbox.tree(".failfirst/changes"), stored);
}

#[test]
fn nothing_is_inferred_once_the_commits_are_rewritten() {
    let sandbox = Sandbox::new();
    let code = Code::new(sandbox.path("code"));
    let start = code.adding(&[code.adding(&[], "root")], "start");
    code.branch("main", start);
    let kept = code.adding(&[start], "p");
    let amended = code.adding(&[kept], "q");
    let checkouts = [
        travis(1, code.tick()),
        travis(2, code.tick()),
        // This build names its request's own commit, so no other can be the one.
        gitlab("3/head", code.tick()),
    ];
    set(&code, "pull/1", code.amend(amended));
    set(&code, "pull/2", code.adding(&[start], "replacement"));
    set(&code, "merge-requests/3", kept);
    harvest(&sandbox, &checkouts);
    assert_eq!(sandbox.findings(), "1 not-in-repository, 2 rewritten");
}

#[test]
fn github_s_log_names_the_commits_so_dates_are_not_used() {
    let sandbox = Sandbox::new();
    let code = Code::new(sandbox.path("code"));
    let start = code.adding(&[], "start");
    let built = code.adding(&[start], "p");
    let unpushed = code.adding(&[built], "q");
    let target = code.adding(&[start], "m");
    code.branch("main", code.adding(&[target, unpushed], "p q"));
    set(&code, "pull/7", unpushed);
    let gone = "2".repeat(40).parse().unwrap();
    harvest(&sandbox, &[github(built, target, code.tick()), github(gone, target, code.tick())]);
    assert_eq!(sandbox.changed_paths(), ["p", "?"]);
    assert_eq!(sandbox.findings(), "1 repository, 1 not-in-repository");
}

#[test]
fn an_inferred_change_gives_way_to_the_build_s_own_commit() {
    let sandbox = Sandbox::new();
    let [code, complete] = ["code", "complete"].map(|name| Code::new(sandbox.path(name)));
    let [(start, built), _] = [&code, &complete].map(|code| {
        let start = code.adding(&[], "start");
        let built = code.adding(&[start], "p");
        code.branch("main", start);
        set(code, "pull/7", code.adding(&[built], "unpushed"));
        (start, built)
    });
    let merge = complete.adding(&[start, built], "p");
    sandbox.write(&format!("logs/1_{merge}_1.log"), travis(7, code.tick()) + &maven("A"));
    sandbox.run("harvest logs --repo code");
    assert_eq!(sandbox.changed_paths(), ["p unpushed"]);
    sandbox.run("harvest logs --repo complete");
    assert_eq!(sandbox.changed_paths(), ["p"]);
    assert_eq!(sandbox.findings(), "1 repository");
}
