//! Counts which tests failed in the builds that changed each file.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::history::{Change, ChangedFile, Renumber, Renumbering, TestId};

/// The most files that a build may change and still count toward per-file failure rates. A larger
/// change says little about any one file, and counting it would take files × failures.
const MOST_FILES: usize = 100;

/// The failures that have accompanied each file's changes, by the file's path.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct FileHistory(HashMap<String, FileCounts>);

#[derive(Clone, Default, Serialize, Deserialize)]
struct FileCounts {
    changes: u32,
    /// For each test: in how many of the builds that changed this file it failed, and in how many
    /// of them it failed after passing its previous run.
    tests: HashMap<TestId, (u32, u32)>,
}

/// How often a test failed in the earlier builds that changed the same files as this one. Each rate
/// is computed for each changed file, and the greatest is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct FileRates {
    /// The share of the earlier builds that changed a file in which the test failed.
    pub(super) failed: f64,
    /// The share of the earlier builds that changed a file in which the test failed after passing
    /// its previous run.
    pub(super) broke: f64,
}

impl FileHistory {
    /// Returns a function that gives a test's failure rates in the earlier builds that changed the
    /// same files as `change`. Returns `None` if none of those files has changed before.
    pub(super) fn rates(&self, change: &Change) -> Option<impl Fn(TestId) -> FileRates + use<>> {
        let mut known = change.files.iter().filter_map(|file| self.counts(file)).peekable();
        known.peek()?;
        let mut rates: HashMap<TestId, FileRates> = HashMap::default();
        for FileCounts { changes, tests } in known {
            for (&test, &(failures, breaks)) in tests {
                let FileRates { failed, broke } = rates.entry(test).or_default();
                *failed = failed.max(f64::from(failures) / f64::from(*changes));
                *broke = broke.max(f64::from(breaks) / f64::from(*changes));
            }
        }
        Some(move |test| rates.get(&test).copied().unwrap_or_default())
    }

    /// Records a build's change and failures. `failures` has each failing test of each variant, and
    /// whether it passed its previous run.
    pub(super) fn add(&mut self, change: &Change, mut failures: Vec<(TestId, bool)>) {
        failures.sort_unstable_by_key(|&(test, broke)| (test, !broke));
        failures.dedup_by_key(|&mut (test, _)| test);
        for file in &change.files {
            // After a rename the old path keeps its counts too, since the branch may never be
            // merged.
            if !self.0.contains_key(&file.path)
                && let Some(inherited) = self.counts(file).cloned()
            {
                self.0.insert(file.path.clone(), inherited);
            }
            if change.files.len() <= MOST_FILES {
                let counts = self.0.entry(file.path.clone()).or_default();
                counts.changes += 1;
                for &(test, broke) in &failures {
                    let (failures, breaks) = counts.tests.entry(test).or_default();
                    (*failures, *breaks) = (*failures + 1, *breaks + u32::from(broke));
                }
            }
        }
    }

    fn counts(&self, file: &ChangedFile) -> Option<&FileCounts> {
        self.0.get(&file.path).or_else(|| self.0.get(file.old_path.as_ref()?))
    }
}

impl Renumber for FileHistory {
    fn renumber(&mut self, ids: &Renumbering) {
        self.0.values_mut().for_each(|counts| counts.tests.renumber(ids));
    }
}
