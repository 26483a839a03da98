//! The commits that Jenkins found since a job's previous build. It gives their paths, and no lines.

use failfirst_engine::history::Change;
use serde::Deserialize;

use crate::harvest::service::compare::Answer;
use crate::store::Finding;

pub const FIELDS: &str =
    "changeSet[items[commitId,affectedPaths]],changeSets[items[commitId,affectedPaths]]";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChangeSets {
    /// Of a freestyle job.
    change_set: Option<ChangeSet>,
    /// Of a pipeline: one for each repository, its shared libraries included.
    change_sets: Option<Vec<ChangeSet>>,
}

#[derive(Deserialize)]
struct ChangeSet {
    items: Option<Vec<Item>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    commit_id: Option<String>,
    affected_paths: Option<Vec<String>>,
}

impl ChangeSets {
    /// From the set that holds the build's commit.
    pub fn into_answer(self, commit: &str) -> Answer {
        let sets = self.change_set.into_iter().chain(self.change_sets.into_iter().flatten());
        let is_own = |item: &Item| item.commit_id.as_deref() == Some(commit);
        let items = sets.filter_map(|set| set.items).find(|items| items.iter().any(is_own));
        let paths = items.ok_or(Finding::Gone)?.into_iter().filter_map(|item| item.affected_paths);
        Ok(Change::of_paths(paths.flatten()))
    }
}
