//! Collects the runs that a provider lists, and tells it when to stop.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use failfirst_engine::progress::Progress;
use jiff::Timestamp;

use super::Filter;
use super::provider::Run;

/// Of the branches, workflows or events that a filter turned away, so many are named.
const VALUES_NAMED: usize = 8;

#[derive(Clone)]
pub(super) struct Listing<'a> {
    pub(super) filter: &'a Filter,
    /// Nothing that is older has changed since an earlier harvest.
    pub(super) horizon: Option<Timestamp>,
    /// The runs that an earlier harvest left unfinished. They are wanted beyond `max_builds`.
    pub(super) owed: HashSet<&'a str>,
    progress: &'a dyn Progress,
    /// Pages shift as builds arrive, so a run may come twice.
    seen: HashSet<String>,
    runs: Vec<Run>,
    /// The branches, workflows and events of the runs that the filter turned away.
    turned_away: [BTreeSet<String>; 3],
}

impl<'a> Listing<'a> {
    pub(super) fn new(
        filter: &'a Filter,
        horizon: Option<Timestamp>,
        progress: &'a dyn Progress,
    ) -> Self {
        let (owed, seen, runs, turned_away) = Default::default();
        Self { filter, horizon, owed, progress, seen, runs, turned_away }
    }

    /// Takes a page of runs, and says whether older ones are wanted.
    pub(super) fn take_page(&mut self, page: impl IntoIterator<Item = Run>) -> bool {
        let mut oldest = Timestamp::MAX;
        for run in page {
            oldest = oldest.min(run.created_at);
            if self.seen.insert(run.id.clone()) {
                self.progress.step();
                self.take(run);
            }
        }
        // One more than is wanted shows that the last wanted build has no runs left to come.
        let has_enough = self.filter.max_builds.is_some_and(|wanted| {
            let newer = self.runs.iter().filter(|run| run.created_at >= oldest);
            newer.map(|run| &run.build.name).collect::<HashSet<_>>().len() > wanted
                && self.owed.iter().all(|&id| self.seen.contains(id))
        });
        !has_enough && self.filter.since.max(self.horizon).is_none_or(|floor| oldest >= floor)
    }

    fn take(&mut self, run: Run) {
        if self.filter.accepts(&run) {
            return self.runs.push(run);
        }
        let values = [run.build.branch, run.workflow.into_iter().next(), run.build.event];
        for (named, value) in self.turned_away.iter_mut().zip(values) {
            named.extend(value.filter(|_| named.len() < VALUES_NAMED));
        }
    }

    /// Lets a provider add what it learned of the runs after it listed them.
    pub(super) fn revise(&mut self, change: impl FnMut(&mut Run)) {
        self.runs.iter_mut().for_each(change);
    }

    /// The wanted runs, newest first.
    pub(super) fn finish(mut self) -> Vec<Run> {
        if self.runs.is_empty() && self.horizon.is_none() && !self.seen.is_empty() {
            let kinds = ["branches", "workflows", "events"].iter().zip(&self.turned_away);
            let others = kinds.filter(|(_, values)| !values.is_empty()).map(|(kind, values)| {
                format!("; other {kind}: {}", values.iter().cloned().collect::<Vec<_>>().join(", "))
            });
            self.progress.note(&format!(
                "no build fits {}{}",
                self.filter,
                others.collect::<String>()
            ));
        }
        self.runs.sort_by_key(|run| Reverse(run.created_at));
        let wanted = self.filter.max_builds.unwrap_or(usize::MAX);
        let mut builds = HashSet::new();
        self.runs.retain(|run| {
            builds.contains(&run.build.name)
                || builds.len() < wanted && builds.insert(run.build.name.clone())
                || self.owed.contains(&*run.id)
        });
        self.runs
    }
}
