//! Finds GitLab's pipelines, and their jobs in as few requests as it can.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::replies::{self, CHILD, Job, Pipeline};
use super::{GitLab, PAGE};
use crate::harvest::service::http::{Failure, Kind, Pages};
use crate::harvest::service::listing::Listing;
use crate::harvest::service::provider::Run;
use crate::store::BuildRecord;

/// Jobs' ids and times agree in order only roughly.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_mins(1);

/// A child has its parent's commit.
type Commit = Option<String>;

#[derive(Default)]
pub(super) struct Known {
    /// The pipelines that are no children, by their runs' ids.
    pub(super) parents: HashMap<String, Pipeline>,
    /// An old server does not say which are children, so some of these may not be.
    children_at: HashMap<Commit, BTreeMap<u64, Pipeline>>,
    jobs: HashMap<u64, Vec<Job>>,
    /// `jobs` is whole for the wanted pipelines that were created after this.
    walked_to: Option<Timestamp>,
}

impl GitLab<'_> {
    pub(super) async fn list_pipelines(
        &mut self,
        listing: &mut Listing<'_>,
    ) -> Result<(), Failure> {
        // The server applies the horizon, since an old pipeline that was retried lies behind it.
        let horizon = listing.horizon.take();
        let filter = listing.filter;
        let mut query = Vec::new();
        query.extend(filter.only_branch().map(|branch| ("ref", branch.to_owned())));
        query.extend(horizon.max(filter.since).map(|time| ("updated_after", time.to_string())));

        let mut listed = Vec::new();
        let mut oldest = None;
        self.each_page(&query, filter.until, |page| {
            let parents = page.iter().filter(|pipeline| !pipeline.is_child());
            let wants_more = listing.take_page(parents.map(to_run));
            oldest = page.last().and_then(|last| last.created_at).filter(|_| !wants_more);
            listed.extend(page);
            wants_more
        })
        .await?;

        let mut query_of_children = query.clone();
        query_of_children.push(("source", CHILD.to_owned()));
        let children = self.each_page(&query_of_children, None, |mut page| {
            // A server that ignores the filter gives none, and so is asked only once.
            page.retain(Pipeline::is_child);
            let wants_more = page.last().is_some_and(|last| last.created_at >= oldest);
            listed.extend(page);
            wants_more
        });
        match children.await {
            Err(failure) if failure.kind != Kind::Rejected => return Err(failure),
            _ => {}
        }

        // Retrying a child's job need not touch the parent.
        let is_old_child =
            |pipeline: &&Pipeline| pipeline.is_child() && pipeline.created_at < horizon;
        let commits: BTreeSet<String> =
            listed.iter().filter(is_old_child).filter_map(|child| child.sha.clone()).collect();
        for commit in commits {
            let take = |page: Vec<Pipeline>| {
                listing.take_page(page.iter().filter(|pipeline| !pipeline.is_child()).map(to_run));
                listed.extend(page);
                true
            };
            self.each_page(&[("sha", commit)], None, take).await?;
        }

        listed.into_iter().for_each(|pipeline| self.known.add(pipeline));
        listing.horizon = horizon;
        listing.revise(|run| self.known.add_children_to_version(run));
        Ok(())
    }

    /// The listing cannot tell, since filters and earlier harvests hide pipelines from it.
    pub(super) async fn is_alone_on_its_commit(&self, root: &Pipeline) -> Result<bool, Failure> {
        let mut is_alone = true;
        let take = |page: Vec<Pipeline>| {
            is_alone = page
                .iter()
                .all(|other| other.id == root.id || other.is_child() || other.sha != root.sha);
            is_alone
        };
        self.each_page(&[("sha", root.sha.clone().unwrap_or_default())], None, take).await?;
        Ok(is_alone)
    }

    /// Shows `take` the pipelines, newest first, while it asks for more. Where the server serves
    /// no deeper page, a new query goes on from the oldest seen.
    async fn each_page(
        &self,
        query: &[(&str, String)],
        mut until: Option<Timestamp>,
        mut take: impl FnMut(Vec<Pipeline>) -> bool,
    ) -> Result<(), Failure> {
        loop {
            let after_it = |time: Timestamp| time.checked_add(SignedDuration::from_secs(1)).ok();
            let before = until.and_then(after_it).map(|time| format!("{time:.3}"));
            let mut query: Vec<_> =
                query.iter().map(|(key, value)| (*key, value.as_str())).collect();
            query.extend(before.as_deref().map(|before| ("created_before", before)));
            query.push(PAGE);

            let mut pages = Pages::from(self.url(&["pipelines"], &query));
            let mut oldest = None;
            loop {
                match pages.next::<Vec<Pipeline>>(&self.client).await {
                    Ok(Some(page)) if !page.is_empty() => {
                        oldest = page.last().and_then(|last| last.created_at);
                        if !take(page) {
                            return Ok(());
                        }
                    }
                    Ok(_) => return Ok(()),
                    Err(failure) => {
                        let has_moved =
                            oldest.is_some_and(|oldest| until.is_none_or(|until| oldest < until));
                        if failure.kind == Kind::TooDeep && has_moved {
                            break;
                        } else {
                            return Err(failure);
                        }
                    }
                }
            }
            until = oldest;
        }
    }

    /// The list of all the project's jobs gives 100 for a request, with retries and children's jobs.
    /// It is left when asking the remaining pipelines one by one has become as cheap.
    pub(super) async fn walk_jobs(&mut self, runs: &[Run]) -> Result<(), Failure> {
        let commits: HashSet<&Commit> = runs.iter().map(|run| &run.build.commit).collect();
        let keyset = [("pagination", "keyset"), ("order_by", "id"), ("sort", "desc"), PAGE];
        let mut pages = Pages::from(self.url(&["jobs"], &keyset));
        let mut remaining = runs.len();
        let mut idle_pages = 0;
        while idle_pages < remaining {
            let page: Vec<Job> = match pages.next(&self.client).await {
                Ok(page) => page.unwrap_or_default(),
                Err(failure) if failure.is_fatal() => return Err(failure),
                Err(_) => break,
            };
            let reached = match page.last().filter(|_| pages.has_more()) {
                Some(last) => last.created_at.and_then(|time| time.checked_add(CLOCK_SLACK).ok()),
                None => Some(Timestamp::MIN),
            };
            for mut job in page {
                // Without their pipelines, the jobs of this list cannot be used.
                let Some(pipeline) = job.pipeline.take() else {
                    self.known.walked_to = None;
                    return Ok(());
                };
                if commits.contains(&pipeline.sha) {
                    self.known.add_job(job, *pipeline);
                }
            }
            self.known.walked_to = reached.or(self.known.walked_to);
            let covered = runs
                .partition_point(|run| self.known.walked_to.is_some_and(|to| run.created_at > to));
            idle_pages = if runs.len() - covered < remaining { 0 } else { idle_pages + 1 };
            remaining = runs.len() - covered;
            self.client.progress.detail(&format!("(jobs of {covered})"));
        }
        Ok(())
    }
}

