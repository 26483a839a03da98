//! The `order` command: which tests it lists, in what order, and how it copes with a broken store.

use serde_json::json;

use super::sorted;
use crate::support::*;

const BUILDS: [&str; 2] = ["A=4 B=1 C=2 D=3", "A=4 B=1 C=2! D=3"];

#[test]
fn gives_exactly_the_listed_tests_with_new_ones_early() {
    let sandbox = Sandbox::with_builds(&BUILDS);
    assert_eq!(sandbox.order("--variant x"), "C B D A");
    assert_eq!(sandbox.listing("A New B C A").order("--variant x --tests tests.txt"), "C New B A");
    let (order, warning) = sandbox.listing("").run("order --variant x --tests tests.txt");
    assert!(order.is_empty() && warning.contains("lists no test"));

    let utf16: Vec<_> = "\u{feff}A\r  C \r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox
        .command("order --variant x --tests -", &[])
        .write_stdin(utf16)
        .assert()
        .stdout("C\nA\n");
    sandbox.fails("order --tests absent.txt", 1, &["absent.txt"]);
    sandbox.fails("order --policy optimal", 2, &["oracle"]);
    sandbox.fails("order --variant ", 2, &["give a name"]);
}

#[test]
fn the_current_tests_are_those_since_the_last_complete_passing_job() {
    let sandbox = Sandbox::with_builds(&["A B Gone", "A B C", "A! New"]);
    assert_eq!(sorted(&sandbox.order("--variant x")), "A B C New");
    assert_eq!(sorted(&sandbox.order("--variant x --build 2")), "A B Gone");
}

#[test]
fn a_new_variant_starts_from_the_others() {
    let sandbox = Sandbox::with_builds(&BUILDS);
    let (order, notes) = sandbox.run("order --variant arm");
    assert_eq!(order, "C\nB\nD\nA\n");
    assert!(notes.contains("\"arm\" has no earlier build"), "{notes}");
    let alone = sandbox.json("order --variant arm --strategy vts");
    assert!(alone.len() == 4 && alone.iter().all(|step| step["reason"] == "no history"));
}

#[test]
fn a_listed_suite_means_its_cases() {
    let cases = "big/a=0.001 big/b=9 big/c=9 small/a=2 red/a=3 red/b=3!";
    let sandbox = Sandbox::with_builds(&[cases, cases]);
    let steps = sandbox.listing("big small red").json("order --variant x --tests tests.txt");
    assert_eq!(
        steps.iter().map(|step| text(&step["test"])).collect::<Vec<_>>(),
        ["red", "small", "big"]
    );
    assert_eq!(steps[0]["expected_seconds"], 6.0);
    assert_eq!(sandbox.order("--variant x --tests tests.txt --policy recent"), "red big small");
}

#[test]
fn explains_each_place() {
    let sandbox = Sandbox::with_builds(&["A=4! B=0.01 C=2 D=300", "A=4 B=0.01 C=2! D=300"]);
    let options = "order --variant x --tests tests.txt --explain --budget 1m";
    let steps = sandbox.listing("A B C D E").json(options);
    assert_holds(
        &steps[0],
        &json!({"test": "C", "runs": true, "expected_seconds": 2.0, "reason": "failed its last run"}),
    );
    assert_holds(&steps[4], &json!({"test": "D", "runs": false, "reason": "passed all 2 runs"}));
    assert!(steps[0]["chance"].as_f64() > steps[1]["chance"].as_f64());
    let (table, warnings) = sandbox.run(options);
    insta::assert_snapshot!(
        regex::Regex::new(r" *[0-9.]+%").unwrap().replace_all(&table, " CHANCE")
    );
    assert!(warnings.contains("too short for 1 test, such as D"), "{warnings}");
}

#[test]
fn never_breaks_a_build() {
    let check = |sandbox: &Sandbox, cause: &str| {
        let options = "order --variant x --tests tests.txt --budget 1tests --rest rest.txt";
        let (order, warning) = sandbox.listing("D A C B").write("rest.txt", "stale").run(options);
        assert_eq!((&*order, &*sandbox.read("rest.txt")), ("D\nA\nC\nB\n", ""));
        assert!(warning.starts_with("warning: ") && warning.contains(cause), "{warning}");
        sandbox.fails(&format!("{options} --strict"), 1, &[cause]);
    };
    let missing = Sandbox::new();
    let (order, note) = missing.listing("B A").run("order --tests tests.txt --budget 1tests");
    assert!(order == "B\nA\n" && note.starts_with("note: ") && note.lines().count() == 1, "{note}");
    missing.fails("order --strict", 1, &["there is no store"]);
    assert!(!missing.path(".failfirst").exists());
    check(
        Sandbox::with_builds(&BUILDS).write(".failfirst/store.json", "{"),
        "store.json is damaged",
    );
    check(
        Sandbox::with_builds(&BUILDS).write(".failfirst/store.json", r#"{"format": 9}"#),
        "upgrade",
    );

    let sandbox = Sandbox::with_builds(&BUILDS);
    let spoil = |folder: &str| {
        for (name, content) in sandbox.tree(folder) {
            sandbox.write(&format!("{folder}/{name}"), &content[..content.len() - 3]);
        }
    };
    spoil(".failfirst/cache");
    assert_eq!(sandbox.run("order --variant x --strict"), ("C\nB\nD\nA\n".into(), String::new()));
    spoil(".failfirst/files");
    spoil(".failfirst/cache");
    check(&sandbox, ".zst is damaged");
    // This is the remedy that the message suggests.
    sandbox.command("store check", &[]).assert().code(1);
    assert_eq!(
        sandbox.record("A B!", "--variant x --build 3").order("--variant x --strict"),
        "B A"
    );
}

#[test]
fn learns_from_harvested_jobs_and_follows_the_rules() {
    let sandbox = Sandbox::new();
    sandbox
        .write("logs/1/old/maven.log", maven("A B! C"))
        .write("logs/1/other/maven.log", maven("D"));
    sandbox.run("harvest logs");
    assert!(sandbox.order("--variant old").starts_with("a.B"));
    sandbox.write("failfirst.toml", "[variants.merge]\nall = [\"old\", \"other\"]");
    for variant in ["all", "other"] {
        assert_eq!(sorted(&sandbox.order(&format!("--variant {variant}"))), "a.A a.B a.C a.D");
    }
}
