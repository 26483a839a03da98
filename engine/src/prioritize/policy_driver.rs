//! The agent, which runs one instance of a test-ordering policy through a sequence of builds.
//!
//! It has the policy rank each build, applies the budget, and shows the policy only the results of
//! the tests that ran.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::keyed_rng::KeyedRng;
use super::policy_factory::Ranker;
use super::policy_feedback::Executed;
use super::tests_to_rank::{JobContext, Observations};
use super::{Candidates, Cycle, Outcomes, PerTest, Policy, Prioritizer, Seed, Selector};
use crate::features::{BuildContext, ContextCache};
use crate::history::{History, Renumber, Renumbering, TestId, VariantId};
use crate::interrupt;
use crate::score::{PolicyTime, TestBudget};

/// One instance of a test-ordering policy, with the test durations and failures that it has seen.
pub(crate) struct Agent {
    ranker: Ranker,
    is_custom: bool,
    seed: Seed,
    seen: Observations,
}

/// The saved form of an [`Agent`]: what its policy has learned, and the durations and failures that
/// it has seen.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedAgent {
    policy_state: Vec<u8>,
    seen: Observations,
}

/// The settings that stay the same while a policy is run through a history's builds.
#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub(crate) history: &'a History,
    pub(crate) name_hashes: &'a [u64],
    pub(crate) context_cache: &'a ContextCache<'a>,
    pub(crate) budget: &'a TestBudget,
    /// Whether past builds are replayed only to learn from them, before ordering or selecting
    /// tests, rather than to score the policy's orders.
    pub(crate) is_live: bool,
    /// A test selector to run before each job. Its choice is only reported, and has no effect on
    /// which tests run.
    pub(crate) selector: Option<&'a Selector>,
    /// Whether to skip the builds that have no failure that counts toward the scores.
    pub(crate) only_failing: bool,
    /// Whether to also work out, for each failing job, an order that its test runner could follow,
    /// with files and classes kept whole. The policy does not learn from that order.
    pub(crate) with_runner_order: bool,
}

impl<'a> Settings<'a> {
    fn build_context(&self, cycle: &Cycle) -> BuildContext<'a> {
        self.context_cache.of_build(self.history.build(cycle.build), cycle.started_at)
    }
}

impl Agent {
    pub(crate) fn new(policy: &Policy, seed: Seed) -> Self {
        let seen = Observations::default();
        Self { ranker: policy.ranker(), is_custom: policy.is_custom, seed, seen }
    }

    /// Saves the agent's state. Returns `None` if its policy cannot be saved.
    pub(super) fn save(&mut self) -> Option<SavedAgent> {
        Some(SavedAgent { policy_state: self.ranker.state()?.save()?, seen: self.seen.clone() })
    }

    pub(super) fn restore(policy: &Policy, seed: Seed, saved: SavedAgent) -> Option<Self> {
        let mut agent = Self { seen: saved.seen, ..Self::new(policy, seed) };
        agent.ranker.state()?.restore(&saved.policy_state)?;
        Some(agent)
    }

    /// Returns the policy, or `None` if it is an oracle, which orders tests from their real results
    /// and learns nothing.
    pub(super) fn learner(&self) -> Option<&dyn Prioritizer> {
        self.ranker.learner()
    }

