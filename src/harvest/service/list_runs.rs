//! Collects and filters the runs that a CI service lists page by page, and decides when no more
//! pages are needed.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use failfirst_engine::progress::Progress;
use jiff::Timestamp;

use super::BuildFilter;
use super::ci_run::Run;

/// The most branches, workflows or events to suggest when a filter matches no build.
const MAX_SUGGESTIONS: usize = 8;

/// The runs listed so far that pass the user's filter.
#[derive(Clone)]
pub(super) struct Listing<'a> {
    pub(super) filter: &'a BuildFilter,
    /// The creation time at which listing can stop, since no older run has changed since an earlier
    /// harvest.
    pub(super) cutoff: Option<Timestamp>,
    /// The ids of the runs that an earlier harvest left incomplete. They are kept even beyond
    /// `max_builds`.
    pub(super) incomplete_runs: HashSet<&'a str>,
    progress: &'a dyn Progress,
    /// The ids of the runs listed so far. Pages shift as builds arrive, so a run may be listed
    /// twice.
    seen: HashSet<String>,
    /// The runs that the user's filter accepted. The code for a CI service may update them with
    /// what it learns later in the listing.
    pub(super) runs: Vec<Run>,
    /// The branches, workflows and events of the runs that the filter rejected.
    rejected: [BTreeSet<String>; 3],
}

impl<'a> Listing<'a> {
    pub(super) fn new(filter: &'a BuildFilter, progress: &'a dyn Progress) -> Self {
        let (incomplete_runs, seen, runs, rejected) = Default::default();
        Self { filter, cutoff: None, incomplete_runs, progress, seen, runs, rejected }
    }

    /// Adds a page of runs, and returns whether older ones are needed.
    pub(super) fn add_page(&mut self, page: impl IntoIterator<Item = Run>) -> bool {
        let mut oldest = Timestamp::MAX;
        for run in page {
            oldest = oldest.min(run.created_at);
            if self.seen.insert(run.id.clone()) {
                self.progress.step();
                self.add(run);
            }
        }
        // Seeing one build more than `max_builds` shows that the last wanted build has no more
        // runs.
        let has_enough = self.filter.max_builds.is_some_and(|max_builds| {
            let newer = self.runs.iter().filter(|run| run.created_at >= oldest);
            newer.map(|run| &run.build.name).collect::<HashSet<_>>().len() > max_builds
                && self.incomplete_runs.iter().all(|&id| self.seen.contains(id))
        });
        !has_enough && self.filter.since.max(self.cutoff).is_none_or(|floor| oldest >= floor)
    }

    fn add(&mut self, run: Run) {
        if self.filter.accepts(&run) {
            return self.runs.push(run);
        }
        let values = [run.build.branch, run.workflow.into_iter().next(), run.build.event];
        for (suggestions, value) in self.rejected.iter_mut().zip(values) {
            suggestions.extend(value.filter(|_| suggestions.len() < MAX_SUGGESTIONS));
        }
    }

    /// Returns the runs that the user's filter selects, newest first. If it rejected them all, the
    /// user is told which branches, workflows and events the runs had.
    pub(super) fn finish(mut self) -> Vec<Run> {
        if self.runs.is_empty() && self.cutoff.is_none() && !self.seen.is_empty() {
            let kinds = ["branches", "workflows", "events"].iter().zip(&self.rejected);
            let mut note = format!("no build matches {}", self.filter);
            for (kind, values) in kinds.filter(|(_, values)| !values.is_empty()) {
                let values: Vec<&str> = values.iter().map(String::as_str).collect();
                note += &format!("; other {kind}: {}", values.join(", "));
            }
            self.progress.note(&note);
        }
        self.runs.sort_by_key(|run| Reverse(run.created_at));
        let max_builds = self.filter.max_builds.unwrap_or(usize::MAX);
        let mut builds = HashSet::new();
        self.runs.retain(|run| {
            builds.contains(&run.build.name)
                || builds.len() < max_builds && builds.insert(run.build.name.clone())
                || self.incomplete_runs.contains(&*run.id)
        });
        self.runs
    }
}
