//! The SAP HANA study's baselines: highest value first, and null last.

use std::cmp::Reverse;

use super::tracked;
use crate::features::{FEATURES, Feature, Tracker};
use crate::prioritize::policy::{Entry, Recipe};
use crate::prioritize::view::ordered;
use crate::prioritize::{Candidates, CoverageUse, Memory, Outcomes, Prioritizer};

/// Those that mattered most to the study's best model.
const FOUR: [&str; 4] =
    ["lexical_similarity", "change_coverage", "max_execution_time_90d", "max_execution_time_30d"];

pub(super) const FEATURE: Entry = Entry {
    name: "feature",
    about: "by the value of one feature (by, first=highest or lowest)",
    configure: |options| {
        let name = options.take("by").unwrap_or_default().replace('-', "_");
        by([&name], options.choice("first", &[("highest", 1.0), ("lowest", -1.0)])?)
    },
};

pub(super) const COMPREHENSIVE: Entry = Entry {
    name: "comprehensive",
    about: "by similarity to the change, then coverage of it, then greatest duration",
    configure: |_| by(FOUR, 1.0),
};

#[derive(Clone)]
struct ByFeatures<const N: usize> {
    /// Each breaks the ties of those before it.
    features: [usize; N],
    /// -1 puts the lowest value first.
    sign: f64,
    tracker: Tracker,
}

fn by<const N: usize>(names: [&str; N], sign: f64) -> Result<Recipe, String> {
    let mut features = [0; N];
    for (feature, name) in features.iter_mut().zip(names) {
        *feature = Feature::place(name).ok_or_else(|| {
            let known = FEATURES.map(|feature| feature.name).join(", ");
            format!("give feature:by=NAME, with one of {known}")
        })?;
    }
    Ok(Recipe::learner(ByFeatures { features, sign, tracker: Tracker::default() }))
}

impl<const N: usize> Prioritizer for ByFeatures<N> {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        let rows = tracked::rows(&self.tracker, candidates);
        candidates.sorted_by(|place, _| {
            let row = rows(place);
            Reverse(
                self.features.map(|at| (!row[at].is_nan()).then(|| ordered(self.sign * row[at]))),
            )
        })
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        tracked::track(&mut self.tracker, outcomes);
    }

    fn memory(&mut self) -> Option<&mut dyn Memory> {
        Some(&mut self.tracker)
    }

    fn tells_variants_apart(&self) -> bool {
        true
    }

    fn coverage_use(&self) -> CoverageUse {
        CoverageUse::Feature
    }

    fn learns_from_order(&self) -> bool {
        false
    }
}
