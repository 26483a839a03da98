//! Why a replay is refused.

/// Why a plan cannot be replayed on a history.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// The budget is a time or a share of it, and the history has no durations.
    #[error(
        "{dataset} has no durations to spend a budget of {budget} on; give a count, such as 50tests"
    )]
    NoDurations { dataset: String, budget: String },
    /// A policy or a selection needs coverage, and the history has none.
    #[error(
        "{user} needs coverage, and no build of {dataset} has any from an earlier commit; pass --coverage to `replay`, or store some with `record --coverage` and, for builds that are in the store already, harvest again with --repo"
    )]
    NoCoverage { dataset: String, user: String },
    /// This policy learns from a history, so it cannot be scored against a fault matrix.
    #[error(
        "{0} needs a history; against --faults, choose random, original or a policy that uses coverage"
    )]
    NeedsHistory(String),
    /// [`Plan::score_from`](super::Plan::score_from) names a build that the history lacks.
    #[error("{dataset} has no build \"{build}\" to score from; name one as its dataset does")]
    NoSuchBuild { dataset: String, build: String },
}
