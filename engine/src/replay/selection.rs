//! MOTSD's selections over a history, beside random ones on the same builds.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Error, Plan};
use crate::coverage::Objectives;
use crate::history::{History, VariantId};
use crate::learn::Generator;
use crate::prioritize::{
    Cycle, Fallback, PathFilter, Seed, Selector, Strategy, Timeline, play_selector,
};
use crate::progress::Progress;
use crate::score::{BuildScore, Filter, Fraction, Metric, Sums, Tally};
use crate::stats::Summary;

/// A line of `replay --select --json`: one way to select on one variant, as mean and deviation over
/// runs. Only the builds for which MOTSD has an answer count.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SelectionScores {
    pub dataset: String,
    /// `motsd`, `random-fixed` or `random-fresh`.
    pub selection: &'static str,
    /// MOTSD's, or those of the one whose mean size a random selection has. Null for a given size.
    pub objectives: Option<String>,
    pub score: Filter,
    /// Null for a history of one variant, as is `variant`.
    pub strategy: Option<Strategy>,
    pub variant: Option<String>,
    pub runs: u64,
    pub seed: u64,
    pub builds: usize,
    /// Of those, the ones with a failure that is scored.
    pub failing_builds: usize,
    /// The other builds, by the reason why every test would have run.
    pub fallbacks: BTreeMap<Fallback, usize>,
    /// The builds that are left out since they ran only some tests, which hides what a selection misses.
    pub subset_builds: usize,
    /// The share of a build's failing tests that is selected.
    pub recall: Option<Summary>,
    /// The same, pooled over builds.
    pub micro_recall: Option<Summary>,
    /// The share of failing builds in which one is.
    pub any_found: Option<Summary>,
    /// The tests that a build runs.
    pub size: Option<Summary>,
    /// Their share of its tests.
    pub share: Option<Summary>,
    /// The seconds that they took. Null if the history has no durations, as is the next.
    pub feedback_seconds: Option<Summary>,
    /// Those that all its tests took.
    pub full_seconds: Option<Summary>,
}

/// The selections to compare.
pub struct Selections {
    pub objectives: Vec<Objectives>,
    /// Shares of the tests, for random selections besides those of MOTSD's size.
    pub shares: Vec<f64>,
    pub ignores: PathFilter,
}

/// One variant's selections in one run.
#[derive(Default)]
struct Run<'a> {
    /// For each test of each job that has an answer, whether it is selected.
    picks: Vec<(&'a Cycle<'a>, Vec<bool>)>,
    fallbacks: BTreeMap<Fallback, usize>,
    subsets: usize,
}

#[derive(Clone, Copy)]
enum Way {
    Motsd,
    /// With no share, that which MOTSD selects on average.
    Random {
        share: Option<f64>,
        is_fresh: bool,
    },
}

/// What a run comes to for one variant.
struct Outcome {
    builds: usize,
    failing_builds: usize,
    fallbacks: BTreeMap<Fallback, usize>,
    subsets: usize,
    /// For each way.
    measures: Vec<Measures>,
}

#[derive(Clone, Copy)]
struct Measures {
    found: Sums,
    size: Fraction,
    share: Fraction,
    feedback_seconds: Fraction,
    full_seconds: Fraction,
}

pub fn replay_selections(
    dataset: &str,
    history: &History,
    plan: &Plan,
    Selections { objectives: all, shares, ignores }: &Selections,
    progress: &dyn Progress,
) -> Result<Vec<SelectionScores>, Error> {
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
        let ways = &Way::all(if count == all.len() { shares } else { &[] });
        let selector = Selector {
            objectives: objectives.clone(),
            keeps_front: false,
            ignores: ignores.clone(),
        };
        let play = |run: u64| {
            let seed = Seed { seed: plan.seed, run };
            let each = play(timeline, strategy, &selector, seed).into_iter();
            progress.step();
            each.map(|played| played.outcome(ways, seed, history)).collect::<Vec<_>>()
        };
        let runs: Vec<Vec<Outcome>> = (0..plan.runs).into_par_iter().map(play).collect();
        for variant in history.variants() {
            let Outcome { builds, failing_builds, fallbacks, subsets, .. } =
                &runs[0][variant.index()];
            lines.extend(ways.iter().enumerate().map(|(row, way)| {
                let summary = |value: fn(&Measures) -> Option<f64>| {
                    Summary::of(
                        runs.iter().filter_map(|run| value(&run[variant.index()].measures[row])),
                    )
                };
                let is_own = !matches!(way, Way::Random { share: Some(_), .. });
                SelectionScores {
                    dataset: dataset.to_owned(),
                    selection: way.name(),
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
                    feedback_seconds: summary(|own| own.feedback_seconds.ratio())
                        .filter(|_| is_timed),
                    full_seconds: summary(|own| own.full_seconds.ratio()).filter(|_| is_timed),
                }
            }));
        }
    }
    Ok(lines)
}

