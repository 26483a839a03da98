//! How a job's list of tests is known, which decides whether the job can be scored.

use serde::{Deserialize, Serialize};

use super::History;

/// How the list of tests that a job ran is known, from the most to the least reliable.
///
/// Many runners name only the tests that fail. Ordering a list that was drawn from such a job's own
/// results would be trivial, so only a complete list is scored. Policies learn from every job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum TestList {
    /// The job names its tests, or they were inferred from an earlier job or from the source code.
    #[default]
    Complete,
    /// The job's tests were inferred from a later job.
    Later,
    /// Some of the tests that the job ran are missing.
    Partial,
}

impl TestList {
    /// Every kind of list, from the most to the least reliable.
    pub const ALL: [Self; 3] = [Self::Complete, Self::Later, Self::Partial];

    /// Returns the name in lower case, as it is serialized.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Later => "later",
            Self::Partial => "partial",
        }
    }

    /// Whether a job with such a list counts toward a replay's scores.
    pub fn is_scored(self) -> bool {
        self == Self::Complete
    }
}

impl History {
    /// Removes the inferred results. The jobs that had any are left with a partial list of tests.
    pub fn remove_inferred(&mut self) {
        for job in &mut self.jobs {
            if job.results.extract_if(.., |result| result.inferred).count() > 0 {
                job.test_list = TestList::Partial;
            }
        }
    }
}
