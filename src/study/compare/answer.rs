//! Which policy is best on a history, and how much sooner it would have shown failures.

use failfirst_engine::prioritize::{Policy, Strategy};
use failfirst_engine::score::{Allowance, Fraction, Metric};
use failfirst_engine::stats::{ALPHA, Interval, Summary};
use schemars::JsonSchema;
use serde::Serialize;

use super::comparison::best_of;
use super::wait::{ByFailures, Waits};
use super::{Design, Panel, Player, Slice, Standing, Subject, Wait};
use crate::common::files::FileError;

/// Under the design's first filter, with all variants together.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Answer {
    /// It has the best mean over the budgets.
    pub policy: String,
    #[serde(skip)]
    pub place: usize,
    /// Null for a history of one variant.
    pub strategy: Option<Strategy>,
    pub metric: Metric,
    /// The other policies that no budget shows to be worse than the best.
    pub rivals: Vec<String>,
    pub failing_builds: usize,
    pub failing_jobs: usize,
    pub sooner: Sooner,
    pub first_failures: FirstFailures,
}

/// The wait until a failing job shows a failure, with all its tests run one after another in an order
/// that its runner could follow: files and classes whole, and modules in their order. There is no
/// budget, since one that is a share knows durations that no real job does.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Sooner {
    /// Whether waits are in seconds. Otherwise they are in tests.
    pub is_timed: bool,
    /// In the order that the tests last ran.
    pub before: Wait,
    pub after: Wait,
    /// Of the fall in the mean, over builds. Null if too few failed.
    pub interval: Option<Interval>,
}

/// The wait for failures that are neither repeats nor known flakes, whatever the filter.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct FirstFailures {
    /// The builds that have such a failure.
    pub failing_builds: usize,
    /// The jobs that have such a failure.
    pub failing_jobs: usize,
    /// Null if there is none.
    pub sooner: Option<Sooner>,
}

/// Why no policy is best.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NoAnswer {
    NoFailure,
    OnlyOracles,
    /// No metric tells the policies apart, as when nothing fits the budget.
    Tie,
}

/// A history's answer or the reason that it has none, as JSON gives them.
#[derive(Serialize, JsonSchema)]
pub struct Conclusion {
    /// One of these two is null.
    pub answer: Option<Answer>,
    pub no_answer: Option<NoAnswer>,
}

impl Answer {
    pub(super) fn of(
        design: &Design,
        subject: Subject<'_>,
        grid: &[Panel],
        player: &mut Player<'_>,
    ) -> Result<Result<Self, NoAnswer>, FileError> {
        let counts = |its: &&Panel| its.filter == design.filters[0] && its.slice.variant.is_none();
        let panels: Vec<_> = grid.iter().filter(counts).collect();
        let (place, strategy, metric) = match choose(design, subject, &panels) {
            Ok(choice) => choice,
            Err(why) => return Ok(Err(why)),
        };
        let slice = &panels[0].slice;
        let under = |strategy| panels.iter().filter(move |panel| panel.strategy == strategy);
        let holds_its_own = |&rival: &usize| {
            let mut entries = under(strategy).map(|panel| &panel.comparison(metric).entries[rival]);
            let is_close = |entry: &Option<crate::study::compare::Entry>| {
                entry.as_ref().is_some_and(|its| its.standing != Standing::Worse)
            };
            rival != place && entries.all(is_close)
        };
        let rivals = design.contenders().into_iter().filter(holds_its_own);

        let mut waits = |policy: &Policy, strategy| {
            waits_of(design, subject, &panels, policy, strategy, player)
        };
        // Each variant had an order of its own.
        let last_order = (&Policy::original(), strategy.map(|_| Strategy::Vts));
        let after = waits(&design.policies[place], strategy)?;
        let before = if (&design.policies[place], strategy) == last_order {
            after.clone()
        } else {
            waits(last_order.0, last_order.1)?
        };
        let is_timed = panels[0].is_timed();
        let Some(sooner) = Sooner::of(slice, is_timed, before.scored, after.scored) else {
            return Ok(Err(NoAnswer::NoFailure));
        };
        let first = &panels[0].first_failures;
        Ok(Ok(Self {
            policy: design.policies[place].to_string(),
            place,
            strategy,
            metric,
            rivals: rivals.map(|rival| design.policies[rival].to_string()).collect(),
            failing_builds: slice.failing_builds,
            failing_jobs: slice.failing_jobs(),
            sooner,
            first_failures: FirstFailures {
                failing_builds: first.failing_builds,
                failing_jobs: first.failing_jobs(),
                sooner: Sooner::of(first, is_timed, before.first, after.first),
            },
        }))
    }
}

