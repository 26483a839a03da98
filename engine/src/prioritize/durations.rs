//! How long tests are expected to take: all that a real job can know when it spends a budget.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::view::Played;
use super::{Answer, PerTest};
use crate::history::{Renumber, Renumbering, TestId, VariantId};
use crate::score::Allowance;
use crate::stats::median;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Durations {
    /// In the cycles that the agent plays.
    shared: PerTest<Option<Seen>>,
    /// In each variant of a union.
    own: BTreeMap<VariantId, HashMap<TestId, Seen>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Seen {
    last: f64,
    before: f64,
    cases: u32,
}

impl Durations {
    /// Each test's last duration in the variant, else anywhere, else the median of the others'.
    /// With nothing known, all are 0 and so all fit.
    pub(super) fn expected(
        &self,
        variant: Option<VariantId>,
        tests: &[TestId],
        allowance: &Allowance,
    ) -> Vec<f64> {
        let own = variant.and_then(|variant| self.own.get(&variant));
        let seen = |&test| own.and_then(|own| own.get(&test).copied()).or(self.shared.get(test));
        let estimate = |usable: &dyn Fn(Seen) -> f64| {
            let known = tests.iter().map(|test| seen(test).map(usable));
            let mut usual = None;
            let mut usual =
                || *usual.get_or_insert_with(|| median(known.clone().flatten()).unwrap_or(0.0));
            known.clone().map(|seconds| seconds.unwrap_or_else(&mut usual)).collect::<Vec<_>>()
        };
        let lasts = estimate(&|seen| seen.last);
        match allowance.is_planned().then(|| allowance.seconds(lasts.iter().copied())).flatten() {
            // One run that hung must not keep a test out of the budget for good.
            Some(whole) => estimate(&|Seen { last, before, .. }| {
                if last > whole { last.min(before) } else { last }
            }),
            None => lasts,
        }
    }

    pub(super) fn remember(&mut self, played: &Played<'_>) {
        for (test, answer) in timed(played) {
            let seen = self.shared.get_mut(test);
            *seen = Some(Seen::after(*seen, answer));
        }
    }

    pub(super) fn remember_in_variant(&mut self, played: &Played<'_>) {
        let Some(variant) = played.variant else { return };
        let own = self.own.entry(variant).or_default();
        for (test, answer) in timed(played) {
            own.insert(test, Seen::after(own.get(&test).copied(), answer));
        }
    }
}

impl Seen {
    fn after(earlier: Option<Self>, answer: Answer) -> Self {
        let before = earlier.map_or(answer.seconds, |earlier| earlier.last);
        let kept = earlier.filter(|earlier| answer.extent.is_part_of(earlier.cases));
        kept.unwrap_or(Self { last: answer.seconds, before, cases: answer.extent.cases })
    }
}

/// A run in which nothing took any time was not timed, or came from a cache.
fn timed(played: &Played<'_>) -> impl Iterator<Item = (TestId, Answer)> {
    let timed = played.that_ran().filter(|(_, answer)| answer.measured_seconds().is_some());
    timed.clone().any(|(_, answer)| answer.seconds > 0.0).then_some(timed).into_iter().flatten()
}

impl Renumber for Durations {
    fn renumber(&mut self, ids: &Renumbering) {
        self.shared.renumber(ids);
        self.own.renumber(ids);
    }
}
