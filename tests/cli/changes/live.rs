//! `order` and `record` in a checkout.

use super::*;

const CLASSES: [&str; 4] = ["Lexer", "Parser", "Printer", "Reader"];

fn report(failing: &str) -> String {
    let classes =
        CLASSES.map(|class| format!("{class}Test{}", if class == failing { "!" } else { "" }));
    maven(&classes.join(" "))
}

/// A checkout of `main`, whose one build passed.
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
        "a.PrinterTest: passed its one run; its file changed"
    );

    // What the target has gained since is no part of the change.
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
            warning.contains("no account of the change") && warning.contains(phrase),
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

    for (place, policy) in policies.iter().enumerate() {
        sandbox.run(&format!("replay --runs 1 --orders o.csv --policy {policy}"));
        let replayed = sandbox.columns("o.csv", "test")[CLASSES.len()..].join("\n") + "\n";
        assert_eq!(
            String::from_iter(live.iter().map(|orders| &*orders[place])),
            replayed,
            "{policy}"
        );
        // A build that is in the store needs no checkout.
        assert_eq!(sandbox.run(&format!("order --build 13 --policy {policy}")).0, live[11][place]);
    }
}
