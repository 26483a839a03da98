//! Which tests failed when each file changed.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::history::{Change, ChangedFile, Renumber, Renumbering, TestId};

/// A change of more files says little about any one, and counting it would take files × failures.
const MOST_FILES: usize = 100;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct FileHistory(HashMap<String, FilePast>);

#[derive(Clone, Default, Serialize, Deserialize)]
struct FilePast {
    changes: u32,
    /// At how many of them a test failed, and at how many it did so after a pass.
    tests: HashMap<TestId, (u32, u32)>,
}

/// Each is the greatest over the files of a change.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct FileRates {
    /// The share of a file's earlier changes at which the test failed.
    pub(super) failed: f64,
    /// The share at which it failed after a pass.
    pub(super) broke: f64,
}

impl FileHistory {
    /// Those of any test. None if no file of the change has changed before.
    pub(super) fn rates(&self, change: &Change) -> Option<impl Fn(TestId) -> FileRates + use<>> {
        let mut pasts = change.files.iter().filter_map(|file| self.past(file)).peekable();
        pasts.peek()?;
        let mut rates: HashMap<TestId, FileRates> = HashMap::default();
        for FilePast { changes, tests } in pasts {
            for (&test, &(failures, breaks)) in tests {
                let FileRates { failed, broke } = rates.entry(test).or_default();
                *failed = failed.max(f64::from(failures) / f64::from(*changes));
                *broke = broke.max(f64::from(breaks) / f64::from(*changes));
            }
        }
        Some(move |test| rates.get(&test).copied().unwrap_or_default())
    }

    /// Takes in a build: each failure in each variant, and whether it followed a pass.
    pub(super) fn add(&mut self, change: &Change, mut failures: Vec<(TestId, bool)>) {
        failures.sort_unstable_by_key(|&(test, broke)| (test, !broke));
        failures.dedup_by_key(|&mut (test, _)| test);
        for file in &change.files {
            // The old path keeps its past, since the rename may be on a branch that is never merged.
            if !self.0.contains_key(&file.path)
                && let Some(inherited) = self.past(file).cloned()
            {
                self.0.insert(file.path.clone(), inherited);
            }
            if change.files.len() <= MOST_FILES {
                let past = self.0.entry(file.path.clone()).or_default();
                past.changes += 1;
                for &(test, broke) in &failures {
                    let (failures, breaks) = past.tests.entry(test).or_default();
                    (*failures, *breaks) = (*failures + 1, *breaks + u32::from(broke));
                }
            }
        }
    }

    fn past(&self, file: &ChangedFile) -> Option<&FilePast> {
        self.0.get(&file.path).or_else(|| self.0.get(file.old_path.as_ref()?))
    }
}

impl Renumber for FileHistory {
    fn renumber(&mut self, ids: &Renumbering) {
        self.0.values_mut().for_each(|past| past.tests.renumber(ids));
    }
}
