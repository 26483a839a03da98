//! Reads a Jenkins build's change sets: the commits since the previous build, with the paths that
//! they touched but no lines.

use failfirst_engine::history::Change;
use serde::Deserialize;

use crate::harvest::service::ci_provider_trait::ComparisonResult;
use crate::store::ChangeStatus;

/// The value of Jenkins's `tree` query parameter that selects a build's change sets: its new
/// commits and their paths.
pub const FIELDS: &str =
    "changeSet[items[commitId,affectedPaths]],changeSets[items[commitId,affectedPaths]]";

/// The change sets of one Jenkins build.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChangeSets {
    /// A freestyle job's only change set.
    change_set: Option<ChangeSet>,
    /// A pipeline's change sets: one for each repository, its shared libraries included.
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
    /// Returns the paths in the change set that contains `commit`, the build's own commit.
    pub fn into_change(self, commit: &str) -> ComparisonResult {
        let sets = self.change_set.into_iter().chain(self.change_sets.into_iter().flatten());
        let is_own = |item: &Item| item.commit_id.as_deref() == Some(commit);
        let items = sets.filter_map(|set| set.items).find(|items| items.iter().any(is_own));
        let paths =
            items.ok_or(ChangeStatus::Gone)?.into_iter().filter_map(|item| item.affected_paths);
        Ok(Change::from_paths(paths.flatten()))
    }
}
