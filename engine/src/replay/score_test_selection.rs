//! Replays multi-objective test selection (MOTSD) over a history, and compares it with random
//! selections on the same builds.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::Serialize;

use super::{Error, Plan};
use crate::coverage::Objectives;
use crate::history::History;
use crate::learn::Generator;
use crate::prioritize::{
    Agent, Cycle, Fallback, PathFilter, Policy, Seed, Selector, Settings, Strategy, Timeline,
    simulate,
};
use crate::progress::Progress;
use crate::score::{BuildScore, Filter, Fraction, Metric, MetricSums, RunScores, TestBudget};
use crate::stats::Summary;

/// One test selection method's scores on one variant, as mean and standard deviation over repeated
/// replays. Only the builds for which multi-objective selection (MOTSD) picks a subset count.
/// `replay --select --json` prints one on each line.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct SelectionScores {
    /// The name of the CI history that was replayed.
    pub dataset: String,
    /// The selection method: `motsd` (multi-objective selection by coverage), `random-fixed` (one
    /// random draw for all builds) or `random-fresh` (a new draw for each build).
    pub selection: &'static str,
    /// The objectives of the `motsd` selection, such as `coverage,duration`. A random selection has
    /// those of the `motsd` selection whose mean size it copies, or null if its size was given.
    pub objectives: Option<String>,
    /// Which failures were scored.
    pub score: Filter,
    /// Whether each variant's past failures and durations were tracked separately (`vts`) or
    /// together (`wts`). Null for a history of one variant.
    pub strategy: Option<Strategy>,
    /// The name of the variant (CI configuration) that was scored. Null for a history of one
    /// variant.
    pub variant: Option<String>,
    /// The number of times that the history was replayed, each time with other random numbers.
    pub runs: u64,
    /// The seed of the random numbers.
    pub seed: u64,
    /// The number of builds for which a subset of the tests was selected.
    pub builds: usize,
    /// The number of builds for which a subset was selected, and which have a failure that counts
    /// toward the scores.
    pub failing_builds: usize,
    /// The number of builds with no selection, by the reason why every test would have run.
    pub fallbacks: BTreeMap<Fallback, usize>,
    /// The number of builds that are left out because they ran only some tests, which hides what a
    /// selection misses.
    pub subset_builds: usize,
    /// The share of a build's failing tests that is selected.
    pub recall: Option<Summary>,
    /// The share of all builds' failing tests that is selected.
    pub micro_recall: Option<Summary>,
    /// The share of failing builds in which a failing test is selected.
    pub any_found: Option<Summary>,
    /// The number of tests selected in a build.
    pub size: Option<Summary>,
    /// The share of a build's tests that is selected.
    pub share: Option<Summary>,
    /// The duration of a build's selected tests. Null if the history has no durations.
    pub feedback_seconds: Option<Summary>,
    /// The duration of all of a build's tests. Null if the history has no durations.
    pub full_seconds: Option<Summary>,
}

/// The test selection methods to compare in a replay.
pub struct Selections {
    /// The lists of objectives to replay multi-objective selection with, each giving its own
    /// scores.
    pub objectives: Vec<Objectives>,
    /// The sizes of further random selections, as shares of the tests.
    pub shares: Vec<f64>,
    /// Matches the changed files that do not make every test run, even if coverage does not show
    /// which tests use them.
    pub ignores: PathFilter,
}

/// The tests selected for each of one variant's jobs, in one repetition of a replay.
#[derive(Default)]
struct Run<'a> {
    /// Each job that has a selection, and whether each of its tests is selected.
    picks: Vec<(&'a Cycle<'a>, Vec<bool>)>,
    fallbacks: BTreeMap<Fallback, usize>,
    subsets: usize,
}

#[derive(Clone, Copy)]
enum Method {
    Motsd,
    /// A random selection of `share` of the tests or, with `None`, of the mean share that
    /// multi-objective selection picked.
    Random {
        share: Option<f64>,
        is_fresh: bool,
    },
}

/// The totals of how test selection did on one variant, in one repetition of a replay.
struct Outcome {
    builds: usize,
    failing_builds: usize,
    fallbacks: BTreeMap<Fallback, usize>,
    subsets: usize,
    /// For each selection method, the totals of the failures that it found and of the tests and
    /// time that it used.
    measures: Vec<Measures>,
}

