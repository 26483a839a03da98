//! Measures how often each file changed together with the changed files, in earlier commits.

use failfirst_engine::history::Change;
use foldhash::{HashMap, HashSet};

use crate::source::index::terms::{self, Term};

/// The commits that are added to the count, so that one shared commit is not taken for a rule.
const SMOOTHING: f64 = 2.0;

/// The files of the earlier commits that changed one of the changed files.
pub(super) struct CoChange {
    commits: f64,
    counts: HashMap<Term, f64>,
}

impl CoChange {
    /// `commits` has the terms of each earlier commit's paths.
    pub(super) fn new(commits: &[Vec<Term>], change: &Change) -> Self {
        let changed: HashSet<_> =
            change.files.iter().map(|file| terms::identifier(file.base_path())).collect();
        let mut found = Self { commits: 0.0, counts: HashMap::default() };
        for paths in commits {
            let shared: Vec<_> = paths.iter().filter(|path| changed.contains(path)).collect();
            found.commits += f64::from(!shared.is_empty());
            // A file always changes together with itself, which says nothing.
            for path in paths.iter().filter(|path| shared.iter().any(|other| other != path)) {
                *found.counts.entry(*path).or_default() += 1.0;
            }
        }
        found
    }

    /// Returns the share of those commits that changed this file too.
    pub(super) fn share(&self, path: &str) -> f64 {
        self.counts
            .get(&terms::identifier(path))
            .map_or(0.0, |count| count / (self.commits + SMOOTHING))
    }
}
