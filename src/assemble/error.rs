//! Why a history could not be assembled from a store.

use failfirst_engine::history::UnorderedBuild;

use crate::common::config;
use crate::store;

/// A failure to assemble a test history: the store is unreadable, a rule in `failfirst.toml` is
/// invalid, or a build has no number or start time to sort it by.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    Unordered(#[from] UnorderedBuild),
}
