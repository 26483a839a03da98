//! Tunes the constants of the `auto` policy by leave-one-out cross-validation over several
//! histories.
//!
//! `cargo bench --bench tune_auto_policy -- [DATASET...]` prints each history's scores with the
//! constants chosen on the others, and then the constants chosen on all of them.

mod support;

use std::error::Error;
use std::sync::{Arc, Mutex};

use failfirst_engine::history::History;
use failfirst_engine::prioritize::auto::{Auto, Constants, FEATURES, Objective};
use failfirst_engine::prioritize::{Candidates, Outcomes, Policy, Prioritizer};
use failfirst_engine::replay::{Plan, replay};
use failfirst_engine::score::{Filter, Metrics, TestBudget};
use failfirst_engine::stats::Summary;
use rayon::prelude::*;
use support::mean;

/// One tuning goal: a metric to maximize under some test budgets, and the constants of the `auto`
/// policy that are tuned for it.
struct Trial {
    name: &'static str,
    objective: Objective,
    budgets: &'static [&'static str],
    metric: fn(&Metrics<Summary>) -> Option<Summary>,
    choices: &'static [Choice],
}

/// One constant to tune, and the values to try for it.
type Choice = (fn(&mut Constants) -> &mut f64, &'static [f64]);

const TRIALS: [Trial; 3] = [
    Trial {
        name: "APFDc",
        objective: Objective::Time,
        budgets: &["100%"],
        metric: |metrics| metrics.apfdc,
        choices: &[
            (|constants| &mut constants.variance, &[0.3, 0.1, 1.0]),
            (|constants| &mut constants.overhead, &[0.1, 0.03, 0.3]),
        ],
    },
    Trial {
        name: "NAPFD of all builds, count, 50%",
        objective: Objective::Count,
        budgets: &["50%"],
        metric: |metrics| metrics.napfd_all_builds,
        choices: &[
            (|constants| &mut constants.count_exponent, &[0.5, 0.1, 0.2, 0.35]),
            (|constants| &mut constants.impatience, &[1.0, 0.5, 0.75]),
        ],
    },
    Trial {
        name: "APFDc, 10% and 50%",
        objective: Objective::Time,
        budgets: &["10%", "50%"],
        metric: |metrics| metrics.apfdc,
        choices: &[(|constants| &mut constants.time_exponent, &[1.0, 0.25, 0.5, 0.75])],
    },
];

fn main() -> Result<(), Box<dyn Error>> {
    let paths = support::datasets();
    if paths.len() < 2 {
        return Err(
            "name two or more datasets: cargo bench --bench tune_auto_policy -- DATASET...".into(),
        );
    }
    let histories: Vec<History> =
        paths.iter().map(|path| failfirst::read_dataset(path)).collect::<Result<_, _>>()?;
    let taught: Vec<_> =
        histories.iter().map(|history| (history, weights_taught_by(history))).collect();

    println!("Held out: {}", TRIALS.map(|trial| trial.name).join("; "));
    for (index, path) in paths.iter().enumerate() {
        let constants = choose(&[&taught[..index], &taught[index + 1..]].concat());
        let scores =
            TRIALS.map(|trial| format!("{:.4}", trial.score(&histories[index], constants)));
        println!("  {}  {}", scores.join("  "), path.display());
    }
    println!("All together choose {:.2?}", choose(&taught));
    Ok(())
}

/// Returns the `auto` policy's constants before tuning: prior weights that mostly just assume that
/// failures are rare, and the first candidate value of each constant to be tuned.
fn untuned() -> Constants {
    let mut constants = Constants::default();
    for (weight, name) in constants.prior.iter_mut().zip(FEATURES) {
        match name.split(':').next() {
            Some("bias") => *weight = -3.0,
            Some("variants" | "branch" | "change") => {}
            _ => *weight = 0.0,
        }
    }
    for (field, values) in TRIALS.iter().flat_map(|trial| trial.choices) {
        *field(&mut constants) = values[0];
    }
    constants
}

/// Tunes the constants on these histories, each given with the weights that `auto` learned from it.
/// The prior is the mean of those weights. Each other constant in turn then takes its best value,
/// in two rounds.
fn choose(taught: &[(&History, Vec<f64>)]) -> Constants {
    let prior = std::array::from_fn(|at| mean(taught.iter().map(|(_, weights)| weights[at])));
    let mut best = Constants { prior, ..untuned() };
    for trial in TRIALS.iter().chain(&TRIALS) {
        for (field, values) in trial.choices {
            let tried = values.iter().map(|&value| {
                let mut constants = best;
                *field(&mut constants) = value;
                let scores = taught.par_iter().map(|(history, _)| trial.score(history, constants));
                (constants, mean(scores.collect::<Vec<_>>()))
            });
            best =
                tried.max_by(|one, other| one.1.total_cmp(&other.1)).map_or(best, |(best, _)| best);
        }
    }
    best
}

impl Trial {
    fn score(&self, history: &History, constants: Constants) -> f64 {
        self.replay(history, Policy::custom("auto", Auto::new(self.objective, constants)), 3)
    }

    /// Replays a history with a policy, and returns the mean of this trial's metric.
    fn replay(&self, history: &History, policy: Policy, runs: u64) -> f64 {
        let allowance = |budget: &&str| TestBudget {
            budget: budget.parse().expect("a valid budget"),
            overflow: None,
        };
        let plan = Plan {
            policies: vec![policy],
            budgets: self.budgets.iter().map(allowance).collect(),
            strategy: None,
            filter: Filter::All,
            score_from: None,
            runs,
            seed: 1,
        };
        let scores = replay("", history, &plan, &()).expect("a history with durations");
        mean(scores.iter().filter_map(|line| Some((self.metric)(&line.metrics)?.mean)))
    }
}

/// Returns the weights that an untuned `auto` has learned by the end of a history.
fn weights_taught_by(history: &History) -> Vec<f64> {
    let watched = Watched(Auto::new(Objective::Time, untuned()), Arc::default());
    TRIALS[0].replay(history, Policy::custom("auto", watched.clone()), 1);
    watched.1.lock().expect("nothing panicked").clone()
}

/// A wrapper for `auto` that keeps a copy of its latest weights where the caller can read them.
#[derive(Clone)]
struct Watched(Auto, Arc<Mutex<Vec<f64>>>);

impl Prioritizer for Watched {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        self.0.rank(candidates)
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        self.0.observe(outcomes);
        *self.1.lock().expect("nothing panicked") = self.0.weights().to_vec();
    }
}
