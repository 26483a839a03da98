//! Finds the builds that tested a service's merge of a pull request into its target.

use failfirst_extractors::PullRequestMerge;
use jiff::Timestamp;

use super::BuildIndex;

/// What a build's logs say of the merge that it tested.
pub struct TestedMerge<'a> {
    pub commits: &'a PullRequestMerge,
    /// When the build's first job started.
    pub started_at: Option<Timestamp>,
}

impl BuildIndex<'_> {
    /// Returns the merge that each loaded build tested, if any, oldest build first.
    pub fn tested_merges(&self) -> impl Iterator<Item = Option<TestedMerge<'_>>> {
        self.builds.iter().map(|build| {
            let jobs = build.jobs.values().flatten().map(|&job| &self.entries[job].summary);
            // A job that is restarted merges anew, so the earliest job's merge is the build's.
            let merges = jobs.filter_map(|job| Some((job.facts.merge.as_ref()?, job.started_at)));
            let (commits, _) =
                merges.min_by_key(|&(merge, start)| (merge.head.is_none(), start))?;
            Some(TestedMerge { commits, started_at: build.start })
        })
    }
}
