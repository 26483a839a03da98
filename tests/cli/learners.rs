//! Tests of the built-in learning policies (tree models and RETECS), their baselines, and the
//! `genetic` policy, which sees a build's results in advance.

use crate::features::with_changes;
use crate::replay::last_order;
use crate::support::*;

/// Replays a history with these options, and returns the mean NAPFD.
fn score(history: &str, options: &str) -> f64 {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", history);
    mean(&sandbox.json(&format!("replay a.csv --runs 2 {options}"))[0], "napfd")
}

/// Returns a history of twenty tests, `M0Test` and so on. `fails` says whether a test fails in a
/// build, given their indexes.
fn planted(builds: usize, fails: impl Fn(usize, usize) -> bool) -> String {
    let result = |build, test| format!("M{test}Test{}", if fails(build, test) { "!" } else { "" });
    let build = |build| (0..20).map(|test| result(build, test)).collect::<Vec<_>>().join(" ");
    let builds: Vec<_> = (0..builds).map(build).collect();
    history(&builds.iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn the_trees_learn_a_rule_that_goes_against_recency() {
    // The tests fail in turn, so the next is that which failed longest ago.
    let in_turn = planted(120, |build, test| test == build % 20);
    assert!(score(&in_turn, "--policy recent") < 0.2);
    for policy in ["lambdamart", "forest", "lambdamart:retrain=every,sample=all,trees=5"] {
        assert!(score(&in_turn, &format!("--policy {policy}")) > 0.8, "{policy}");
    }
}

#[test]
fn a_change_tells_which_test_will_fail() {
    let culprit = |build: usize| (build * build * 7 + build * build * build / 5) % 20;
    let results = planted(80, |build, test| test == culprit(build));
    let changes: Vec<_> = (0..80).map(|build| format!("src/M{}.java", culprit(build))).collect();
    let changed = with_changes(&results, &changes.iter().map(String::as_str).collect::<Vec<_>>());
    for policy in ["lambdamart", "forest", "auto", "comprehensive", "feature:by=Lexical-Similarity"]
    {
        let [without, with] =
            [&results, &changed].map(|history| score(history, &format!("--policy {policy}")));
        assert!(with > 0.9 && without < 0.75, "{policy}: {without} {with}");
    }
}

#[test]
fn a_model_is_trained_again_only_when_its_rows_have_grown() {
    // Each build adds two rows. From the ninth on, the test that passed last is the one that fails.
    let mut builds = vec!["A! B"; 8];
    builds.extend(["A B!", "A! B"].repeat(30));
    let last_ten = |retrain: &str| {
        let policy = format!("--policy lambdamart:trees=10,retrain={retrain}");
        let sandbox = Sandbox::new();
        sandbox
            .write("a.csv", history(&builds))
            .run(&format!("replay a.csv --runs 1 --orders o.csv {policy}"));
        sandbox.columns("o.csv", "test").into_iter().step_by(2).skip(58).collect::<String>()
    };
    assert_eq!(last_ten("every"), "BABABABABA");
    assert_eq!(last_ten("25%"), "BABABABABA");
    assert_ne!(last_ten("10000%"), "BABABABABA");
}

#[test]
fn a_history_with_nothing_to_learn_from_is_still_ordered() {
    for builds in [["A B"; 3], ["A! B!"; 3], ["A!"; 3], ["A=?! B=?", "C! D", "E=0 F=0!"]] {
        for policy in ["lambdamart", "forest", "retecs", "retecs:agent=tableau", "genetic"] {
            let order = last_order(&builds, &format!("--policy {policy}"));
            assert_eq!(order.split(' ').count(), builds[2].split(' ').count());
        }
    }
}

#[test]
fn both_agents_of_retecs_learn_from_both_rewards() {
    let steady = planted(60, |_, test| test % 7 == 3);
    for reward in ["rnfail", "timerank"] {
        assert!(score(&steady, &format!("--policy retecs:reward={reward}")) > 0.75, "{reward}");
    }
    // The tableau agent's action changes its reward only if it decides whether a failing test runs,
    // so it needs a budget.
    let long = planted(1500, |_, test| test % 7 == 3);
    let [tableau, random] = ["retecs:agent=tableau", "random"]
        .map(|policy| score(&long, &format!("--budget 4tests --policy {policy}")));
    assert!(tableau > random + 0.2, "{tableau} {random}");
}

#[test]
fn sorting_and_weighting_follow_the_state() {
    let builds = [
        "A=1! B=1 C=6 D=1 E=1",
        "A! B C=6 D E",
        "A! B C=6 D E",
        "A B C=6 D E",
        "A B! C=6 E",
        "A B C=6",
        "A B C D E New",
    ];
    // New has four failures, A's and B's lie three and one runs back, and D has waited longest.
    assert_eq!(last_order(&builds, "--policy sorting"), "New B A D E C");
    // The sums are 5, 1.1, 0.8 and 0.1.
    let weighted = last_order(
        &["A=1 B=1 C=8", "A B! C=8", "A B C=8", "A B C=8", "A B C New"],
        "--policy weighting",
    );
    assert_eq!(weighted, "New B C A");
}

#[test]
fn comprehensive_breaks_ties_by_the_greatest_duration_and_puts_null_last() {
    let builds = ["A=9 B=1 C=5", "A=1 B=2 C=5", "A B C New"];
    assert_eq!(last_order(&builds, "--policy comprehensive"), "A C B New");
    assert_eq!(last_order(&builds, "--policy feature:by=last_execution_time"), "C B A New");
    assert_eq!(
        last_order(&builds, "--policy feature:by=last_execution_time,first=lowest"),
        "A B C New"
    );
}

#[test]
fn the_genetic_oracle_finds_the_best_order_for_the_budget() {
    let few = planted(6, |build, test| (test + build) % 7 == 0);
    assert_eq!(score(&few, "--policy genetic"), score(&few, "--policy optimal"));
    // One test has the most faults and fills the budget, and three others have more together.
    let knapsack =
        "build,test,seconds,verdict,failures\n1,Big,3,1,3\n1,A,1,1,2\n1,B,1,1,2\n1,C,1,1,2\n";
    assert!(
        score(knapsack, "--policy genetic --budget 50%")
            > score(knapsack, "--policy optimal --budget 50%")
    );
    Sandbox::new().fails("order --policy genetic", 2, &["oracle"]);
}

#[test]
fn wrong_options_are_refused_with_the_right_ones() {
    for (policy, phrase) in [
        ("feature", "feature:by=NAME, with one of age_10d"),
        ("feature:by=speed", "lexical_similarity"),
        ("lambdamart:retrain=often", "every, or a growth such as 25%"),
        ("lambdamart:retrain=-5%", "every, or a growth"),
        ("forest:sample=0", "all, or a count"),
        ("forest:rate=0.1", "it takes trees, depth, retrain, sample"),
        ("retecs:agent=table", "network or tableau"),
    ] {
        Sandbox::new().fails(&format!("replay a.csv --policy {policy}"), 2, &[phrase]);
    }
}
