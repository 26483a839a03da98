//! An agent drives one policy through builds. It sees the answers, and keeps them from the policy.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::dice::Dice;
use super::durations::Durations;
use super::failures::Failures;
use super::policy::Ranker;
use super::view::{Occasion, Played};
use super::{Candidates, Cycle, Outcomes, PerTest, Policy, Prioritizer, Seed, Selector};
use crate::features::{Circumstances, Lookups};
use crate::history::{Build, History, Renumber, Renumbering, TestId, VariantId};
use crate::interrupt;
use crate::score::{Allowance, Took};

pub(super) struct Agent {
    ranker: Ranker,
    seed: Seed,
    earlier_builds: u64,
    durations: Durations,
    failures: Failures,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedAgent {
    memory: Vec<u8>,
    earlier_builds: u64,
    durations: Durations,
    failures: Failures,
}

/// The terms on which builds are played.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub(super) history: &'a History,
    pub(super) name_hashes: &'a [u64],
    pub(super) lookups: &'a Lookups<'a>,
    pub(super) allowance: &'a Allowance,
    /// The builds are only learned from, for the sake of a live order or a selection.
    pub(super) is_live: bool,
    /// Is asked before each job. Its selection has no effect on what runs.
    pub(super) selector: Option<&'a Selector>,
    /// Builds with no scored failure are passed over.
    pub(super) only_failing: bool,
    /// Each failing job also gets the order that its runner could follow, which is not learned from.
    pub(super) with_runner_order: bool,
}

impl<'a> Terms<'a> {
    fn circumstances(&self, cycle: &Cycle) -> Circumstances<'a> {
        let Build { change, coverage, .. } = self.history.build(cycle.build);
        self.lookups.circumstances(cycle.started_at, change.as_ref(), coverage.as_ref())
    }
}

impl Agent {
    pub(super) fn new(policy: &Policy, seed: Seed) -> Self {
        let (durations, failures) = Default::default();
        Self { ranker: policy.ranker(), seed, earlier_builds: 0, durations, failures }
    }

    /// None if the policy cannot be saved.
    pub(super) fn save(&mut self) -> Option<SavedAgent> {
        Some(SavedAgent {
            memory: self.ranker.memory()?.save()?,
            earlier_builds: self.earlier_builds,
            durations: self.durations.clone(),
            failures: self.failures.clone(),
        })
    }

    pub(super) fn restore(policy: &Policy, seed: Seed, saved: SavedAgent) -> Option<Self> {
        let SavedAgent { memory, earlier_builds, durations, failures } = saved;
        let mut ranker = policy.ranker();
        ranker.memory()?.restore(&memory)?;
        Some(Self { ranker, seed, earlier_builds, durations, failures })
    }

    /// None for an oracle.
    pub(super) fn learner(&self) -> Option<&dyn Prioritizer> {
        self.ranker.learner()
    }

