//! Every policy. A new one is a file here and a line in [`POLICIES`].

mod arms;
pub mod auto;
mod by_feature;
mod covering;
mod epsilon_greedy;
mod frrmab;
mod genetic;
mod optimal;
mod original;
mod quickest;
mod random;
mod recent;
mod retecs;
pub mod tracked;
mod trees;
mod ucb;

use super::policy::Entry;

pub(super) const POLICIES: &[Entry] = &[
    auto::AUTO,
    frrmab::FRRMAB,
    ucb::UCB,
    ucb::UCB1,
    epsilon_greedy::EPSILON_GREEDY,
    epsilon_greedy::GREEDY,
    trees::LAMBDAMART,
    trees::FOREST,
    retecs::RETECS,
    retecs::SORTING,
    retecs::WEIGHTING,
    by_feature::FEATURE,
    by_feature::COMPREHENSIVE,
    covering::TOTAL,
    covering::ADDITIONAL,
    covering::ART,
    covering::GENETIC,
    covering::ECHELON,
    covering::ECHELON_TIME,
    random::RANDOM,
    recent::RECENT,
    quickest::QUICKEST,
    original::ORIGINAL,
    optimal::OPTIMAL,
    genetic::GENETIC,
];

/// The greatest weight of exploration that a policy takes. It only keeps the arithmetic finite.
const MAX_C: f64 = 1e6;
