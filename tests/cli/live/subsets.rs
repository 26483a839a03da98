//! Budgets and shards, and what becomes of the tests that they leave out.

use super::sorted;
use crate::support::*;

#[test]
fn a_budget_leaves_the_rest_in_a_file() {
    let sandbox = Sandbox::with_builds(&["A=40 B=10 C=20! D=30 Off?"]);
    assert_eq!(sandbox.order("--variant x --budget 1m --rest rest.txt"), "C B D");
    assert_eq!(sandbox.read("rest.txt"), "A\n");
    assert_eq!(sandbox.order("--variant x --budget 30%"), "C B");
    // A test that the runner skips takes no room.
    sandbox.listing("A B C D Off");
    assert_eq!(sorted(&sandbox.order("--variant x --budget 2tests --tests tests.txt")), "B C Off");
    sandbox.fails("order --tests tests.txt --rest tests.txt", 2, &["being read"]);

    let (order, warning) = Sandbox::with_builds(&["A=0 B=0!"]).run("order --variant x --budget 1s");
    assert!(order == "B\nA\n" && warning.contains("no duration is known"), "{warning}");
}

#[test]
fn a_passing_subset_is_not_taken_for_the_whole_suite() {
    for build in ["", " --build 2"] {
        let sandbox = Sandbox::with_builds(&["A=9 B=9 C=1! Gone=1"]);
        assert_eq!(sandbox.order(&format!("--variant x --budget 5s{build}")), "C Gone");
        sandbox.record("C", "--variant x --build 2");
        assert_eq!(sorted(&sandbox.order("--variant x")), "A B C");
        sandbox.record("A", "--variant x --build 3 --partial");
        assert_eq!(sorted(&sandbox.order("--variant x")), "A B C");
        assert_eq!(
            sorted(&sandbox.record("A B", "--variant x --build 4").order("--variant x")),
            "A B"
        );
    }
}

#[test]
fn a_new_test_that_had_to_wait_is_known_once_it_has_run() {
    let sandbox = Sandbox::with_builds(&["t.a/red!", "t.a/red!"]);
    let options = "order --variant x --tests tests.txt --budget 1tests --explain";
    sandbox.listing("t/a.py::red t/a.py::new").run(options);
    sandbox.record("t.a/red!", "--variant x --build 3");
    assert_eq!(sandbox.json(options)[1]["reason"], "new; left out of 1 build");
    sandbox.record("t.a/red! t.a/new", "--variant x --build 4");
    assert_eq!(sandbox.json(options)[1]["reason"], "passed its one run");
}

#[test]
fn shards_are_balanced_and_each_has_its_likely_failures_first() {
    let sandbox = Sandbox::with_builds(&["A=8 B=7! C=6! D=5 E=2 F=2"]);
    let shards = ["1/2", "2/2"].map(|shard| sandbox.order(&format!("--variant x --shard {shard}")));
    assert_eq!(shards.each_ref().map(|order| sorted(order)), ["A D E", "B C F"]);
    assert!(shards[1].starts_with("C B"));
    assert_eq!(sandbox.order("--variant x --shard 2/2 --budget 8s --rest rest.txt"), "C F");
    assert_eq!(sandbox.read("rest.txt"), "B\n");
    for shard in ["0/2", "3/2", "2", "1/0", "1/99999"] {
        sandbox.fails(&format!("order --shard {shard}"), 2, &["like 2/4"]);
    }
}

#[test]
fn shards_agree_whatever_is_recorded_between_them() {
    let sandbox = Sandbox::new();
    sandbox.listing("E D C B A");
    let shard = |build: u8, shard: u8, list: &str| {
        sandbox.order(&format!("--variant x --build {build} --shard {shard}/2{list}"))
    };
    // The first shard of all finds no store, and makes one.
    let first = shard(1, 1, " --tests tests.txt");
    sandbox.record(&first, "--variant x --build 1 --shard 1/2");
    let second = shard(1, 2, " --tests tests.txt");
    assert_eq!([&first, &second], ["E C A", "D B"]);
    sandbox.record(&second, "--variant x --build 1 --shard 2/2");

    let first = shard(3, 1, "");
    sandbox.record("A=1 B=50 C=2 D=3 F=9", "--variant x --build 2");
    assert_eq!(sorted(&format!("{first} {}", shard(3, 2, ""))), "A B C D E");
}

#[test]
fn a_shard_that_has_not_reported_keeps_its_tests() {
    for (given, ordered) in [(" --shard 1/2", false), ("", true)] {
        let sandbox = Sandbox::with_builds(&["A B Gone"]);
        if ordered {
            sandbox.order("--variant x --shard 1/2");
        }
        sandbox.record("A", &format!("--variant x --build 2{given}"));
        assert_eq!(sorted(&sandbox.order("--variant x")), "A B Gone");
        sandbox.record("B", "--variant x --build 2 --shard 2/2");
        assert_eq!(sorted(&sandbox.order("--variant x")), "A B");
    }
}

#[test]
fn a_new_variant_keeps_the_tests_that_its_first_budget_left_out() {
    let sandbox = Sandbox::with_builds(&["A B C!"]);
    assert_eq!(sandbox.order("--variant arm --budget 1tests"), "C");
    sandbox.record("C", "--variant arm --build 2");
    assert_eq!(sorted(&sandbox.order("--variant arm")), "A B C");
}
