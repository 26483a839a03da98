//! Times a replay of `frrmab` with no budget, against sorting each build's scores once, which is
//! the least that any policy must do.

use std::hint::black_box;

use failfirst::read_dataset;
use failfirst_engine::history::Job;
use failfirst_engine::prioritize::Strategy;
use failfirst_engine::replay::{Plan, replay};
use failfirst_engine::score::{Filter, TestBudget};

use crate::support::Outcome;
use crate::{Inputs, TRIES, least, show, stem, timed};

/// The number of times that `replay` repeats a history by default, with different random draws.
/// These runs share the work of preparing the history and of scoring its optimal order.
const RUNS: u64 = failfirst_engine::replay::DEFAULT_RUNS;

pub fn run(inputs: &Inputs) -> Outcome<()> {
    for path in inputs.datasets()? {
        let history = &read_dataset(&path)?;
        let plan = |runs: u64| -> Outcome<Plan> {
            Ok(Plan {
                policies: vec!["frrmab".parse()?],
                budgets: vec![TestBudget::default()],
                strategy: Some(Strategy::Vts),
                filter: Filter::All,
                score_from: None,
                runs,
                seed: 0,
            })
        };
        let play = |runs: u64| timed(|| Ok(replay("", history, &plan(runs)?, &())?));
        let sort = &mut || timed(|| Ok(history.jobs().iter().map(sort_scores).sum::<usize>()));
        let [alone, many, floor] = least(TRIES, [&mut || play(1), &mut || play(RUNS), sort])?;
        let stage = format!("`frrmab` on {}", stem(&path));
        show(&format!("{stage}, each of {RUNS} runs"), many / RUNS as f64, "Sorting", floor);
        show(&format!("{stage}, one run alone"), alone, "Sorting", floor);
    }
    Ok(())
}

fn sort_scores(job: &Job) -> usize {
    let scrambled = |test: usize| {
        (test as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15 + 2 * job.build.index() as u64)
    };
    let mut scores: Vec<_> =
        job.candidates().map(|result| (scrambled(result.test.index()), result.test)).collect();
    scores.sort_unstable();
    black_box(scores).len()
}
