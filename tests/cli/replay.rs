//! The `replay` command: its scores, its options and the orders that it writes.

use serde_json::{Value, json};

use crate::support::*;

/// Twelve builds of two variants, in which tests fail by a pattern with no short period.
fn busy_history() -> Vec<String> {
    let result = |build: usize, variant: &str, test: usize| {
        let failed =
            if (build * build + test * 7 + variant.len()).is_multiple_of(5) { "!" } else { "" };
        format!("{variant}:T{test}={}{failed}", 1 + (test * build) % 4)
    };
    let build = |build: usize| {
        ["x", "yy"]
            .iter()
            .flat_map(|v| (v.len()..9).map(move |t| result(build, v, t)))
            .collect::<Vec<_>>()
            .join(" ")
    };
    (1..=12).map(build).collect()
}

fn table(builds: &[String]) -> String {
    history(&builds.iter().map(String::as_str).collect::<Vec<_>>())
}

fn untimed(mut lines: Vec<Value>) -> Vec<Value> {
    lines.iter_mut().for_each(|line| line["prioritize_seconds"] = Value::Null);
    lines
}

/// Replays these builds, and returns the last one's test order, with the tests that did not run in
/// brackets.
pub fn last_order(builds: &[&str], options: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.csv", history(builds))
        .run(format!("replay a.csv --runs 1 --orders o.csv {options}").trim());
    let rows =
        sandbox.rows("o.csv").into_iter().filter(|row| row["build"] == builds.len().to_string());
    rows.map(
        |row| if row["ran"] == "true" { row["test"].clone() } else { format!("({})", row["test"]) },
    )
    .collect::<Vec<_>>()
    .join(" ")
}

#[test]
fn prints_a_line_for_each_policy_budget_strategy_and_variant() {
    let sandbox = Sandbox::new();
    sandbox
        .write("one.csv", history(&["A=3 B=1!", "A B"]))
        .write("two.csv", table(&busy_history()));
    let line = &sandbox.json("replay one.csv --policy optimal --budget 50%")[0];
    let expected = json!({"dataset": "one.csv", "policy": "optimal", "budget": "50%", "strategy": null, "variant": null, "runs": 30,
                          "builds": 2, "failing_builds": 1, "napfd": {"mean": 0.75, "sd": 0.0}, "apfdc": {"mean": 0.875, "sd": 0.0},
                          "napfd_all_builds": {"mean": 0.875, "sd": 0.0}, "rmse": {"mean": 0.0, "sd": 0.0}});
    assert_holds(line, &expected);
    assert_eq!(
        sandbox
            .json("replay one.csv two.csv --policy ucb --policy recent --budget 1m --budget 2tests")
            .len(),
        4 + 16
    );
    let lines = sandbox.json("replay two.csv --strategy wts");
    assert_eq!(
        lines.iter().map(|l| [&l["policy"], &l["strategy"], &l["variant"]]).collect::<Vec<_>>(),
        [["auto", "wts", "x"], ["auto", "wts", "yy"]]
    );
    insta::assert_snapshot!(
        sandbox.run("replay two.csv --policy frrmab --policy optimal --budget 50%").0
    );
}

#[test]
fn each_budget_and_overflow_picks_its_tests() {
    let order =
        |options: &str| last_order(&["A=1! B=6! C=2 D=1"], &format!("--policy optimal {options}"));
    assert_eq!(order("--budget 3tests"), "A B D (C)");
    assert_eq!(order("--budget 30%"), "A (B) D (C)");
    assert_eq!(order("--budget 30% --overflow stop"), "A (B) (D) (C)");
    assert_eq!(order("--budget 4s --overflow skip"), "A (B) D C");

    // A plan goes by the durations seen before, and not by this build's own.
    let order = |options: &str| {
        last_order(&["A=1 B=6 C=2 D=1", "A=1 B=1 C=1 D=7"], &format!("--policy original {options}"))
    };
    assert_eq!(order("--budget 4s"), "A (B) C D");
    assert_eq!(order("--budget 70% --overflow planned"), "A B (C) (D)");
}