impl Known {
    fn add(&mut self, pipeline: Pipeline) {
        if pipeline.is_child() {
            self.children_at.entry(pipeline.sha.clone()).or_default().insert(pipeline.id, pipeline);
        } else {
            self.parents.insert(pipeline.id.to_string(), pipeline);
        }
    }

    fn add_job(&mut self, job: Job, pipeline: Pipeline) {
        self.jobs.entry(pipeline.id).or_default().push(job);
        if !self.is_parent(&pipeline) && (pipeline.is_child() || pipeline.source.is_none()) {
            let children = self.children_at.entry(pipeline.sha.clone()).or_default();
            children.entry(pipeline.id).or_insert(pipeline);
        }
    }

    fn is_parent(&self, pipeline: &Pipeline) -> bool {
        self.parents.contains_key(&pipeline.id.to_string())
    }

    fn add_children_to_version(&self, run: &mut Run) {
        let children = self.possible_children(&self.parents[&run.id]);
        let changed = children.filter_map(|(_, child)| child.updated_at).max();
        if let Some((version, changed)) = run.version.as_mut().zip(changed) {
            *version += &format!(" {changed}");
        }
    }

    pub(super) fn possible_children(
        &self,
        root: &Pipeline,
    ) -> impl Iterator<Item = (u64, &Pipeline)> {
        let later = self.children_at.get(&root.sha).map(|children| children.range(root.id..));
        later.into_iter().flatten().map(|(&id, child)| (id, child))
    }

    /// A trigger job can also start a pipeline that stands alone, here or in another project.
    pub(super) fn is_child_of(&self, downstream: &Pipeline, root: &Pipeline) -> bool {
        let is_here = match downstream.project_id.zip(root.project_id) {
            Some((theirs, ours)) => theirs == ours,
            None => downstream.sha == root.sha,
        };
        is_here
            && !self.is_parent(downstream)
            && (downstream.is_child() || downstream.source.is_none())
    }

    pub(super) fn is_walked(&self, pipeline: &Pipeline) -> bool {
        self.walked_to.is_some_and(|to| to == Timestamp::MIN || pipeline.created_at > Some(to))
    }

    /// None if they must be asked for. A child that showed no jobs may have been made since.
    pub(super) fn walked_jobs(&self, pipeline: &Pipeline) -> Option<Vec<Job>> {
        let jobs = self.jobs.get(&pipeline.id).cloned();
        jobs.or(self.is_parent(pipeline).then(Vec::new)).filter(|_| self.is_walked(pipeline))
    }
}

pub(in crate::harvest) fn to_run(pipeline: &Pipeline) -> Run {
    let Pipeline { id, sha, reference, source, status, created_at, updated_at, .. } =
        pipeline.clone();
    let changed = updated_at.map(|time| time.to_string()).unwrap_or_default();
    Run {
        id: id.to_string(),
        build: BuildRecord {
            started_at: created_at,
            ..replies::build_record(id, sha, reference, source)
        },
        created_at: created_at.unwrap_or_else(Timestamp::now),
        workflow: Vec::new(),
        has_verdict: matches!(status.as_deref(), Some("success" | "failed" | "manual")),
        version: pipeline.is_over().then(|| format!("{} {changed}", status.unwrap_or_default())),
    }
}
