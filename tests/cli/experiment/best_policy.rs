//! Tests which policy `experiment` calls best, which it calls significantly worse, and how much
//! sooner it says that failures show.

use serde_json::json;

use super::*;

/// Returns each policy's row in the first table of `tables.md`, without its deviations and
/// intervals.
fn marks(sandbox: &Sandbox) -> Vec<String> {
    let tables = sandbox.read("out/tables.md");
    let rows = tables
        .split("\n## ")
        .nth(1)
        .unwrap()
        .lines()
        .skip(4)
        .filter(|row| !row.contains("Kruskal"));
    let detail = regex::Regex::new(r" ±[\d.]+| \(.*?\)| ?\|").unwrap();
    rows.map(|row| detail.replace_all(row, "").trim().to_owned()).collect()
}

/// Creates a history of two tests, `Slow` (9 s) and `Quick` (1 s). Its first build passes, so that
/// policies learn the order and the durations. Each later build fails the named test.
fn after_a_pass(failing: impl IntoIterator<Item = &'static str>) -> Sandbox {
    let build = |failing: &str| {
        "Slow=9 Quick=1"
            .split(' ')
            .map(|test| {
                if !failing.is_empty() && test.starts_with(failing) {
                    format!("{test}!")
                } else {
                    test.to_owned()
                }
            })
            .collect::<Vec<_>>()
            .join(" ")
    };
    with_history(&[""].into_iter().chain(failing).map(build).collect::<Vec<_>>())
}

#[test]
fn a_lead_on_every_build_is_significant_and_the_answer_says_how_much_sooner() {
    let sandbox = after_a_pass(["Quick"; 25]);
    let done = experiment(&sandbox, "policies = ['original', 'quickest', 'recent', 'optimal']");
    assert_eq!(
        marks(&sandbox),
        ["original 0.050 L", "quickest **0.950** ★", "recent **0.950** ★ N", "optimal 0.950 †"]
    );
    let answer = &done["datasets"][0]["answer"];
    assert_holds(
        answer,
        &json!({"policy": "quickest", "metric": "apfdc", "rivals": ["recent"], "failing_builds": 25}),
    );
    assert_eq!(
        answer["sooner"],
        json!({"is_timed": true, "before": {"mean": 10.0, "median": 10.0}, "after": {"mean": 1.0, "median": 1.0}, "interval": {"low": 9.0, "high": 9.0}})
    );
    assert!(
        sandbox
            .read("out/report.html")
            .contains("<code>quickest</code> would have shown failures <em>90% sooner</em>.")
    );
}

#[test]
fn thirty_runs_that_agree_do_not_make_up_for_builds_that_disagree() {
    let sandbox = after_a_pass(["Quick", "Slow", "Slow", "Quick", "Slow", "Quick", "Quick"]);
    experiment(&sandbox, "policies = ['original', 'quickest']\nmetrics = ['napfd']");
    assert_eq!(marks(&sandbox), ["original 0.464 ≈ L", "quickest **0.536** ★"]);
    let row = &sandbox.rows("out/summary.csv")[1];
    assert_eq!(row["napfd_runs_low"], row["napfd_runs_high"]);
    assert!(
        number(row, "napfd_builds_low") < 0.4 && number(row, "napfd_builds_high") > 0.65,
        "{row:?}"
    );
    assert!(sandbox.read("out/report.html").contains("rests on 7 failing builds"));
}

#[test]
fn policies_that_differ_only_in_luck_are_not_told_apart() {
    let sandbox = with_history(&generated(30, 6, &["x"], 1));
    experiment(&sandbox, "policies = ['random', 'epsilon-greedy:epsilon=1']");
    let marks = marks(&sandbox).join("\n");
    assert_eq!([marks.matches('★').count(), marks.matches(" = ").count()], [1, 1], "{marks}");
}

#[test]
fn a_tie_goes_to_the_next_metric_and_else_names_no_policy() {
    let sandbox = after_a_pass(["Quick"; 6]);
    let answer = |settings: &str| {
        let done =
            experiment(&sandbox, &format!("policies = ['original', 'quickest']\n{settings}"));
        let dataset = &done["datasets"][0];
        json!([dataset["answer"]["policy"], dataset["answer"]["metric"], dataset["no_answer"]])
    };
    assert_eq!(answer("metrics = ['recall']"), json!(["quickest", "napfd", null]));
    assert_eq!(answer("metrics = ['f_spreading', 'ntr']"), json!(["quickest", "ntr", null]));
    assert_eq!(answer("budgets = ['1%']"), json!([null, null, "tie"]));
    assert_eq!(answer("budgets = ['1%']\nmetrics = ['rftc']"), json!([null, null, "tie"]));
}