#[test]
fn a_policy_learns_only_from_tests_that_ran() {
    let builds = ["A=1 B=9!", "A=1 B=9"];
    assert_eq!(last_order(&builds, "--policy frrmab"), "B A");
    let sandbox = Sandbox::new();
    sandbox
        .write("a.csv", history(&builds))
        .run("replay a.csv --policy frrmab --budget 50% --orders o.csv");
    let firsts: Vec<String> = sandbox
        .columns("o.csv", "build rank test")
        .into_iter()
        .filter(|row| row.starts_with("2 1"))
        .collect();
    assert!(firsts.contains(&"2 1 A".to_owned()) && firsts.contains(&"2 1 B".to_owned()));
}

#[test]
fn wts_orders_the_union_and_each_variant_spends_its_own_budget() {
    // In the union, B takes 9 s and so is never seen to fail. In x it takes 1 s, and runs.
    let builds = ["x:A=1 x:B=1! x:C=8 y:B=9 y:D=2!", "x:A=1 x:B=1 x:C=8 y:B=9 y:D=2"];
    assert_eq!(
        last_order(&builds[..1], "--policy optimal --strategy wts --budget 30%"),
        "B A (C) D (B)"
    );
    assert!(last_order(&builds, "--policy recent --strategy vts --budget 30%").starts_with("B"));
    assert_eq!(last_order(&builds, "--policy recent --strategy wts"), "B A C D B");
    assert!(
        last_order(&builds, "--policy recent --strategy wts --budget 30%").ends_with("A D (B)")
    );
}

#[test]
fn under_vts_a_variant_scores_as_it_would_alone() {
    let sandbox = Sandbox::new();
    let all = table(&busy_history());
    let alone: Vec<&str> = all.lines().filter(|row| !row.contains(",x,")).collect();
    sandbox.write("all.csv", &all).write("alone.csv", alone.join("\n"));
    let among = sandbox.json("replay all.csv --strategy vts");
    let alone = sandbox.json("replay alone.csv");
    assert_eq!((&among[1]["napfd"], &among[1]["apfdc"]), (&alone[0]["napfd"], &alone[0]["apfdc"]));
}

#[test]
fn no_policy_sees_the_build_that_it_orders() {
    let sandbox = Sandbox::new();
    let plain = busy_history();
    let mut changed = plain.clone();
    let flip = |word: &str| {
        format!(
            "{}={}{}",
            word.split('=').next().unwrap(),
            40 - word.len(),
            if word.ends_with('!') { "" } else { "!" }
        )
    };
    changed[11] = plain[11].split(' ').rev().map(flip).collect::<Vec<_>>().join(" ");
    for policy in every_policy().chain(["frrmab:reward=timerank,decay=0.5"]) {
        let [before, after] = [&plain, &changed].map(|builds| {
            sandbox.write("a.csv", table(builds)).run(&format!(
                "replay a.csv --policy {policy} --budget 8s --budget 50% --runs 2 --orders o.csv"
            ));
            sandbox.columns("o.csv", "budget run build strategy variant rank test")
        });
        assert_eq!(before == after, !ORACLES.contains(&policy), "{policy}");
    }
}

#[test]
fn the_seed_alone_decides_and_not_threads_or_row_order() {
    let sandbox = Sandbox::new();
    let rows = table(&busy_history());
    let replay = |seed: &str, threads: &str| {
        let line = "replay a.csv --policy random --policy epsilon-greedy --policy frrmab --policy forest:trees=5 --policy lambdamart:trees=5,sample=3 --policy retecs:agent=tableau --budget 50% --runs 5 --json --seed {}";
        untimed(json_lines(sandbox.command(line, &[seed]).env("RAYON_NUM_THREADS", threads)))
    };
    sandbox.write("a.csv", &rows);
    let first = replay("1", "1");
    assert!(first[0]["napfd"]["sd"].as_f64().unwrap() > 0.0);
    assert_ne!(first[0]["napfd"], replay("2", "1")[0]["napfd"]);
    let mut reversed: Vec<&str> = rows.lines().collect();
    reversed[1..].reverse();
    sandbox.write("a.csv", reversed.join("\n"));
    assert_eq!(first, replay("1", "3"));
}

