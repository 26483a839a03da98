//! How long tests are expected to take: all that a real job can know when it spends a budget.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::PerTest;
use super::view::Played;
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

/// A test's last duration, and the one before.
type Seen = [f64; 2];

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
        // One run that hung must not keep a test out of the budget for good.
        let usable =
            |[last, before]: Seen| if allowance.is_past(last) { last.min(before) } else { last };
        let known = tests.iter().map(|test| seen(test).map(usable));
        let mut usual = None;
        let mut usual =
            || *usual.get_or_insert_with(|| median(known.clone().flatten()).unwrap_or(0.0));
        known.clone().map(|seconds| seconds.unwrap_or_else(&mut usual)).collect()
    }

    pub(super) fn remember(&mut self, played: &Played<'_>) {
        for (test, seconds) in timed(played) {
            let seen = self.shared.get_mut(test);
            *seen = Some([seconds, seen.map_or(seconds, |[last, _]| last)]);
        }
    }

    pub(super) fn remember_in_variant(&mut self, played: &Played<'_>) {
        let Some(variant) = played.variant else { return };
        let own = self.own.entry(variant).or_default();
        for (test, seconds) in timed(played) {
            let seen = own.entry(test).or_insert([seconds; 2]);
            *seen = [seconds, seen[0]];
        }
    }
}

/// A run in which nothing took any time was not timed, or came from a cache.
fn timed(Played { cycle, order, ran, .. }: &Played<'_>) -> impl Iterator<Item = (TestId, f64)> {
    let places = order.iter().zip(ran).filter(|&(_, &ran)| ran).map(|(&place, _)| place);
    let timed = places
        .filter_map(|place| Some((cycle.tests[place], cycle.answers[place].measured_seconds()?)));
    timed.clone().any(|(_, seconds)| seconds > 0.0).then_some(timed).into_iter().flatten()
}

impl Renumber for Durations {
    fn renumber(&mut self, ids: &Renumbering) {
        self.shared.renumber(ids);
        self.own.renumber(ids);
    }
}