#[test]
fn medians_and_quartiles_are_of_single_runs() {
    let sandbox = with_history(&["A=1! B=1 C=1 D=97"; 40]);
    let done = experiment(&sandbox, "policies = ['random']\nmetrics = ['rftc']");
    // The slow test comes first half the time, so no single wait is near the mean.
    let after = &done["datasets"][0]["answer"]["sooner"]["after"];
    let [mean, median] = ["mean", "median"].map(|field| after[field].as_f64().unwrap());
    assert!((45.0..55.0).contains(&mean) && [3.0, 50.5, 98.0].contains(&median), "{after}");
    assert!(
        sandbox.read("out/report.html").contains(r#"<line class="line" x1="0.0%" x2="100.0%"/>"#)
    );
}

#[test]
fn one_run_is_judged_by_the_builds_alone_and_less_is_better_for_a_rank() {
    let sandbox = after_a_pass(["Quick"; 12]);
    experiment(&sandbox, "policies = ['original', 'quickest']\nmetrics = ['rftc']\nruns = 1");
    assert_eq!(marks(&sandbox), ["original 2.0", "quickest **1.0** ★"]);
    assert!(sandbox.read("out/tables.md").contains("too few runs to test"));
}

#[test]
fn a_streak_of_one_failure_is_less_evidence_than_its_builds_apart() {
    let sandbox = after_a_pass((0..100).map(|build| ["Quick", "Slow"][build / 25 % 2]));
    experiment(&sandbox, "policies = ['original']\nruns = 1");
    let row = &sandbox.rows("out/summary.csv")[0];
    // Scores are 0.25 or 0.75, so 100 independent builds would give a width of 0.1.
    assert!(number(row, "napfd_builds_high") - number(row, "napfd_builds_low") > 0.25, "{row:?}");
}

#[test]
fn variants_that_fail_together_are_one_piece_of_evidence() {
    let interval = |variants: &[&str]| {
        let copied = |build: &String| {
            variants
                .iter()
                .map(|to| build.replace("x:", &format!("{to}:")))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let sandbox =
            with_history(&generated(30, 5, &["x"], 1).iter().map(copied).collect::<Vec<_>>());
        let done = experiment(&sandbox, "policies = ['quickest']\nruns = 1\nstrategies = ['vts']");
        ["low", "high"].map(|end| {
            format!(
                "{:.9}",
                done["datasets"][0]["answer"]["sooner"]["interval"][end].as_f64().unwrap()
            )
        })
    };
    assert_eq!(interval(&["x"]), interval(&["x", "y", "z"]));
}

#[test]
fn the_saving_is_measured_with_no_budget_whatever_the_plan_has() {
    let sandbox = after_a_pass(["Quick"; 6]);
    let done = experiment(&sandbox, "policies = ['quickest']\nbudgets = ['10%']\nruns = 2");
    let sooner = &done["datasets"][0]["answer"]["sooner"];
    assert_eq!([&sooner["before"]["mean"], &sooner["after"]["mean"]], [10.0, 1.0]);
    assert_eq!(sandbox.columns("out/summary.csv", "policy budget"), ["quickest 10%"]);
}

#[test]
fn policies_are_ranked_across_histories_that_have_failures() {
    let sandbox = Sandbox::new();
    for builds in 1..=7 {
        let failing = if builds == 7 { "A=9 B=5 C=1" } else { "A=9 B=5 C=1!" };
        sandbox.write(
            &format!("{builds}.csv"),
            history(&[&["A=9 B=5 C=1"], &vec![failing; builds][..]].concat()),
        );
    }
    let datasets: Vec<_> = (1..=7).map(|name| format!("{name}.csv")).collect();
    sandbox.write("plan.toml", format!("datasets = {datasets:?}\npolicies = ['original', 'quickest', 'recent']\nmetrics = ['napfd_all_builds', 'apfdc']\nruns = 1"));
    let (printed, _) = sandbox.run("experiment plan.toml --out out");
    assert!(
        printed.contains("Across 6 histories, quickest has the best mean rank by APFDc: 1.5."),
        "{printed}"
    );
    assert!(printed.contains("On 7, no policy is best: no failure was scored."), "{printed}");
    let rows = sandbox.columns("out/statistics.csv", "dataset metric test policy statistic");
    let across: Vec<_> =
        rows.iter().filter_map(|row| row.strip_prefix(" napfd_all_builds ")).collect();
    assert_eq!(across[..2], ["friedman  12", "mean-rank original 3"]);
    assert!(
        sandbox
            .read("out/report.html")
            .contains("These histories cannot tell it from <code>recent</code>.")
    );
}

#[test]
fn losing_on_each_of_a_few_histories_is_not_significant() {
    let last_mark = |histories: usize| {
        let sandbox = Sandbox::new();
        let names: Vec<_> = (1..=histories).map(|builds| format!("{builds}.csv")).collect();
        for (name, builds) in names.iter().zip(1..) {
            sandbox.write(name, history(&[vec!["A=9 B=1"], vec!["A=9 B=1!"; builds]].concat()));
        }
        let plan = format!("datasets = {names:?}\npolicies = ['quickest', 'original']\nruns = 1");
        sandbox.write("plan.toml", plan).run("experiment plan.toml --out out");
        assert!(!sandbox.read("out/statistics.csv").contains("inf"));
        sandbox.read("out/tables.md").lines().rev().nth(1).unwrap().to_owned()
    };
    assert_eq!([last_mark(5), last_mark(6)], ["| original | 2.00 = |", "| original | 2.00 |"]);
}

#[test]
fn a_strategy_is_named_only_in_the_variant_where_it_is_better() {
    // Each variant has its own failing test. In one shared order, the quicker of them comes first.
    let builds = [vec!["x:A=1 x:B=9 y:A=1 y:B=9"], vec!["x:A=1! x:B=9 y:A=1 y:B=9!"; 30]].concat();
    let sandbox = with_history(&builds);
    experiment(&sandbox, "policies = ['recent']\nmetrics = ['rftc']");
    let page = sandbox.read("out/report.html");
    assert!(
        page.contains("<span>1.0 &#x2f; 1.0 =</span>")
            && page.contains("<span>1.0 &#x2f; 2.0 VTS</span>")
    );
}
