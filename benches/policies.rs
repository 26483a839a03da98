//! Every policy on some histories, with no budget, as one Markdown table.
//!
//!     cargo bench --bench policies -- DATASET...

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use failfirst::history::History;
use failfirst::prioritize::{CoverageUse, Policy, Strategy, catalogue};
use failfirst::replay::{Plan, Scores, replay};
use failfirst::score::{Allowance, Filter};

const RUNS: u64 = 10;
const BASELINE: &str = "frrmab";

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let paths = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with("--")));
    if paths.is_empty() {
        return Err("name some datasets: cargo bench --bench policies -- DATASET...".into());
    }
    let paths = paths.iter().map(Path::new);
    let histories: Vec<History> =
        paths.clone().map(failfirst::dataset::read).collect::<Result<_, _>>()?;
    let names =
        Vec::from_iter(paths.map(|path| path.file_stem().unwrap_or_default().to_string_lossy()));
    println!("| NAPFD | {} | Mean | Mean APFDc | Time |", names.join(" | "));
    println!("|{}", "---|".repeat(names.len() + 4));

    let (_, baseline) = row(BASELINE, &histories)?;
    // A dataset holds no coverage to order by.
    let goes_by_history = |policy: &String| {
        policy.parse::<Policy>().is_ok_and(|policy| policy.coverage_use() != CoverageUse::Basis)
    };
    for policy in catalogue().flat_map(|(name, _)| settings(name)).filter(goes_by_history) {
        let (scores, seconds) = row(&policy, &histories)?;
        let times = if policy == BASELINE { 1.0 } else { seconds / baseline };
        println!("| `{policy}` | {scores} | {times:.*}× |", usize::from(times < 9.95));
    }
    Ok(())
}

/// The forms of a policy that the studies tell apart.
fn settings(name: &str) -> Vec<String> {
    let options: &[&str] = match name {
        "auto" => &["", ":objective=count"],
        "frrmab" => &["", ":reward=timerank"],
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

/// A policy's scores, and the seconds that they took. A history's score is the mean of its variants'.
fn row(policy: &str, histories: &[History]) -> Outcome<(String, f64)> {
    let plan = Plan {
        policies: vec![policy.parse()?],
        allowances: vec![Allowance::default()],
        strategy: Some(Strategy::Wts),
        filter: Filter::All,
        score_from: None,
        runs: RUNS,
        seed: 1,
    };
    let clock = Instant::now();
    let scores = histories.iter().map(|history| replay("", history, &plan, None, &()));
    let scores: Vec<Vec<Scores>> = scores.collect::<Result<_, _>>()?;
    let seconds = clock.elapsed().as_secs_f64();

    let each = |metric: fn(&Scores) -> Option<f64>| {
        Vec::from_iter(
            scores.iter().map(|lines| mean(&Vec::from_iter(lines.iter().filter_map(metric)))),
        )
    };
    let napfd = each(|line| Some(line.metrics.napfd?.mean));
    let means = [mean(&napfd), mean(&each(|line| Some(line.metrics.apfdc?.mean)))];
    let cells = Vec::from_iter(napfd.iter().chain(&means).map(|score| format!("{score:.3}")));
    Ok((cells.join(" | "), seconds))
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