/// The best policy's place and strategy, and the metric that shows it. Later metrics break ties.
fn choose(
    design: &Design,
    subject: Subject<'_>,
    panels: &[&Panel],
) -> Result<(usize, Option<Strategy>, Metric), NoAnswer> {
    let contenders = design.contenders();
    let leads = design.leads(panels[0].is_timed());
    if panels[0].slice.failing_builds == 0 {
        return Err(NoAnswer::NoFailure);
    }
    let strategies = Strategy::that_apply(&design.strategies, subject.history);
    let with_each = |&place: &usize| strategies.iter().map(move |&strategy| (place, strategy));
    let mut equals: Vec<_> = contenders.iter().flat_map(with_each).collect();
    let mut telling = (contenders.len() == 1).then_some(leads[0]);
    for metric in leads {
        let merit = |(place, strategy): (usize, Option<Strategy>)| {
            let own = panels.iter().filter(|panel| panel.strategy == strategy);
            let mean = Summary::of(own.filter_map(|panel| panel.comparison(metric).mean(place)));
            ((place, strategy), mean.map_or(f64::NEG_INFINITY, |its| its.mean * metric.direction()))
        };
        equals = best_of(equals.into_iter().map(merit));
        let policies = equals.chunk_by(|one, next| one.0 == next.0).count();
        telling = telling.or((policies < contenders.len()).then_some(metric));
    }
    let &(place, strategy) = equals.first().ok_or(NoAnswer::OnlyOracles)?;
    Ok((place, strategy, telling.ok_or(NoAnswer::Tie)?))
}

/// A policy's waits with no budget: from the grid if it has the cell, and else from a replay of that
/// cell alone.
fn waits_of(
    design: &Design,
    subject: Subject<'_>,
    panels: &[&Panel],
    policy: &Policy,
    strategy: Option<Strategy>,
    player: &mut Player<'_>,
) -> Result<ByFailures<Option<Waits>>, FileError> {
    let place = design.policies.iter().position(|listed| listed == policy);
    let panel = panels.iter().find(|its| its.strategy == strategy && !its.allowance.is_limited());
    if let Some((place, panel)) = place.zip(panel) {
        return Ok(panel.waits[place].clone());
    }
    let alone = Design {
        policies: vec![policy.clone()],
        allowances: vec![Allowance::default()],
        strategies: strategy.into_iter().collect(),
        ..design.clone()
    };
    player.progress.begin("Timing", design.runs as usize);
    player.progress.detail(subject.name);
    let panels = Panel::play_all(&alone, subject, design.filters[0], player, None)?;
    Ok(panels[0].waits[0].clone())
}

impl Sooner {
    /// Compares two policies' waits on the slice's failing jobs. None if it has no such job.
    fn of(
        slice: &Slice,
        is_timed: bool,
        before: Option<Waits>,
        after: Option<Waits>,
    ) -> Option<Self> {
        let (before, after) = before.zip(after)?;
        let resampled =
            |waits: &Waits| slice.resample(waits.stretches.iter().copied(), Fraction::ratio);
        let interval = slice.gap(&resampled(&before), &resampled(&after), ALPHA);
        Some(Self { is_timed, before: before.wait, after: after.wait, interval })
    }
}
