//! A build's reference to the per-test coverage that was available before it ran.

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::Change;
use crate::coverage_matrix::Coverage;

/// The coverage that was available before a build ran, and how the build's change maps onto it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct BuildCoverage {
    /// The coverage, which is usually that of an earlier commit.
    pub measured: LazyCoverage,
    /// The build's diff, with its paths and line numbers before the change translated to those of
    /// the commit whose coverage was measured. If this is `None`, the build's diff is used as it
    /// is.
    pub mapped_change: Option<Change>,
}

/// One test run's coverage, loaded on demand, since a history may refer to more coverage than fits
/// in memory.
#[derive(Clone)]
pub struct LazyCoverage {
    /// A key that identifies the coverage. Different coverage must have a different key.
    pub id: String,
    /// Loads the coverage, or returns `None` if it is no longer available.
    pub fetch: Arc<dyn Fn() -> Option<Arc<Coverage>> + Send + Sync>,
}

impl LazyCoverage {
    /// Wraps coverage that is already in memory.
    pub fn loaded(id: String, coverage: Arc<Coverage>) -> Self {
        Self { id, fetch: Arc::new(move || Some(Arc::clone(&coverage))) }
    }
}

impl PartialEq for LazyCoverage {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for LazyCoverage {}

impl fmt::Debug for LazyCoverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.id)
    }
}

impl Serialize for LazyCoverage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.id)
    }
}