    /// What the policy is shown of a job that has not run.
    pub(super) fn candidates<'a>(
        &'a self,
        tests: &'a [TestId],
        occasion: Occasion<'a>,
        name_hashes: &'a [u64],
    ) -> Candidates<'a> {
        let dice = Dice::new(self.seed, self.earlier_builds, name_hashes);
        Candidates::new(tests, &self.durations, &self.failures, occasion, dice)
    }

    /// Orders a build of one variant, runs it, and learns from what ran. Also gives the time that
    /// the policy took.
    pub(super) fn play<'c>(
        &mut self,
        variant: VariantId,
        cycle: &'c Cycle<'c>,
        terms: Terms<'_>,
    ) -> (Vec<Played<'c>>, Took) {
        let mut took = Took::default();
        let order = self.timed_order(Some(variant), cycle, terms, &mut took);
        let played = vec![self.run(Some(variant), cycle, order, terms)];
        self.learn(&played[0], &played, terms, &mut took);
        (played, took)
    }

    /// The same for the union of a build's variants. Each of them then runs its own tests, under
    /// its own budget.
    pub(super) fn play_union<'c>(
        &mut self,
        union: &Cycle,
        members: &[(VariantId, &'c Cycle<'c>)],
        steps: &mut PerTest<usize>,
        terms: Terms<'_>,
    ) -> (Vec<Played<'c>>, Took) {
        let mut took = Took::default();
        let is_apart = self.ranker.bounds_time()
            || self.learner().is_some_and(Prioritizer::tells_variants_apart);
        let order = if is_apart {
            (0..union.tests.len()).collect()
        } else {
            self.timed_order(None, union, terms, &mut took)
        };
        for (step, &place) in order.iter().enumerate() {
            *steps.get_mut(union.tests[place]) = step;
        }
        let play_member = |&(variant, cycle): &(VariantId, &'c Cycle<'c>)| {
            let order = if is_apart {
                self.timed_order(Some(variant), cycle, terms, &mut took)
            } else {
                let mut order: Vec<usize> = (0..cycle.tests.len()).collect();
                order.sort_by_cached_key(|&place| steps.get(cycle.tests[place]));
                order
            };
            self.run(Some(variant), cycle, order, terms)
        };
        let played: Vec<Played<'c>> = members.iter().map(play_member).collect();
        let whole = if is_apart {
            let mut ran = vec![false; order.len()];
            played
                .iter()
                .flat_map(Played::that_ran)
                .for_each(|(test, _)| ran[steps.get(test)] = true);
            Played { variant: None, cycle: union, order, ran, runner_order: None, selection: None }
        } else {
            self.run(None, union, order, terms)
        };
        self.learn(&whole, &played, terms, &mut took);
        // A variant's own past takes time and room, so it is kept only where it is asked for.
        if is_apart || terms.is_live || terms.allowance.is_planned() {
            played.iter().for_each(|played| self.durations.remember_in_variant(played));
        }
        (played, took)
    }

    fn keeps_durations(&self, terms: Terms<'_>) -> bool {
        let is_minded = self.learner().is_some_and(Prioritizer::minds_durations);
        is_minded || terms.is_live || terms.allowance.is_planned()
    }

    fn shown<'a>(
        &'a self,
        variant: Option<VariantId>,
        cycle: &'a Cycle,
        terms: Terms<'a>,
    ) -> Candidates<'a> {
        let circumstances = terms.circumstances(cycle);
        let allowance = terms.allowance;
        let occasion = Occasion { variant, branch: cycle.branch, circumstances, allowance };
        self.candidates(&cycle.tests, occasion, terms.name_hashes)
    }

    fn timed_order(
        &self,
        variant: Option<VariantId>,
        cycle: &Cycle,
        terms: Terms<'_>,
        took: &mut Took,
    ) -> Vec<usize> {
        interrupt::check();
        let clock = Instant::now();
        let order = self.order(variant, cycle, terms);
        let idle = self.learner().map_or(Duration::ZERO, Prioritizer::take_idle_time);
        took.rank += clock.elapsed().saturating_sub(idle);
        order
    }

    fn order(&self, variant: Option<VariantId>, cycle: &Cycle, terms: Terms<'_>) -> Vec<usize> {
        let candidates = || self.shown(variant, cycle, terms);
        match &self.ranker {
            Ranker::Oracle(oracle) => (oracle.order)(cycle, &candidates),
            Ranker::Learner(policy) if terms.is_live && !policy.learns_from_order() => {
                (0..cycle.tests.len()).collect()
            }
            Ranker::Learner(policy) => policy.rank(&candidates()),
        }
    }

    fn run<'c>(
        &self,
        variant: Option<VariantId>,
        cycle: &'c Cycle<'c>,
        order: Vec<usize>,
        terms @ Terms { allowance, .. }: Terms<'_>,
    ) -> Played<'c> {
        let ran = if allowance.is_planned() {
            let expected = self.durations.expected(variant, &cycle.tests, allowance);
            let mut ran = allowance.admit(order.iter().map(|&place| expected[place]));
            // Expected durations depend on what an agent ran before, so any failing test might fit
            // another policy's plan. A bound must therefore run them all.
            if self.ranker.bounds_time() {
                for (ran, &place) in ran.iter_mut().zip(&order) {
                    *ran |= cycle.answer(place).scored_faults() > 0;
                }
            }
            ran
        } else {
            allowance.admit(order.iter().map(|&place| cycle.answer(place).seconds))
        };
        let selector = terms.selector.filter(|_| variant.is_some());
        let selection =
            selector.map(|selector| selector.select(&self.shown(variant, cycle, terms)));
        let is_arranged = terms.with_runner_order && variant.is_some() && !cycle.failing.is_empty();
        let runner_order = is_arranged.then(|| self.runner_order(variant, cycle, &order, terms));
        Played { variant, cycle, order, ran, runner_order, selection }
    }

    fn runner_order(
        &self,
        variant: Option<VariantId>,
        cycle: &Cycle,
        order: &[usize],
        terms: Terms<'_>,
    ) -> Vec<usize> {
        let Some(units) = cycle.units(terms.history) else { return order.to_vec() };
        units.arrange(order, |groups| {
            self.learner()?.assess(&self.shown(variant, cycle, terms), groups)
        })
    }

    fn learn(
        &mut self,
        whole: &Played<'_>,
        variants: &[Played<'_>],
        terms: Terms<'_>,
        took: &mut Took,
    ) {
        if let Ranker::Learner(policy) = &mut self.ranker {
            let dice = Dice::new(self.seed, self.earlier_builds, terms.name_hashes);
            let outcomes = Outcomes::new(whole, variants, terms.circumstances(whole.cycle), dice);
            let clock = Instant::now();
            policy.observe(&outcomes);
            took.learn += clock.elapsed().saturating_sub(policy.take_idle_time());
        }
        if self.keeps_durations(terms) {
            self.durations.remember(whole);
        }
        // Only a selector asks for them, and a replay of a policy has none.
        if terms.is_live {
            self.failures.remember(whole);
        }
        self.earlier_builds += 1;
    }
}

impl Renumber for Agent {
    fn renumber(&mut self, ids: &Renumbering) {
        self.durations.renumber(ids);
        self.failures.renumber(ids);
        if let Some(memory) = self.ranker.memory() {
            memory.renumber(ids);
        }
    }
}
