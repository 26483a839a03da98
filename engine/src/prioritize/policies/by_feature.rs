//! The SAP HANA study's baseline policies, which sort by features: highest value first, and null
//! last.

use std::cmp::Reverse;

use super::tracked;
use crate::features::{FEATURES, Feature, Tracker};
use crate::prioritize::factory::{Factory, PolicyEntry};
use crate::prioritize::sort_keys::sort_key;
use crate::prioritize::{Candidates, CoverageUse, Memory, Outcomes, Prioritizer};

/// The four features that mattered most to the study's best model.
const TOP_FEATURES: [&str; 4] =
    ["lexical_similarity", "change_coverage", "max_execution_time_90d", "max_execution_time_30d"];

pub(super) const FEATURE: PolicyEntry = PolicyEntry {
    name: "feature",
    about: "by the value of one feature (by, first=highest or lowest)",
    configure: |options| {
        let name = options.take("by").unwrap_or_default().replace('-', "_");
        by([&name], options.choice("first", &[("highest", 1.0), ("lowest", -1.0)])?)
    },
};

pub(super) const COMPREHENSIVE: PolicyEntry = PolicyEntry {
    name: "comprehensive",
    about: "by similarity to the change, then coverage of it, then greatest duration",
    configure: |_| by(TOP_FEATURES, 1.0),
};

#[derive(Clone)]
struct ByFeatures<const N: usize> {
    /// The features to sort by. Each breaks the ties of those before it.
    features: [usize; N],
    /// 1 puts the highest value first, and -1 the lowest.
    sign: f64,
    tracker: Tracker,
}

fn by<const N: usize>(names: [&str; N], sign: f64) -> Result<Factory, String> {
    let mut features = [0; N];
    for (feature, name) in features.iter_mut().zip(names) {
        *feature = Feature::place(name).ok_or_else(|| {
            let known = FEATURES.map(|feature| feature.name).join(", ");
            format!("give feature:by=NAME, with one of {known}")
        })?;
    }
    Ok(Factory::learner(ByFeatures { features, sign, tracker: Tracker::default() }))
}

impl<const N: usize> Prioritizer for ByFeatures<N> {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        let rows = tracked::rows(&self.tracker, candidates);
        candidates.sorted_by(|index, _| {
            let row = rows(index);
            Reverse(
                self.features.map(|at| (!row[at].is_nan()).then(|| sort_key(self.sign * row[at]))),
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
