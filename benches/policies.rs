//! Replays every policy that needs no coverage on some histories, with no budget, and prints their
//! scores in Markdown.
//!
//!     cargo bench --bench policies -- [DATASET...]

mod support;

use std::time::Instant;

use failfirst_engine::history::History;
use failfirst_engine::prioritize::{CoverageUse, Policy, Strategy, built_in_policies};
use failfirst_engine::replay::{Plan, Scores, replay};
use failfirst_engine::score::{Filter, TestBudget};
use support::{Outcome, mean};

const RUNS: u64 = 10;
const BASELINE: &str = "frrmab";

fn main() -> Outcome<()> {
    let paths = support::datasets();
    let histories: Vec<History> =
        paths.iter().map(|path| failfirst::read_dataset(path)).collect::<Result<_, _>>()?;
    let names: Vec<_> =
        paths.iter().map(|path| path.file_stem().unwrap_or_default().to_string_lossy()).collect();
    println!("| NAPFD | {} | Mean | Mean APFDc | Time |", names.join(" | "));
    println!("|{}", "---|".repeat(names.len() + 4));

    let (_, baseline) = row(BASELINE, &histories)?;
    // A dataset holds no coverage to order by.
    let uses_history = |policy: &String| {
        policy.parse::<Policy>().is_ok_and(|policy| policy.coverage_use() != CoverageUse::Required)
    };
    for policy in built_in_policies().flat_map(|(name, _)| settings(name)).filter(uses_history) {
        let (scores, seconds) = row(&policy, &histories)?;
        let times = if policy == BASELINE { 1.0 } else { seconds / baseline };
        println!("| `{policy}` | {scores} | {times:.*}× |", usize::from(times < 9.95));
    }
    Ok(())
}

/// Returns the `--policy` values to benchmark for a policy, such as `auto` and
/// `auto:objective=count`. Each gets a row in the printed table.
fn settings(name: &str) -> Vec<String> {
    let options: &[&str] = match name {
        "auto" => &["", ":objective=count"],
        "frrmab" => &["", ":reward=timerank"],
        "optimal" => &["", ":objective=time"],
        "retecs" => &["", ":agent=tableau"],
        "feature" => &[
            ":by=lexical_similarity",
            ":by=change_coverage",
            ":by=max_execution_time_90d",
            ":by=max_execution_time_30d",
        ],
        _ => &[""],
    };
    options.iter().map(|options| format!("{name}{options}")).collect()
}

/// Replays a policy, and returns its table cells and the seconds taken. A history's score is the
/// mean over its variants.
fn row(policy: &str, histories: &[History]) -> Outcome<(String, f64)> {
    let plan = Plan {
        policies: vec![policy.parse()?],
        budgets: vec![TestBudget::default()],
        strategy: Some(Strategy::Wts),
        filter: Filter::All,
        score_from: None,
        runs: RUNS,
        seed: 1,
    };
    let clock = Instant::now();
    let scores = histories.iter().map(|history| replay("", history, &plan, &()));
    let scores: Vec<Vec<Scores>> = scores.collect::<Result<_, _>>()?;
    let seconds = clock.elapsed().as_secs_f64();

    let each = |metric: fn(&Scores) -> Option<f64>| {
        scores.iter().map(|lines| mean(lines.iter().filter_map(metric))).collect::<Vec<_>>()
    };
    let napfd = each(|line| Some(line.metrics.napfd?.mean));
    let means = [mean(napfd.clone()), mean(each(|line| Some(line.metrics.apfdc?.mean)))];
    let cells: Vec<_> = napfd.iter().chain(&means).map(|score| format!("{score:.3}")).collect();
    Ok((cells.join(" | "), seconds))
}
