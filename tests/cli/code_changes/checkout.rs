//! Tests how `order` and `record` read the current build's code change from a git checkout.

use git2::Oid;

use super::*;

const CLASSES: [&str; 4] = ["Lexer", "Parser", "Printer", "Reader"];

fn report(failing: &str) -> String {
    let classes =
        CLASSES.map(|class| format!("{class}Test{}", if class == failing { "!" } else { "" }));
    maven(&classes.join(" "))
}

/// Creates a checkout of `main` with one recorded build, which passed.
fn checkout() -> (Sandbox, Code, Oid) {
    let sandbox = Sandbox::new();
    let code = Code::new(sandbox.path(""));
    let first = code.adding(
        &[],
        &(CLASSES.map(|class| format!("src/a/{class}.java ")).concat() + ".gitignore"),
    );
    code.branch("main", first);
    code.check_out(first);
    sandbox.write("log", report("")).run("record log --build 1 --repo .");
    (sandbox, code, first)
}

/// Returns the first test of the order, with the reason for its rank.
fn first(sandbox: &Sandbox, options: &str) -> String {
    let step = &sandbox.json(&format!("order --strict {options}"))[0];
    format!("{}: {}", text(&step["test"]), step["reason"].as_str().unwrap_or_default())
}

#[test]
fn order_sees_what_is_committed_edited_or_new_since_the_base() {
    let (sandbox, code, start) = checkout();
    for class in CLASSES {
        code.check_out(code.commit(&[start], &[(&format!("src/a/{class}.java"), "edited")]));
        let expected = format!("a.{class}Test: passed its one run; named after a changed file");
        assert_eq!(first(&sandbox, "--repo . --base main"), expected);
        assert_eq!(first(&sandbox, "--repo src"), expected);

        code.check_out(start);
        sandbox.write(&format!("src/a/{class}.java"), "edited");
        assert_eq!(first(&sandbox, "--base HEAD"), expected);
        assert_eq!(
            first(&sandbox, "--base HEAD --policy comprehensive"),
            format!("a.{class}Test: ")
        );
    }
    code.check_out(start);
    sandbox.write("test/a/PrinterTest.java", "untracked");
    assert_eq!(
        first(&sandbox, "--base main"),
        "a.PrinterTest: passed its one run; the change adds it"
    );

    // Commits that the target has gained since are not part of the change.
    std::fs::remove_dir_all(sandbox.path("test")).unwrap();
    code.branch("main", code.commit(&[start], &[("src/a/Lexer.java", "edited")]));
    assert!(first(&sandbox, "--base main").ends_with("passed its one run"));
}

#[test]
fn a_change_that_cannot_be_read_is_a_warning_unless_strict() {
    let (sandbox, code, _) = checkout();
    code.branch("unrelated", code.adding(&[], "x"));
    for (options, phrase) in [
        ("--base mian", "no commit \"mian\""),
        ("--base unrelated", "shares no commit"),
        ("--repo nowhere", "not in a git repository"),
        ("--repo . --build 1", "no commit to measure the change from"),
    ] {
        let (_, warning) = sandbox.run(&format!("order {options}"));
        assert!(
            warning.contains("ignores the code change") && warning.contains(phrase),
            "{warning}"
        );
        sandbox.fails(&format!("order --strict {options}"), 1, &[phrase]);
    }
    assert_eq!(sandbox.run("order --base mian").0, sandbox.run("order").0);
    assert!(sandbox.run("record log --build 2 --base mian").1.contains("change is not recorded"));
    assert_eq!(sandbox.changed_paths(), ["?", "?"]);
}

#[test]
fn the_loop_records_changes_and_orders_as_replay_does() {
    let (sandbox, code, mut head) = checkout();
    let policies = ["auto", "lambdamart", "forest", "feature:by=fail_rate_with_files"];
    let mut live = Vec::new();
    for (build, class) in (2..14).zip(CLASSES.iter().cycle()) {
        head = code.commit(&[head], &[(&format!("src/a/{class}.java"), &build.to_string())]);
        code.check_out(head);
        std::fs::remove_file(sandbox.path("log")).unwrap();
        live.push(
            policies
                .map(|policy| sandbox.run(&format!("order --strict --repo . --policy {policy}")).0),
        );
        sandbox.write("log", report(class)).run(&format!("record log --build {build} --repo ."));
    }
    assert_eq!(sandbox.changed_paths()[..3], ["?", "src/a/Lexer.java", "src/a/Parser.java"]);
    assert_eq!(sandbox.findings(), "12 checkout, 1 no-base");
    assert!(live[11].iter().all(|order| order.starts_with("a.ReaderTest")), "{:?}", live[11]);

    for (index, policy) in policies.iter().enumerate() {
        sandbox.run(&format!("replay --runs 1 --orders o.csv --policy {policy}"));
        let replayed = sandbox.columns("o.csv", "test")[CLASSES.len()..].join("\n") + "\n";
        assert_eq!(
            live.iter().map(|orders| &*orders[index]).collect::<String>(),
            replayed,
            "{policy}"
        );
        // A build that is in the store needs no checkout.
        assert_eq!(sandbox.run(&format!("order --build 13 --policy {policy}")).0, live[11][index]);
    }
}

