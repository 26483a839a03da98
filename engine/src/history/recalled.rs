//! The coverage that was known before a build.

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::Change;
use crate::matrix::Coverage;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Recalled {
    pub snapshot: Snapshot,
    /// The build's change, with the coverage's own paths and lines on its old side. With none, the
    /// change is taken as it is.
    pub carried: Option<Change>,
}

/// One run's coverage. A history may refer to more than memory holds, so it is fetched when needed.
#[derive(Clone)]
pub struct Snapshot {
    /// Differs whenever the coverage does.
    pub id: String,
    pub fetch: Arc<dyn Fn() -> Option<Arc<Coverage>> + Send + Sync>,
}

impl Snapshot {
    pub fn held(id: String, coverage: Arc<Coverage>) -> Self {
        Self { id, fetch: Arc::new(move || Some(Arc::clone(&coverage))) }
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Snapshot {}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.id)
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.id)
    }
}
