//! Tests of `order --budget` and `order --shard`, and of what becomes of the tests they leave out.

use super::sorted;
use crate::support::*;

#[test]
fn a_budget_leaves_the_rest_in_a_file() {
    let sandbox = Sandbox::with_builds(&["A=40 B=10 C=20! D=30 Off?"]);
    assert_eq!(sandbox.order("--variant x --budget 1m --rest rest.txt"), "C B D");
    assert_eq!(sandbox.read("rest.txt"), "A\n");
    assert_eq!(sandbox.order("--variant x --budget 30%"), "C B");
    // A test that the runner skips uses none of the budget.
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
    sandbox.listing("t/a.py::red t/a.py::new").run(&options.replace(" --explain", ""));
    sandbox.record("t.a/red!", "--variant x --build 3");
    assert_eq!(sandbox.json(options)[1]["reason"], "new; left out of 1 build");
    sandbox.record("t.a/red! t.a/new", "--variant x --build 4");
    assert_eq!(sandbox.json(options)[1]["reason"], "passed its one run");
}

#[test]
fn a_budget_that_fits_no_test_is_no_pass() {
    let sandbox = Sandbox::with_builds(&["a/x=40 a/y=10 b/z=30"]);
    sandbox.fails("order --variant x --budget 5s --rest rest.txt", 1, &["not even a::y (10.0 s)"]);
    assert_eq!(sandbox.read("rest.txt").lines().count(), 3);
    let for_runner = "order --variant x --format pytest --rest rest.txt --budget";
    sandbox.fails(&format!("{for_runner} 20s"), 1, &["not even b (30.0 s)"]);
    sandbox.run(&format!("{for_runner} 45s"));
    assert_eq!(sorted(&sandbox.read("rest.txt")), "a::x a::y");
    sandbox.run(&format!("{for_runner} 45s --unit case"));
    assert_eq!(sandbox.read("rest.txt"), "a::x\n");
}

#[test]
fn a_skipped_test_is_left_with_the_rest_of_its_unit() {
    let sandbox = Sandbox::with_builds(&["a/x=40 a/off? b/z"]);
    sandbox.run("order --variant x --format pytest --budget 5s --rest rest.txt");
    assert_eq!(sandbox.read("rest.txt"), "a::x\na::off\n");
}

#[test]
fn an_empty_list_is_refused_unless_a_budget_left_nothing() {
    let sandbox = Sandbox::new();
    sandbox.listing("").fails("order --tests tests.txt --format go", 1, &["lists no test"]);
    sandbox.run("order --budget 1m --rest rest.txt --format go");
    assert_eq!(sandbox.run("order --tests rest.txt --format go -- no-such-runner").0, "");
}

#[test]
fn a_plan_balances_shards_and_each_has_its_likely_failures_first() {
    let sandbox = Sandbox::with_builds(&["A=8 B=7! C=6! D=5 E=2 F=2"]);
    sandbox.run("plan --out plan.json");
    let shards = ["1/2", "2/2"]
        .map(|shard| sandbox.order(&format!("--variant x --shard {shard} --plan plan.json")));
    assert_eq!(shards.each_ref().map(|order| sorted(order)), ["A D E", "B C F"]);
    assert!(shards[1].starts_with("C B"));
    assert_eq!(
        sandbox.order("--variant x --shard 2/2 --plan plan.json --budget 8s --rest rest.txt"),
        "C F"
    );
    assert_eq!(sandbox.read("rest.txt"), "B\n");
    for shard in ["0/2", "3/2", "2", "1/0", "1/99999"] {
        sandbox.fails(&format!("order --shard {shard}"), 2, &["as 2/4"]);
    }
}

#[test]
fn shards_agree_whatever_their_stores_hold() {
    let sandbox = Sandbox::with_builds(&["s/A=9 s/B t/C u/D=3 u/E"]);
    sandbox.record("s/A u/D=50! v/Gone", "--variant x --build 1 --store other");
    sandbox.listing("u::E u::D t::C s::B s::A w::New").run("plan --out plan.json");
    sandbox.write("damaged/store.json", "{").run("plan --store none --out empty.json");
    for plan in ["", " --plan plan.json", " --plan empty.json"] {
        for stores in [[".failfirst", "other", "none"], ["damaged", ".failfirst", "other"]] {
            let shard = |index: usize| {
                let keys = format!("--store {} --shard {}/3", stores[index], index + 1);
                sandbox.order(&format!("--variant x --tests tests.txt {keys}{plan}"))
            };
            let all = sorted(&[0, 1, 2].map(shard).join(" "));
            assert_eq!(all, "s::A s::B t::C u::D u::E w::New", "{plan} {stores:?}");
        }
    }
}