impl Way {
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

/// A run for each variant.
fn play<'a>(
    timeline: &'a Timeline<'_>,
    strategy: Strategy,
    selector: &Selector,
    seed: Seed,
) -> Vec<Run<'a>> {
    let mut runs: Vec<_> = timeline.history().variants().map(|_| Run::default()).collect();
    let mut upcoming: Vec<_> =
        timeline.history().variants().map(|variant| timeline.cycles(variant).iter()).collect();
    for scope in strategy.scopes(timeline.history()) {
        play_selector(timeline, scope, selector, seed, |variant: VariantId, selection| {
            let Run { picks, fallbacks, subsets } = &mut runs[variant.index()];
            let cycle = upcoming[variant.index()].next().expect("each job is shown once, in order");
            match selection {
                _ if cycle.is_subset() => *subsets += 1,
                Ok(selection) => {
                    picks.push((cycle, selection.picks.iter().map(Option::is_some).collect()))
                }
                Err((fallback, _)) => *fallbacks.entry(*fallback).or_default() += 1,
            }
        });
    }
    runs
}

impl<'a> Run<'a> {
    fn outcome(self, ways: &[Way], seed: Seed, history: &History) -> Outcome {
        let own = self.measure();
        let measure = |way: &Way| match *way {
            Way::Motsd => own,
            Way::Random { share, is_fresh } => {
                let share = share.or(own.share.ratio()).unwrap_or(0.0);
                self.at_random(share, is_fresh, seed, history).measure()
            }
        };
        Outcome {
            builds: self.picks.len(),
            failing_builds: self
                .picks
                .iter()
                .filter(|(cycle, _)| cycle.has_scored_faults())
                .count(),
            measures: ways.iter().map(measure).collect(),
            fallbacks: self.fallbacks,
            subsets: self.subsets,
        }
    }

    /// For the same jobs, the share of the tests that drew the least. A fixed selection draws once.
    fn at_random(
        &self,
        share: f64,
        is_fresh: bool,
        Seed { seed, run }: Seed,
        history: &History,
    ) -> Self {
        let mut generator = Generator::seed_from_u64(seed);
        generator.set_stream(run);
        let mut draws: Vec<_> = history.tests().iter().map(|_| generator.random::<u64>()).collect();
        let pick = |&(cycle, _): &(&'a Cycle<'a>, _)| {
            let Cycle { tests, .. } = cycle;
            if is_fresh {
                tests.iter().for_each(|test| draws[test.index()] = generator.random());
            }
            let mut places: Vec<_> = (0..tests.len()).collect();
            let mut picks = vec![false; tests.len()];
            places.sort_unstable_by_key(|&place| draws[tests[place].index()]);
            let count = (share * tests.len() as f64).round().max(1.0) as usize;
            places.into_iter().take(count).for_each(|place| picks[place] = true);
            (cycle, picks)
        };
        Self { picks: self.picks.iter().map(pick).collect(), ..Self::default() }
    }

    /// The filter narrows which failures count, and not what the selections cost.
    fn measure(&self) -> Measures {
        let mut tally = Tally::default();
        let [mut size, mut share, mut feedback_seconds, mut full_seconds] =
            [Fraction::default(); 4];
        let term = |part: f64| Fraction::term(Some(part));
        for (cycle, picks) in &self.picks {
            let executions = cycle.answers().zip(picks).map(|(answer, &ran)| answer.execution(ran));
            tally.add(BuildScore::of(executions.clone()), Default::default());
            let picked = executions.clone().filter(|execution| execution.ran);
            size += term(picked.clone().count() as f64);
            share += term(picked.clone().count() as f64 / picks.len() as f64);
            feedback_seconds += term(picked.map(|execution| execution.seconds).sum());
            full_seconds += term(executions.map(|execution| execution.seconds).sum());
        }
        Measures { found: tally.sums(&tally), size, share, feedback_seconds, full_seconds }
    }
}
