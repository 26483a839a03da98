//! Picks the best policy on a history, and measures how much sooner it would have shown failures.

use failfirst_engine::prioritize::{Policy, Strategy};
use failfirst_engine::score::{Fraction, Metric, TestBudget};
use failfirst_engine::stats::{ALPHA, Interval, Summary};
use serde::Serialize;

use super::comparison::best_of;
use super::scored_jobs::JobSet;
use super::wait_time::{ByFailureKind, PolicyWait, WaitSummary};
use super::{Design, NamedHistory, Replayer, Scenario, VersusBest};
use crate::common::files::FileError;

/// The best policy on a history, judged under the first scoring filter with all variants together.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct BestPolicy {
    /// The policy with the best mean score over the budgets.
    pub policy: String,
    /// The policy's index in the design.
    #[serde(skip)]
    pub index: usize,
    /// The strategy under which the policy scored best. Null for a history of one variant.
    pub strategy: Option<Strategy>,
    /// The first metric that told the policies apart.
    pub metric: Metric,
    /// The other policies that are not significantly worse than the best under any budget.
    pub rivals: Vec<String>,
    pub failing_builds: usize,
    pub failing_jobs: usize,
    pub sooner: WaitChange,
    pub first_failures: FirstFailures,
}

/// How a policy changes the wait until a failing job shows a failure. All the job's tests run one
/// after another, in an order that its runner could follow: files and classes stay whole, and
/// modules keep their order. There is no budget, since a percentage budget uses durations that a
/// real job cannot know in advance.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WaitChange {
    /// Whether the waits are in seconds. Otherwise they are numbers of tests.
    pub is_timed: bool,
    /// The wait with the tests in the order that they last ran.
    pub before: WaitSummary,
    /// The wait with the tests in the policy's order.
    pub after: WaitSummary,
    /// The 95% interval over builds of the fall in the mean wait. Null if too few builds failed.
    pub interval: Option<Interval>,
}

/// The wait for failures that are neither repeats nor known flakes, whatever the scoring filter.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FirstFailures {
    /// The number of builds that have a first failure.
    pub failing_builds: usize,
    /// The number of jobs that have a first failure.
    pub failing_jobs: usize,
    /// The change in the wait for first failures. Null if there are none.
    pub sooner: Option<WaitChange>,
}

/// The reason that no policy is best on a history.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum NoBestPolicy {
    /// No failure was scored.
    NoFailure,
    /// Every policy is an oracle, and oracles do not compete.
    OnlyOracles,
    /// No metric tells the policies apart, as when no test fits the budget.
    Tie,
}

/// A history's best policy, or the reason that it has none. Exactly one of the two is null.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Conclusion {
    answer: Option<BestPolicy>,
    no_answer: Option<NoBestPolicy>,
}

impl Conclusion {
    pub fn of(best: &Result<BestPolicy, NoBestPolicy>) -> Self {
        Self { answer: best.clone().ok(), no_answer: best.as_ref().err().copied() }
    }
}

impl BestPolicy {
    /// Picks the best policy from a history's scenarios, and measures its waits. That takes further
    /// replays if the design lacks the cells with no budget.
    pub(super) fn find(
        design: &Design,
        named: NamedHistory<'_>,
        all: &[Scenario],
        replayer: &mut Replayer<'_>,
    ) -> Result<Result<Self, NoBestPolicy>, FileError> {
        let decides = |found: &&Scenario| found.filter == design.filters[0] && found.is_pooled();
        let scenarios: Vec<_> = all.iter().filter(decides).collect();
        let (index, strategy, metric) = match choose(design, named, &scenarios) {
            Ok(choice) => choice,
            Err(reason) => return Ok(Err(reason)),
        };
        let under = |strategy| scenarios.iter().filter(move |found| found.strategy == strategy);
        let is_never_worse = |&rival: &usize| {
            under(strategy).all(|scenario| {
                let score = scenario.comparison(metric).scores[rival].as_ref();
                score.is_some_and(|score| score.versus_best != VersusBest::Worse)
            })
        };
        let others = design.contenders().into_iter().filter(|&other| other != index);
        let rivals = others.filter(is_never_worse).map(|rival| design.policies[rival].to_string());

        let mut waits = |policy: &Policy, strategy| {
            let listed = design.policies.iter().position(|listed| listed == policy);
            match listed.zip(under(strategy).find(|scenario| !scenario.budget.is_limited())) {
                Some((listed, scenario)) => Ok(scenario.waits[listed].clone()),
                None => measure_waits(design, named, policy, strategy, replayer),
            }
        };
        let best = &design.policies[index];
        let baseline = &Policy::original();
        // The baseline is replayed under VTS, since in CI each variant ran in an order of its own.
        let baseline_strategy = strategy.map(|_| Strategy::Vts);
        let is_baseline = best == baseline && strategy == baseline_strategy;
        let after = waits(best, strategy)?;
        let before = if is_baseline { after.clone() } else { waits(baseline, baseline_strategy)? };
        let Scenario { jobs, first_failures, is_timed, .. } = scenarios[0];
        let Some(sooner) = WaitChange::of(jobs, *is_timed, before.scored, after.scored) else {
            return Ok(Err(NoBestPolicy::NoFailure));
        };
        Ok(Ok(Self {
            policy: best.to_string(),
            index,
            strategy,
            metric,
            rivals: rivals.collect(),
            failing_builds: jobs.failing_builds,
            failing_jobs: jobs.failing_jobs(),
            sooner,
            first_failures: FirstFailures {
                failing_builds: first_failures.failing_builds,
                failing_jobs: first_failures.failing_jobs(),
                sooner: WaitChange::of(first_failures, *is_timed, before.first, after.first),
            },
        }))
    }
}