#[test]
fn filters_change_what_is_scored() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", history(&["A! B! C", "A! B! C", "A! B C", "B C!", "A! B C", "A B C"]));
    for (filter, builds, failing) in [
        ("all", 6, 5),
        ("first-failures", 6, 2),
        ("guilty", 4, 3),
        ("guilty:equal", 5, 4),
        ("guilty:previous-red", 2, 1),
    ] {
        let line = &sandbox.json(&format!("replay a.csv --score {filter} --runs 1"))[0];
        assert_eq!([&line["builds"], &line["failing_builds"]], [builds, failing], "{filter}");
    }
}

#[test]
fn an_unknown_duration_comes_from_the_test_s_past_or_the_median() {
    let sandbox = Sandbox::new();
    let line = &sandbox
        .write("a.csv", history(&["A=6 B=1", "A=?! B=1 C=2 D=?"]))
        .json("replay a.csv --policy optimal")[0];
    // A takes its earlier 6 s, and D the median of 6, 1 and 2.
    assert_eq!((mean(line, "ntr"), &line["estimated_durations"]), (5.0 / 11.0, &json!(2)));

    sandbox.write("untimed.csv", history(&["A=?! B=?"])).fails(
        "replay untimed.csv --budget 50%",
        1,
        &["no durations"],
    );
    assert_eq!(sandbox.json("replay untimed.csv --budget 1tests")[0]["apfdc"], Value::Null);
}

#[test]
fn wrong_usage_and_bad_data_leave_no_orders() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", history(&["A"]));
    for (option, phrase) in [
        ("--policy ucb2", "choose from"),
        ("--policy frrmab:windw=3", "it takes reward, c, window, decay"),
        ("--policy frrmab:window=0", "window must be from 1"),
        ("--policy ucb:c=nan", "c must be"),
        ("--policy greedy:reward=best", "rnfail or timerank"),
        ("--policy recent:c=1", "takes no options"),
        ("--budget 50", "200tests"),
        ("--runs 0", "--runs"),
    ] {
        sandbox.fails(&format!("replay a.csv --orders o.csv {option}"), 2, &[phrase]);
    }
    sandbox.fails("replay a.csv --orders a.csv", 2, &["being read"]);
    sandbox.fails("replay a.csv absent.csv --orders o.csv", 1, &["absent.csv"]);
    assert_eq!(sandbox.tree("").into_keys().collect::<Vec<_>>(), ["a.csv"]);
}

#[test]
fn the_builds_before_score_from_are_learned_from_and_not_scored() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", history(&["A B C!", "A! B C", "A! B C", "A B C"]));
    let line = &sandbox.json("replay a.csv --policy recent --score-from 3")[0];
    assert_holds(line, &json!({"score_from": "3", "builds": 2, "failing_builds": 1}));
    assert_eq!(line["rftc"], json!({"mean": 1.0, "sd": 0.0}));
    sandbox.fails("replay a.csv --score-from 9", 1, &["no build \"9\""]);
}

#[test]
fn the_time_to_rank_and_the_time_to_learn_make_up_the_whole() {
    let sandbox = Sandbox::new();
    let lines = sandbox.write("a.csv", table(&busy_history())).json("replay a.csv --runs 2");
    let time = &lines[0]["prioritize_seconds"];
    let parts = mean(time, "rank") + mean(time, "learn");
    assert!((parts - mean(&lines[0], "prioritize_seconds")).abs() < 1e-12, "{time}");
}
