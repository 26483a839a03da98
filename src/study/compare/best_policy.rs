//! Picks the best policy on a history, and measures how much sooner it would have shown failures.

use failfirst_engine::prioritize::{Policy, Strategy};
use failfirst_engine::score::{Fraction, Metric, TestBudget};
use failfirst_engine::stats::{ALPHA, Interval, Summary};
use serde::Serialize;

use super::scored_jobs::JobSet;
use super::significance_versus_best::best_of;
use super::time_to_first_failure::{ByFailureKind, PolicyWait, WaitSummary};
use super::{Design, NamedHistory, Replayer, Scenario, VersusBest};
use crate::common::files::FileError;

/// The test-ordering policy that scored best on a CI history. It is judged on all variants
/// together, by the failures that the study's first scoring filter keeps.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct BestPolicy {
    /// The name of the policy whose score, averaged over the study's test budgets, is best.
    pub policy: String,
    /// The best policy's index in [`Design::policies`], the list of those compared.
    #[serde(skip)]
    pub index: usize,
    /// Whether the policy scored best when learning from each variant separately (VTS) or from all
    /// together (WTS). Null for a history of one variant.
    pub strategy: Option<Strategy>,
    /// The metric that picked this policy: the study's first by which the policies did not all tie.
    pub metric: Metric,
    /// The other policies that are not significantly worse than the best under any budget.
    pub rivals: Vec<String>,
    pub failing_builds: usize,
    pub failing_jobs: usize,
    pub sooner: WaitChange,
    pub first_failures: FirstFailures,
}

/// How a policy's test order changes the wait from the start of a failing job's tests to its first
/// failure. All the job's tests run one after another, in an order that its runner could follow:
/// files and classes stay whole, and modules keep their order. There is no budget, since a
/// percentage budget uses durations that a real job cannot know in advance.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WaitChange {
    /// Whether the waits for a job's first failure are in seconds. Otherwise they are numbers of
    /// tests run.
    pub is_timed: bool,
    /// The wait until a failing job's first failure, with the tests in the order that they last
    /// ran.
    pub before: WaitSummary,
    /// The wait until a failing job's first failure, with the tests in the policy's order.
    pub after: WaitSummary,
    /// The 95% confidence interval, from resampling builds, of how much sooner on average a job's
    /// first failure comes in the policy's order. Null if too few builds failed.
    pub interval: Option<Interval>,
}

/// How much sooner a policy shows first failures: those that neither repeat a test's previous
/// failure nor are known flakes. The study's choice of failures to score has no effect on them.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FirstFailures {
    /// The number of builds with a failure that is neither a repeat nor a known flake.
    pub failing_builds: usize,
    /// The number of jobs with a failure that is neither a repeat nor a known flake.
    pub failing_jobs: usize,
    /// How the policy changes a job's wait for a failure that is neither a repeat nor a known
    /// flake. Null if there are no such failures.
    pub sooner: Option<WaitChange>,
}

/// The reason that no policy is best on a history.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum NoBestPolicy {
    /// The history has no test failure that counts towards the scores.
    NoFailure,
    /// Every policy is an oracle: it sees a build's results in advance, and so does not compete.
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
    /// Picks the best policy from `all` the results on a history, and measures how much sooner it
    /// shows failures than the tests' original order. That takes further replays unless the study
    /// has already replayed both with no budget.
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

/// Picks the policy and strategy with the best mean score, using later metrics to break ties.
/// Returns the policy's index, the strategy, and the first metric that tells the policies apart.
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

/// Replays one policy with no budget, only to measure how long failing jobs take to show a failure.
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
    /// Compares how long the failing jobs in `jobs` take to show a failure under two policies.
    /// Returns `None` if there is no failing job.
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
