//! Predicts how long each test will take from its earlier runs, as a real job must when it spends a
//! budget.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{ActualResult, PerTest};
use crate::history::{Renumber, Renumbering, TestId, VariantId};
use crate::score::TestBudget;
use crate::stats::median;

/// The latest durations of each test, from the runs that one policy instance has seen.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Durations {
    /// Each test's durations in all the builds that the policy instance has learned from, with
    /// variants merged if they share the instance.
    shared: PerTest<Option<Timing>>,
    /// Each test's durations in each variant, kept only when the variants share one policy
    /// instance.
    by_variant: BTreeMap<VariantId, HashMap<TestId, Timing>>,
}

/// A test's last two durations, and the number of cases in the last run.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Timing {
    last: f64,
    before: f64,
    cases: u32,
}

impl Durations {
    /// Returns each test's expected duration: its last in the variant, else its last in any
    /// variant, else the median of the other tests'. With nothing known, all are 0 and so all fit a
    /// budget. If the budget goes by expected durations, a last run that exceeded all of it may
    /// have hung, so the shorter of the last two is used.
    pub(super) fn expected(
        &self,
        variant: Option<VariantId>,
        tests: &[TestId],
        budget: &TestBudget,
    ) -> Vec<f64> {
        let by_variant = variant.and_then(|variant| self.by_variant.get(&variant));
        let seen =
            |&test| by_variant.and_then(|own| own.get(&test).copied()).or(self.shared.get(test));
        let estimate = |usable: &dyn Fn(Timing) -> f64| {
            let known = tests.iter().map(|test| seen(test).map(usable));
            let mut fallback = None;
            let mut fallback =
                || *fallback.get_or_insert_with(|| median(known.clone().flatten()).unwrap_or(0.0));
            known.clone().map(|seconds| seconds.unwrap_or_else(&mut fallback)).collect::<Vec<_>>()
        };
        let last_seconds = estimate(&|seen| seen.last);
        match budget.is_planned().then(|| budget.seconds(last_seconds.iter().copied())).flatten() {
            // One run that hung must not keep a test out of the budget for good.
            Some(whole) => estimate(&|Timing { last, before, .. }| {
                if last > whole { last.min(before) } else { last }
            }),
            None => last_seconds,
        }
    }

    pub(super) fn record(&mut self, ran: impl Iterator<Item = (TestId, ActualResult)> + Clone) {
        for (test, actual) in timed(ran) {
            let seen = self.shared.get_mut(test);
            *seen = Some(Timing::after(*seen, actual));
        }
    }

    pub(super) fn record_in_variant(
        &mut self,
        variant: VariantId,
        ran: impl Iterator<Item = (TestId, ActualResult)> + Clone,
    ) {
        let by_variant = self.by_variant.entry(variant).or_default();
        for (test, actual) in timed(ran) {
            by_variant.insert(test, Timing::after(by_variant.get(&test).copied(), actual));
        }
    }
}

impl Timing {
    fn after(earlier: Option<Self>, actual: ActualResult) -> Self {
        let before = earlier.map_or(actual.seconds, |earlier| earlier.last);
        let kept = earlier.filter(|earlier| actual.extent.is_partial(earlier.cases));
        kept.unwrap_or(Self { last: actual.seconds, before, cases: actual.extent.cases })
    }
}

/// Keeps the results that have a measured duration. If all are 0, the run was not timed or came
/// from a cache, and none is kept.
fn timed(
    ran: impl Iterator<Item = (TestId, ActualResult)> + Clone,
) -> impl Iterator<Item = (TestId, ActualResult)> {
    let timed = ran.filter(|(_, actual)| actual.measured_seconds().is_some());
    let was_timed = timed.clone().any(|(_, actual)| actual.seconds > 0.0);
    timed.take_while(move |_| was_timed)
}

impl Renumber for Durations {
    fn renumber(&mut self, ids: &Renumbering) {
        self.shared.renumber(ids);
        self.by_variant.renumber(ids);
    }
}