#[derive(Clone, Copy)]
struct Measures {
    found: MetricSums,
    size: Fraction,
    share: Fraction,
    feedback_seconds: Fraction,
    full_seconds: Fraction,
}

/// Replays multi-objective test selection (MOTSD) over a history with each list of objectives, and
/// random selections to compare it with. Returns each method's scores on each variant.
pub fn replay_selections(
    dataset: &str,
    history: &History,
    plan: &Plan,
    Selections { objectives: all, shares, ignores }: &Selections,
    progress: &dyn Progress,
) -> Result<Vec<SelectionScores>, Error> {
    plan.check_runs()?;
    if history.builds_with_coverage() == 0 {
        return Err(Error::NoCoverage { dataset: dataset.to_owned(), user: "--select".to_owned() });
    }
    // As `select` does by default.
    let strategy = plan.strategy.unwrap_or(Strategy::Wts);
    let timeline = &Timeline::new(history, plan.filter);
    let has_variants = history.variants().len() > 1;
    let is_timed = history.has_durations();
    progress.begin("Selecting", all.len() * plan.runs as usize);
    let mut lines = Vec::new();
    for (objectives, count) in all.iter().zip(1..) {
        // Those of a given size are the same whatever the objectives, and come last.
        let methods = &Method::all(if count == all.len() { shares } else { &[] });
        let ignores = ignores.clone();
        let selector = Selector { objectives: objectives.clone(), keeps_front: false, ignores };
        let one_run = |run: u64| {
            let seed = Seed { seed: plan.seed, run };
            let each = select_all(timeline, strategy, &selector, seed).into_iter();
            progress.step();
            each.map(|variant| variant.outcome(methods, seed, history)).collect::<Vec<_>>()
        };
        let runs: Vec<Vec<Outcome>> = (0..plan.runs).into_par_iter().map(one_run).collect();
        for variant in history.variants() {
            let outcomes: Vec<_> = runs.iter().map(|run| &run[variant.index()]).collect();
            let Outcome { builds, failing_builds, fallbacks, subsets, .. } = outcomes[0];
            for (row, method) in methods.iter().enumerate() {
                let summary = |value: fn(&Measures) -> Option<f64>| {
                    Summary::of(outcomes.iter().filter_map(|run| value(&run.measures[row])))
                };
                let if_timed = |value| summary(value).filter(|_| is_timed);
                let is_own = !matches!(method, Method::Random { share: Some(_), .. });
                lines.push(SelectionScores {
                    dataset: dataset.to_owned(),
                    selection: method.name(),
                    objectives: is_own.then(|| objectives.to_string()),
                    score: plan.filter,
                    strategy: has_variants.then_some(strategy),
                    variant: has_variants.then(|| history.variant_name(variant).to_owned()),
                    runs: plan.runs,
                    seed: plan.seed,
                    builds: *builds,
                    failing_builds: *failing_builds,
                    fallbacks: fallbacks.clone(),
                    subset_builds: *subsets,
                    recall: summary(|own| own.found.value(Metric::Recall)),
                    micro_recall: summary(|own| own.found.value(Metric::MicroRecall)),
                    any_found: summary(|own| own.found.value(Metric::AnyFound)),
                    size: summary(|own| own.size.ratio()),
                    share: summary(|own| own.share.ratio()),
                    feedback_seconds: if_timed(|own| own.feedback_seconds.ratio()),
                    full_seconds: if_timed(|own| own.full_seconds.ratio()),
                });
            }
        }
    }
    Ok(lines)
}

impl Method {
    fn all(shares: &[f64]) -> Vec<Self> {
        let shares = [None].into_iter().chain(shares.iter().copied().map(Some));
        let random =
            shares.flat_map(|share| [false, true].map(|is_fresh| Self::Random { share, is_fresh }));
        [Self::Motsd].into_iter().chain(random).collect()
    }

    fn name(self) -> &'static str {
        match self {
            Self::Motsd => "motsd",
            Self::Random { is_fresh: false, .. } => "random-fixed",
            Self::Random { is_fresh: true, .. } => "random-fresh",
        }
    }
}