    /// Builds the policy's view of a job that has not run.
    pub(super) fn candidates<'a>(
        &'a self,
        tests: &'a [TestId],
        job: JobContext<'a>,
        name_hashes: &'a [u64],
    ) -> Candidates<'a> {
        let rng = KeyedRng::new(self.seed, self.seen.builds, name_hashes);
        Candidates::new(tests, &self.seen, job, rng)
    }

    /// Simulates one job: has the policy order its tests, applies the budget, and learns from the
    /// tests that ran. Returns the order with what ran, and the time that the policy took.
    pub(super) fn run_variant<'c>(
        &mut self,
        variant: VariantId,
        cycle: &'c Cycle<'c>,
        settings: Settings<'_>,
    ) -> (Vec<Executed<'c>>, PolicyTime) {
        let mut policy_time = PolicyTime::default();
        let order = self.timed_order(Some(variant), cycle, settings, &mut policy_time);
        let executed = vec![self.run(Some(variant), cycle, order, settings)];
        self.learn(&executed[0], &executed, settings, &mut policy_time);
        (executed, policy_time)
    }

    /// Simulates one build for a policy that all variants (CI configurations) share. The policy
    /// orders their tests together, or each variant's apart if it prefers. Each variant then runs
    /// its own tests under its own budget, and the policy learns from them all.
    pub(super) fn run_union<'c>(
        &mut self,
        union: &Cycle,
        jobs: &[(VariantId, &'c Cycle<'c>)],
        ranks: &mut PerTest<usize>,
        settings: Settings<'_>,
    ) -> (Vec<Executed<'c>>, PolicyTime) {
        let mut policy_time = PolicyTime::default();
        let per_variant = self.ranker.bounds_time()
            || self.learner().is_some_and(Prioritizer::ranks_each_variant);
        let order = if per_variant {
            (0..union.tests.len()).collect()
        } else {
            self.timed_order(None, union, settings, &mut policy_time)
        };
        for (rank, &index) in order.iter().enumerate() {
            *ranks.get_mut(union.tests[index]) = rank;
        }
        let run_member = |&(variant, cycle): &(VariantId, &'c Cycle<'c>)| {
            let order = if per_variant {
                self.timed_order(Some(variant), cycle, settings, &mut policy_time)
            } else {
                let mut order: Vec<usize> = (0..cycle.tests.len()).collect();
                order.sort_by_cached_key(|&index| ranks.get(cycle.tests[index]));
                order
            };
            self.run(Some(variant), cycle, order, settings)
        };
        let executed: Vec<Executed<'c>> = jobs.iter().map(run_member).collect();
        let whole = if per_variant {
            let mut ran = vec![false; order.len()];
            for (test, _) in executed.iter().flat_map(Executed::results_that_ran) {
                ran[ranks.get(test)] = true;
            }
            let cycle = union;
            Executed { variant: None, cycle, order, ran, runner_order: None, selection: None }
        } else {
            self.run(None, union, order, settings)
        };
        self.learn(&whole, &executed, settings, &mut policy_time);
        // Durations by variant cost time and memory, so they are kept only where they are used.
        if per_variant || settings.is_live || settings.budget.is_planned() {
            for (&(variant, _), job) in jobs.iter().zip(&executed) {
                self.seen.durations.record_in_variant(variant, job.results_that_ran());
            }
        }
        (executed, policy_time)
    }

    fn candidates_for<'a>(
        &'a self,
        variant: Option<VariantId>,
        cycle: &'a Cycle,
        settings: Settings<'a>,
    ) -> Candidates<'a> {
        let build_context = settings.build_context(cycle);
        let budget = settings.budget;
        let job = JobContext { variant, branch: cycle.branch, build_context, budget };
        self.candidates(&cycle.tests, job, settings.name_hashes)
    }

    fn timed_order(
        &self,
        variant: Option<VariantId>,
        cycle: &Cycle,
        settings: Settings<'_>,
        policy_time: &mut PolicyTime,
    ) -> Vec<usize> {
        interrupt::check();
        let clock = Instant::now();
        let candidates = || self.candidates_for(variant, cycle, settings);
        let order = match &self.ranker {
            Ranker::Oracle(oracle) => (oracle.order)(cycle, &candidates),
            Ranker::Learner(policy) if settings.is_live && !policy.learns_from_order() => {
                (0..cycle.tests.len()).collect()
            }
            Ranker::Learner(policy) => self.rank(&**policy, &candidates()),
        };
        let idle = self.learner().map_or(Duration::ZERO, Prioritizer::take_idle_time);
        policy_time.rank += clock.elapsed().saturating_sub(idle);
        order
    }

    /// Asks the policy to order the candidate tests. An order that repeats or omits a test would
    /// get wrong scores, so this panics if a user's own policy returns one.
    pub(super) fn rank(&self, policy: &dyn Prioritizer, candidates: &Candidates<'_>) -> Vec<usize> {
        let order = policy.rank(candidates);
        if self.is_custom {
            let mut sorted = order.clone();
            sorted.sort_unstable();
            let is_complete = sorted.into_iter().eq(0..candidates.tests().len());
            assert!(is_complete, "Prioritizer::rank must return each candidate's index once");
        }
        order
    }

    fn run<'c>(
        &self,
        variant: Option<VariantId>,
        cycle: &'c Cycle<'c>,
        order: Vec<usize>,
        settings @ Settings { budget, .. }: Settings<'_>,
    ) -> Executed<'c> {
        let ran = if budget.is_planned() {
            let expected = self.seen.durations.expected(variant, &cycle.tests, budget);
            let mut ran = budget.admit(order.iter().map(|&index| expected[index]));
            // Expected durations depend on what an agent ran before, so any failing test might fit
            // another policy's plan. A bound must therefore run them all.
            if self.ranker.bounds_time() {
                for (ran, &index) in ran.iter_mut().zip(&order) {
                    *ran |= cycle.result(index).scored_faults() > 0;
                }
            }
            ran
        } else {
            budget.admit(order.iter().map(|&index| cycle.result(index).seconds))
        };
        let selector = settings.selector.filter(|_| variant.is_some());
        let candidates = || self.candidates_for(variant, cycle, settings);
        let selection = selector.map(|selector| selector.select(&candidates()));
        let is_failing_job = variant.is_some() && !cycle.failing.is_empty();
        let runner_order = (settings.with_runner_order && is_failing_job).then(|| {
            let Some(units) = cycle.units(settings.history) else { return order.clone() };
            units.arrange(&order, |groups| {
                let ranked = self.learner()?.assess(&candidates(), groups)?;
                Some(ranked.iter().map(|assessment| assessment.group).collect())
            })
        });
        Executed { variant, cycle, order, ran, runner_order, selection }
    }

    fn learn(
        &mut self,
        whole: &Executed<'_>,
        variants: &[Executed<'_>],
        settings: Settings<'_>,
        policy_time: &mut PolicyTime,
    ) {
        if let Ranker::Learner(policy) = &mut self.ranker {
            let rng = KeyedRng::new(self.seed, self.seen.builds, settings.name_hashes);
            let context = settings.build_context(whole.cycle);
            let outcomes = Outcomes { whole, variants, context, rng };
            let clock = Instant::now();
            policy.observe(&outcomes);
            policy_time.learn += clock.elapsed().saturating_sub(policy.take_idle_time());
        }
        let uses_durations = self.learner().is_some_and(Prioritizer::uses_durations);
        if uses_durations || settings.is_live || settings.budget.is_planned() {
            self.seen.durations.record(whole.results_that_ran());
        }
        // Only a selector uses past failures, and a policy's replay has no selector.
        if settings.is_live {
            for (test, actual) in whole.results_that_ran() {
                let past = self.seen.failures.get_mut(test);
                past.in_last_run = actual.faults > 0;
                past.count += u32::from(past.in_last_run);
            }
        }
        self.seen.builds += 1;
    }
}

impl Renumber for Agent {
    fn renumber(&mut self, ids: &Renumbering) {
        self.seen.durations.renumber(ids);
        self.seen.failures.renumber(ids);
        if let Some(state) = self.ranker.state() {
            state.renumber(ids);
        }
    }
}
