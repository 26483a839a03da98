//! Tests that stop appearing in results are dropped from the order and from the policies' state.

use super::sorted;
use crate::support::*;

#[test]
fn a_name_that_differs_in_each_run_does_not_pile_up_in_a_failing_project() {
    let sandbox = Sandbox::with_builds(&["s/a! s/x1! t/y9", "s/a! s/x2! t/y9", "s/a! s/x3!"]);
    assert_eq!(sorted(&sandbox.order("--variant x")), "s::a s::x3 t::y9");
    let sandbox = Sandbox::with_builds(&["a! at-0930! z", "a! at-1045!"]);
    assert_eq!(sorted(&sandbox.order("--variant x")), "a at-1045 z");
    let sandbox = Sandbox::with_builds(&["s/a s/b", "s/new s/newer!"]);
    assert_eq!(sorted(&sandbox.order("--variant x")), "s::a s::b s::new s::newer");
}

#[test]
fn a_deleted_test_leaves_a_project_that_never_passes() {
    let sandbox = Sandbox::new();
    for build in 1..=11 {
        sandbox.write(
            &format!("logs/{build}/x/r.xml"),
            junit(if build == 1 { "a! b gone!" } else { "a! b" }),
        );
        // These jobs stop at their first failure, and so show nothing of the other tests.
        sandbox.write(
            &format!("logs/{build}/y/r.xml"),
            junit(if build == 1 { "a b! c" } else { "a b!" }),
        );
    }
    sandbox.run("harvest logs");
    assert_eq!(sorted(&sandbox.order("--variant x --build 11")), "a b gone");
    assert_eq!(sorted(&sandbox.order("--variant x")), "a b");
    assert_eq!(sorted(&sandbox.order("--variant y")), "a b c");
}

#[test]
fn a_policy_forgets_a_test_after_128_builds_without_it() {
    let sandbox = Sandbox::new();
    for build in 1..=161 {
        let cases = match build {
            1 => "a old=7!",
            40 => "a recent=9!",
            _ => "a",
        };
        sandbox.write(&format!("logs/{build}/x/r.xml"), junit(cases));
    }
    sandbox.listing("a old recent").run("harvest logs");
    for policy in ["auto", "frrmab:window=1000"] {
        let steps = sandbox.json(&format!("order --variant x --tests tests.txt --policy {policy}"));
        let seconds =
            |test: &str| &steps.iter().find(|it| it["test"] == test).unwrap()["expected_seconds"];
        assert!(seconds("recent") == 9.0 && seconds("old") != 7.0, "{steps:?}");
    }
}
