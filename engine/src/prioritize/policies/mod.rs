//! The built-in policies. A new one is a file here and a line in [`POLICIES`].

pub mod auto;
mod bandit;
mod by_coverage;
mod by_feature;
mod epsilon_greedy;
pub mod feature_rows;
mod frrmab;
mod genetic_oracle;
mod optimal_oracle;
mod original_order;
mod random_and_quickest;
mod recent_failures;
mod retecs;
mod tree_ensembles;
mod ucb;

use super::policy_factory::PolicyEntry;

pub(super) const POLICIES: &[PolicyEntry] = &[
    auto::AUTO,
    frrmab::FRRMAB,
    ucb::UCB,
    ucb::UCB1,
    epsilon_greedy::EPSILON_GREEDY,
    epsilon_greedy::GREEDY,
    tree_ensembles::LAMBDAMART,
    tree_ensembles::FOREST,
    retecs::RETECS,
    retecs::SORTING,
    retecs::WEIGHTING,
    by_feature::FEATURE,
    by_feature::COMPREHENSIVE,
    by_feature::BM25,
    by_coverage::TOTAL,
    by_coverage::ADDITIONAL,
    by_coverage::ART,
    by_coverage::GENETIC,
    by_coverage::ECHELON,
    by_coverage::ECHELON_TIME,
    random_and_quickest::RANDOM,
    recent_failures::RECENT,
    random_and_quickest::QUICKEST,
    original_order::ORIGINAL,
    optimal_oracle::OPTIMAL,
    genetic_oracle::GENETIC,
];