/// Returns the best policy's index and strategy, and the first metric that tells the policies
/// apart. Later metrics break ties.
fn choose(
    design: &Design,
    named: NamedHistory<'_>,
    scenarios: &[&Scenario],
) -> Result<(usize, Option<Strategy>, Metric), NoBestPolicy> {
    if scenarios[0].jobs.failing_builds == 0 {
        return Err(NoBestPolicy::NoFailure);
    }
    let contenders = design.contenders();
    let metrics = design.deciding_metrics(scenarios[0].is_timed);
    let strategies = Strategy::applicable(&design.strategies, named.history);
    let with_each = |&policy: &usize| strategies.iter().map(move |&strategy| (policy, strategy));
    let mut tied: Vec<_> = contenders.iter().flat_map(with_each).collect();
    let mut decisive = (contenders.len() == 1).then_some(metrics[0]);
    for metric in metrics {
        tied = best_of(tied, |&(policy, strategy)| {
            let budgets = scenarios.iter().filter(|scenario| scenario.strategy == strategy);
            let means = budgets.filter_map(|scenario| scenario.comparison(metric).mean(policy));
            Summary::of(means).map_or(f64::NEG_INFINITY, |all| all.mean * metric.direction())
        });
        let tied_policies = tied.chunk_by(|one, next| one.0 == next.0).count();
        decisive = decisive.or((tied_policies < contenders.len()).then_some(metric));
    }
    let &(policy, strategy) = tied.first().ok_or(NoBestPolicy::OnlyOracles)?;
    Ok((policy, strategy, decisive.ok_or(NoBestPolicy::Tie)?))
}

/// Replays one policy with no budget, only to measure its waits.
fn measure_waits(
    design: &Design,
    named: NamedHistory<'_>,
    policy: &Policy,
    strategy: Option<Strategy>,
    replayer: &mut Replayer<'_>,
) -> Result<ByFailureKind<Option<PolicyWait>>, FileError> {
    let one_cell = Design {
        policies: vec![policy.clone()],
        budgets: vec![TestBudget::default()],
        strategies: strategy.into_iter().collect(),
        ..design.clone()
    };
    replayer.progress.begin("Timing", design.runs as usize);
    replayer.progress.detail(named.name);
    let scenarios = Scenario::replay(&one_cell, named, design.filters[0], replayer, None)?;
    Ok(scenarios[0].waits[0].clone())
}

impl WaitChange {
    /// Compares two policies' waits on a set's failing jobs. Returns `None` if it has no such job.
    fn of(
        jobs: &JobSet,
        is_timed: bool,
        before: Option<PolicyWait>,
        after: Option<PolicyWait>,
    ) -> Option<Self> {
        let (before, after) = before.zip(after)?;
        let means = |wait: &PolicyWait| jobs.resample(wait.ranges.iter().copied(), Fraction::ratio);
        let interval = jobs.difference_interval(&means(&before), &means(&after), ALPHA);
        Some(Self { is_timed, before: before.summary, after: after.summary, interval })
    }
}