#[test]
fn a_push_to_the_base_itself_is_measured_from_the_last_build() {
    let (sandbox, code, start) = checkout();
    let pushed = code.adding(&[start], "pushed");
    code.branch("main", pushed);
    code.check_out(pushed);
    let (said, _) = sandbox.run("record log --build 2 --base main");
    assert!(said.ends_with(&format!("; 1 file since {:.7}\n", start.to_string())), "{said}");
    let (_, warning) = sandbox.run("record log --build 2 --base main --store new");
    assert!(warning.contains("no changes beyond \"main\""), "{warning}");
}

#[test]
fn a_failure_that_an_uncommitted_edit_causes_is_no_flake() {
    let (sandbox, code, start) = checkout();
    sandbox.write("src/a/Lexer.java", "bug").write("log", report("Lexer"));
    sandbox.run("record log --build 2 --base main");
    code.check_out(start);
    sandbox.write("log", report("")).run("record log --build 3 --base main");
    assert_eq!(sandbox.changed_paths(), ["?", "src/a/Lexer.java", ""]);
    assert!(sandbox.json("stats --tests").iter().all(|test| test["flaky"] == 0));
}

#[test]
fn only_what_git_would_show_is_part_of_the_working_change() {
    let (sandbox, code, start) = checkout();
    code.check_out(
        code.commit(&[start], &[("src/a/Reader.java", "edited"), (".failfirst.yml", "x")]),
    );
    let mut index = code.git.index().unwrap();
    // A sparse checkout lacks two files, of which one has changed.
    for path in ["src/a/Printer.java", "src/a/Reader.java"] {
        let mut entry = index.get_path(path.as_ref(), 0).unwrap();
        entry.flags |= git2::IndexEntryFlag::EXTENDED.bits();
        entry.flags_extended |= git2::IndexEntryExtendedFlag::SKIP_WORKTREE.bits();
        index.add(&entry).unwrap();
        std::fs::remove_file(sandbox.path(path)).unwrap();
    }
    sandbox.write("src/a/Lexer.java", "staged");
    index.add_path("src/a/Lexer.java".as_ref()).and_then(|()| index.write()).unwrap();
    sandbox
        .write("src/a/Lexer.java", "src/a/Lexer.java")
        .write(".gitignore", "#\n".repeat(5 << 20));
    std::fs::remove_file(sandbox.path("src/a/Parser.java")).unwrap();

    let git = sandbox.tree(".git");
    sandbox.run("record log --build 2 --base main");
    let files = serde_json::json!([
        {"path": ".failfirst.yml", "status": "added", "hunks": [[0, 0, 1, 1]]},
        {"path": ".gitignore", "status": "modified"},
        {"path": "src/a/Parser.java", "status": "deleted", "hunks": [[1, 1, 0, 0]]},
        {"path": "src/a/Reader.java", "status": "modified", "hunks": [[1, 1, 1, 1]]},
    ]);
    assert_eq!(sandbox.changes()[1]["files"], files);
    // `order` also counts the log and the dataset, and neither store.
    sandbox.run("store merge .failfirst --store history");
    assert!(
        sandbox.run("order --base main --store history").1.contains("the change is 6 files since")
    );
    assert_eq!(sandbox.tree(".git"), git);
}

#[test]
fn the_service_s_merge_of_a_pull_request_is_measured_from_its_target() {
    let (sandbox, code, start) = checkout();
    let request = code.adding(&[start], "p");
    let target = code.adding(&[start], "unfetched");
    code.check_out(code.adding(&[target, request], "p"));
    let event = serde_json::json!({"pull_request": {"number": 7, "head": {"sha": request.to_string(), "ref": "fix"}}});
    let variables = [
        ("ACTIONS", "true"),
        ("RUN_ID", "9"),
        ("EVENT_NAME", "pull_request"),
        ("EVENT_PATH", "event"),
        ("BASE_REF", "main"),
    ];
    let mut record =
        sandbox.write("event", event.to_string()).command("record log --repo . --build 2", &[]);
    record
        .envs(variables.map(|(name, value)| (format!("GITHUB_{name}"), value)))
        .assert()
        .success();
    assert_eq!(sandbox.changed_paths(), ["?", "p"]);
}