/// Runs the selector on every job. Returns each variant's selections.
fn select_all<'a>(
    timeline: &'a Timeline<'_>,
    strategy: Strategy,
    selector: &Selector,
    seed: Seed,
) -> Vec<Run<'a>> {
    let history = timeline.history();
    let mut runs: Vec<_> = history.variants().map(|_| Run::default()).collect();
    let mut upcoming: Vec<_> = history.variants().map(|id| timeline.cycles(id).iter()).collect();
    let everything = TestBudget::default();
    let settings = Settings { selector: Some(selector), ..timeline.settings(&everything, true) };
    for scope in strategy.scopes(history) {
        // The agent tracks the durations and failures that a selector uses, so any policy will do.
        let agent = &mut Agent::new(&Policy::original(), seed);
        simulate(timeline, scope, agent, settings, &mut |job| {
            let Run { picks, fallbacks, subsets } = &mut runs[job.variant.index()];
            let cycle = upcoming[job.variant.index()].next().expect("jobs come once, in order");
            match job.selection.expect("the settings have a selector") {
                _ if cycle.is_subset() => *subsets += 1,
                Ok(selection) => {
                    picks.push((cycle, selection.reasons.iter().map(Option::is_some).collect()))
                }
                Err((fallback, _)) => *fallbacks.entry(*fallback).or_default() += 1,
            }
        });
    }
    runs
}

impl<'a> Run<'a> {
    fn outcome(self, methods: &[Method], seed: Seed, history: &History) -> Outcome {
        let own = self.measure();
        let measure = |method: &Method| match *method {
            Method::Motsd => own,
            Method::Random { share, is_fresh } => {
                let share = share.or(own.share.ratio()).unwrap_or(0.0);
                self.at_random(share, is_fresh, seed, history).measure()
            }
        };
        let failing = self.picks.iter().filter(|(cycle, _)| cycle.has_scored_faults());
        Outcome {
            builds: self.picks.len(),
            failing_builds: failing.count(),
            measures: methods.iter().map(measure).collect(),
            fallbacks: self.fallbacks,
            subsets: self.subsets,
        }
    }

    /// Selects a random `share` of the tests in each job that has a selection here. If `is_fresh`,
    /// each job draws anew. Otherwise each test has one random rank for all jobs.
    fn at_random(&self, share: f64, is_fresh: bool, seed: Seed, history: &History) -> Self {
        let mut generator = Generator::seed_from_u64(seed.seed);
        generator.set_stream(seed.run);
        let mut draws: Vec<_> = history.tests().iter().map(|_| generator.random::<u64>()).collect();
        let pick = |&(cycle, _): &(&'a Cycle<'a>, _)| {
            let Cycle { tests, .. } = cycle;
            if is_fresh {
                tests.iter().for_each(|test| draws[test.index()] = generator.random());
            }
            let mut indexes: Vec<_> = (0..tests.len()).collect();
            let mut picks = vec![false; tests.len()];
            indexes.sort_unstable_by_key(|&index| draws[tests[index].index()]);
            let count = (share * tests.len() as f64).round().max(1.0) as usize;
            indexes.into_iter().take(count).for_each(|index| picks[index] = true);
            (cycle, picks)
        };
        Self { picks: self.picks.iter().map(pick).collect(), ..Self::default() }
    }

    /// Totals the failures that the selected tests found, and the number and duration of those
    /// tests. The filter on which failures are scored narrows only what was found, and not the
    /// cost.
    fn measure(&self) -> Measures {
        let mut scores = RunScores::default();
        let [mut size, mut share, mut feedback_seconds, mut full_seconds] =
            [Fraction::default(); 4];
        let term = |part: f64| Fraction::term(Some(part));
        for (cycle, picks) in &self.picks {
            let executions = cycle.results().zip(picks).map(|(actual, &ran)| actual.execution(ran));
            scores.add(BuildScore::of(executions.clone()), Default::default());
            let picked = executions.clone().filter(|execution| execution.ran);
            size += term(picked.clone().count() as f64);
            share += term(picked.clone().count() as f64 / picks.len() as f64);
            feedback_seconds += term(picked.map(|execution| execution.seconds).sum());
            full_seconds += term(executions.map(|execution| execution.seconds).sum());
        }
        Measures { found: scores.sums(&scores), size, share, feedback_seconds, full_seconds }
    }
}
