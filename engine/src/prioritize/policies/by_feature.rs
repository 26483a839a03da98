//! The baseline policies that sort tests by the values of features: the highest first, and unknown
//! values last.

use std::cmp::Reverse;

use super::feature_rows;
use crate::features::{BuildContext, FEATURES, Feature, FeatureTracker};
use crate::history::Signal;
use crate::prioritize::policy_factory::{Factory, PolicyEntry};
use crate::prioritize::sort_keys::sort_key;
use crate::prioritize::{Candidates, CoverageUse, Outcomes, PolicyState, Prioritizer};

/// The four features that mattered most to the best model in a study of test prioritization at SAP
/// HANA. The `comprehensive` policy sorts by them.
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
    about: "most similar to the code change first, then most coverage of it, then longest",
    configure: |_| by(TOP_FEATURES, 1.0),
};

pub(super) const BM25: PolicyEntry = PolicyEntry {
    name: "bm25",
    about: "tests whose source code best matches the diff first, by BM25",
    configure: |_| by([Signal::Bm25.name(), Signal::CaseText.name()], 1.0),
};

#[derive(Clone)]
struct ByFeatures<const N: usize> {
    /// The features to sort by. Each breaks the ties of those before it.
    features: [usize; N],
    /// 1 puts the highest value first, and -1 the lowest.
    sign: f64,
    tracker: FeatureTracker,
}

fn by<const N: usize>(names: [&str; N], sign: f64) -> Result<Factory, String> {
    let mut features = [0; N];
    for (feature, name) in features.iter_mut().zip(names) {
        *feature = Feature::index_of(name).ok_or_else(|| {
            let known = FEATURES.map(|feature| feature.name).join(", ");
            format!("give feature:by=NAME, with one of {known}")
        })?;
    }
    Ok(Factory::learner(ByFeatures { features, sign, tracker: FeatureTracker::default() }))
}

impl<const N: usize> Prioritizer for ByFeatures<N> {
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        let rows = feature_rows::rows(&self.tracker, candidates);
        candidates.sorted_by(|index, _| {
            let row = rows(index);
            let key = |at: usize| (!row[at].is_nan()).then(|| sort_key(self.sign * row[at]));
            Reverse(self.features.map(key))
        })
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        feature_rows::track(&mut self.tracker, outcomes);
    }

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(&mut self.tracker)
    }

    fn ranks_each_variant(&self) -> bool {
        true
    }

    fn coverage_use(&self) -> CoverageUse {
        CoverageUse::Feature
    }

    fn orders_first_build(&self, context: BuildContext<'_>) -> bool {
        FEATURES[self.features[0]].is_from_source() && context.source_evidence.is_some()
    }

    fn learns_from_order(&self) -> bool {
        false
    }
}
