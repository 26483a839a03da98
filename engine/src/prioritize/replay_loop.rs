//! Runs one instance of a policy through a history's builds. Both scoring a policy on past builds
//! and learning before a real job use this loop.

use super::policy_driver::{Agent, Settings};
use super::policy_feedback::Executed;
use super::{Cycle, PerTest, Scope, SelectionResult, Timeline};
use crate::history::VariantId;
use crate::score::{Execution, PolicyTime};

/// One job of a replay: the order that the policy gave it, and the tests that ran.
pub struct ReplayedJob<'a> {
    /// The job's variant.
    pub variant: VariantId,
    /// The job's tests and real results.
    pub cycle: &'a Cycle<'a>,
    /// The policy's order, as indexes into `cycle.tests`.
    pub order: &'a [usize],
    /// Whether each test of the order fitted the budget.
    pub ran: &'a [bool],
    /// The policy's order, adjusted so that the job's test runner could follow it (files and
    /// classes stay whole). Only
    /// [`Cell::replay_with_runner_order`](crate::replay::Cell::replay_with_runner_order) computes
    /// it, and only for a job in which a test fails.
    pub runner_order: Option<&'a [usize]>,
    /// The time that the policy spent ranking and learning.
    pub policy_time: PolicyTime,
    /// The tests that test selection chose for the job, if the replay has a selector.
    pub(crate) selection: Option<&'a SelectionResult>,
}

impl<'a> ReplayedJob<'a> {
    /// Creates the view of one simulated job that a replay reports. Returns `None` if `executed` is
    /// a build's variants merged, rather than one job.
    fn of(executed: &'a Executed<'a>, policy_time: PolicyTime) -> Option<Self> {
        let Executed { cycle, order, ran, .. } = executed;
        let variant = executed.variant?;
        let runner_order = executed.runner_order.as_deref();
        let selection = executed.selection.as_ref();
        Some(Self { variant, cycle, order, ran, runner_order, policy_time, selection })
    }
    /// Returns the job's tests in the policy's order, as the [`Execution`]s from which metrics are
    /// computed.
    pub fn executions(&self) -> impl Iterator<Item = Execution> {
        let order = self.order.iter().zip(self.ran);
        order.map(|(&index, &ran)| self.cycle.result(index).execution(ran))
    }
}

/// Runs a policy instance (`agent`) through the timeline's builds, starting from what it has
/// already learned, and reports each job to `on_job`.
pub(crate) fn simulate(
    timeline: &Timeline<'_>,
    scope: Scope,
    agent: &mut Agent,
    settings: Settings<'_>,
    on_job: &mut dyn FnMut(&ReplayedJob<'_>),
) {
    let mut report = |(executed, policy_time): (Vec<Executed<'_>>, PolicyTime)| {
        let jobs = executed.iter().filter_map(|job| ReplayedJob::of(job, policy_time));
        jobs.for_each(|job| on_job(&job));
    };
    let is_replayed = |cycle: &Cycle| !settings.only_failing || cycle.has_scored_faults();
    if let Scope::Variant(variant) = scope {
        let cycles = timeline.cycles(variant).iter().filter(|cycle| is_replayed(cycle));
        return cycles.for_each(|cycle| report(agent.run_variant(variant, cycle, settings)));
    }
    let variants = timeline.history().variants();
    let mut upcoming: Vec<_> =
        variants.map(|variant| (variant, timeline.cycles(variant).iter().peekable())).collect();
    let mut ranks = PerTest::default();
    for union in timeline.unions() {
        let jobs = upcoming.iter_mut().filter_map(|(variant, cycles)| {
            Some((*variant, cycles.next_if(|cycle| cycle.build == union.build)?))
        });
        let jobs: Vec<_> = jobs.collect();
        if is_replayed(union) {
            report(agent.run_union(union, &jobs, &mut ranks, settings));
        }
    }
}