#[test]
fn stages_that_are_variants_of_their_own_share_one_plan() {
    let sandbox = Sandbox::new();
    sandbox
        .record("A=9 B=1", "--variant one --build 1")
        .record("C=5 D=5", "--variant two --build 1");
    sandbox.listing("A B C D").run("plan --out plan.json");
    let shard =
        |keys: &str| sorted(&sandbox.order(&format!("--tests tests.txt --plan plan.json {keys}")));
    assert_eq!(
        [shard("--variant one --shard 1/2"), shard("--variant two --shard 2/2")],
        ["A B", "C D"]
    );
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

#[test]
fn a_shard_that_cannot_read_the_plan_runs_everything() {
    let sandbox = Sandbox::new();
    let options = "order --shard 2/2 --plan absent.json";
    let (order, warning) = sandbox.listing("B A B C").run(&format!("{options} --tests tests.txt"));
    assert!(order == "B\nA\nC\n" && warning.contains("this shard runs every test"), "{warning}");
    let printed = sandbox.json(&format!("{options} --format pytest"));
    assert_eq!(printed[0]["runs"], serde_json::json!([[]]));
}

#[test]
fn deleted_tests_give_up_their_room_in_a_budget() {
    // The run is empty, and passes.
    let sandbox = Sandbox::with_builds(&["A B Gone! Lost!"]);
    assert_eq!(sorted(&sandbox.order("--variant x --budget 2s")), "Gone Lost");
    sandbox.write("report.xml", "<testsuite/>").run("record report.xml --variant x --build 2");
    assert_eq!(sorted(&sandbox.order("--variant x --budget 2s")), "A B");
    sandbox.fails("record report.xml --variant other --build 2", 1, &["no test results"]);

    // No run ever passes, so none shows that they are gone.
    let sandbox = Sandbox::with_builds(&["A Red! Gone!"]);
    for build in 2..=4 {
        assert_eq!(sorted(&sandbox.order("--variant x --budget 2s")), "Gone Red");
        sandbox.record("Red!", &format!("--variant x --build {build}"));
    }
    assert_eq!(sorted(&sandbox.order("--variant x --budget 2s")), "A Gone Red");
}

#[test]
fn a_case_that_was_left_out_is_not_free_for_being_reported_as_skipped() {
    let sandbox = Sandbox::with_builds(&["A! B C"]);
    assert_eq!(sandbox.order("--variant x --budget 1tests"), "A");
    assert_eq!(
        sandbox.record("A! B? C?", "--variant x --build 2").order("--variant x --budget 1tests"),
        "A"
    );
}

#[test]
fn other_subsets_are_not_taken_for_the_whole_suite_either() {
    let is_whole = |sandbox: &Sandbox| sorted(&sandbox.order("--variant x")) == "A B C";

    let rest = Sandbox::with_builds(&["A=9 B=9 C"]);
    rest.order("--variant x --build 2 --budget 2s --rest rest.txt");
    rest.record("C", "--variant x --build 2").order("--variant x --build 3 --tests rest.txt");
    assert!(is_whole(rest.record("A B", "--variant x --build 3")));

    let overlapping = Sandbox::with_builds(&["A=9 B=9 C"]);
    assert_eq!([(); 2].map(|()| overlapping.order("--variant x --budget 2s")), ["C", "C"]);
    assert!(is_whole(
        overlapping.record("C", "--variant x --build 2").record("C", "--variant x --build 3")
    ));

    let in_two_calls = Sandbox::with_builds(&["A B C"]);
    assert!(is_whole(
        in_two_calls
            .record("A", "--variant x --build 2 --partial")
            .record("B", "--variant x --build 2")
    ));

    let explained = Sandbox::with_builds(&["A B C Gone=9"]);
    explained.order("--variant x --budget 3s --shard 1/2 --explain");
    assert!(is_whole(explained.record("A B C", "--variant x --build 2")));
}

#[test]
fn part_of_a_suite_erases_nothing_that_is_known_of_the_whole() {
    let sandbox = Sandbox::new();
    let record = |cases: &str, options: &str| {
        sandbox.record(cases, &format!("--granularity suite {options}"));
        sandbox.json("order --granularity suite").remove(0)
    };
    let whole = record("s/quick=0.1 s/slow=300!", "--build 1");
    assert_eq!(record("s/quick=0.1", "--build 2 --partial"), whole);
    assert_eq!(record("s/quick=0.1", "--build 3")["expected_seconds"], 0.1);
}

#[cfg(unix)]
#[test]
fn the_rest_is_written_through_a_link() {
    let sandbox = Sandbox::with_builds(&["A=9 B"]);
    std::os::unix::fs::symlink("real", sandbox.write("real", "").path("link")).unwrap();
    sandbox.order("--variant x --budget 1s --rest link");
    assert_eq!(sandbox.read("real"), "A\n");
}
