//! Lists a GitLab project's pipelines, and prefetches their jobs in as few requests as possible.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use jiff::{SignedDuration, Timestamp};
use url::Url;

use super::responses::{CHILD, Job, Pipeline};
use crate::harvest::service::ci_run::Run;
use crate::harvest::service::http::{Client, ErrorKind, PER_PAGE, Pages, RequestResult};
use crate::harvest::service::list_runs::Listing;

/// The safety margin on how far back in time GitLab's list of a project's jobs counts as read. The
/// list is sorted by id, and so only roughly by creation time.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_mins(1);

/// The hash of a pipeline's commit. A child pipeline has the same commit as its parent.
type Commit = Option<String>;

/// A connection to one project on GitLab, with what has been listed of it so far.
pub(super) struct GitLab<'a> {
    pub client: Rc<Client<'a>>,
    pub project: String,
    pub index: PipelineIndex,
}

/// The pipelines that have been listed, and the jobs that have been prefetched.
#[derive(Default)]
pub(super) struct PipelineIndex {
    /// The top-level pipelines, by their ids as text.
    pub(super) parents: HashMap<String, Pipeline>,
    /// The child pipelines, by commit and id. An old GitLab server does not mark children, so some
    /// of these may really be top-level pipelines.
    children_by_commit: HashMap<Commit, BTreeMap<u64, Pipeline>>,
    /// The prefetched jobs, by their pipeline's id.
    jobs: HashMap<u64, Vec<Job>>,
    /// How far back the jobs have been prefetched: every pipeline to be harvested that was created
    /// after this time has all its jobs in `jobs`.
    prefetched_to: Option<Timestamp>,
}

impl GitLab<'_> {
    /// Builds a URL below the project in the API.
    pub(super) fn url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        self.client.url(&[&["projects", &self.project], path].concat(), query)
    }

    /// Adds the top-level pipelines to `listing`, and indexes them and their children.
    pub(super) async fn list_pipelines(&mut self, listing: &mut Listing<'_>) -> RequestResult<()> {
        // The server applies the cutoff, by update time, since an old pipeline may have been
        // retried.
        let cutoff = listing.cutoff.take();
        let filter = listing.filter;
        let mut query = Vec::new();
        query.extend(filter.only_branch().map(|branch| ("ref", branch.to_owned())));
        query.extend(cutoff.max(filter.since).map(|time| ("updated_after", time.to_string())));

        let mut listed = Vec::new();
        let mut oldest = None;
        self.each_page(&query, filter.until, |page| {
            let parents = page.iter().filter(|pipeline| !pipeline.is_child());
            let wants_more = listing.add_page(parents.map(Pipeline::to_run));
            oldest = page.last().and_then(|last| last.created_at).filter(|_| !wants_more);
            listed.extend(page);
            wants_more
        })
        .await?;

        let mut children_query = query.clone();
        children_query.push(("source", CHILD.to_owned()));
        let children = self.each_page(&children_query, None, |mut page| {
            // A server that ignores this filter returns no children, and so is asked only once.
            page.retain(Pipeline::is_child);
            let wants_more = page.last().is_some_and(|last| last.created_at >= oldest);
            listed.extend(page);
            wants_more
        });
        match children.await {
            Err(error) if error.kind != ErrorKind::Rejected => return Err(error),
            _ => {}
        }

        // Retrying a child's job need not update the parent, so old children's parents are listed
        // too.
        let is_old_child =
            |pipeline: &&Pipeline| pipeline.is_child() && pipeline.created_at < cutoff;
        let commits: BTreeSet<String> =
            listed.iter().filter(is_old_child).filter_map(|child| child.sha.clone()).collect();
        for commit in commits {
            let visit = |page: Vec<Pipeline>| {
                let parents = page.iter().filter(|pipeline| !pipeline.is_child());
                listing.add_page(parents.map(Pipeline::to_run));
                listed.extend(page);
                true
            };
            self.each_page(&[("sha", commit)], None, visit).await?;
        }

        listed.into_iter().for_each(|pipeline| self.index.add(pipeline));
        listing.cutoff = cutoff;
        listing.runs.iter_mut().for_each(|run| self.index.add_children_to_version(run));
        Ok(())
    }

    /// Asks the server whether `root` is the only top-level pipeline on its commit. The pipelines
    /// listed so far cannot show that, since the listing omits those that the user's filters reject
    /// or an earlier harvest covered.
    pub(super) async fn is_only_pipeline_of_commit(&self, root: &Pipeline) -> RequestResult<bool> {
        let mut is_alone = true;
        let visit = |page: Vec<Pipeline>| {
            let mut others = page.iter().filter(|other| other.id != root.id && !other.is_child());
            is_alone = others.all(|other| other.sha != root.sha);
            is_alone
        };
        self.each_page(&[("sha", root.sha.clone().unwrap_or_default())], None, visit).await?;
        Ok(is_alone)
    }

    /// Passes each page of pipelines to `visit`, newest first, while it returns true. At the
    /// highest offset that the server allows, a new query continues from the oldest pipeline seen.
    async fn each_page(
        &self,
        query: &[(&str, String)],
        mut until: Option<Timestamp>,
        mut visit: impl FnMut(Vec<Pipeline>) -> bool,
    ) -> RequestResult<()> {
        loop {
            let one_second_later =
                |time: Timestamp| time.checked_add(SignedDuration::from_secs(1)).ok();
            let before = until.and_then(one_second_later).map(|time| format!("{time:.3}"));
            let mut query: Vec<_> =
                query.iter().map(|(key, value)| (*key, value.as_str())).collect();
            query.extend(before.as_deref().map(|before| ("created_before", before)));
            query.push(PER_PAGE);

            let mut pages = Pages::new(&self.client, self.url(&["pipelines"], &query));
            let mut oldest = None;
            loop {
                let has_advanced =
                    oldest.is_some_and(|oldest| until.is_none_or(|until| oldest < until));
                let page: Vec<Pipeline> = match pages.next().await {
                    Err(error) if error.kind == ErrorKind::OffsetTooHigh && has_advanced => break,
                    other => other?.unwrap_or_default(),
                };
                oldest = page.last().and_then(|last| last.created_at);
                if page.is_empty() || !visit(page) {
                    return Ok(());
                }
            }
            until = oldest;
        }
    }

    /// Prefetches jobs from the project's list of all jobs, which returns 100 for each request,
    /// retries and child pipelines included. It stops once requesting the remaining pipelines one
    /// by one would be as cheap.
    pub(super) async fn prefetch_jobs(&mut self, runs: &[Run]) -> RequestResult<()> {
        let commits: HashSet<&Commit> = runs.iter().map(|run| &run.build.commit).collect();
        let keyset = [("pagination", "keyset"), ("order_by", "id"), ("sort", "desc"), PER_PAGE];
        let mut pages = Pages::new(&self.client, self.url(&["jobs"], &keyset));
        let mut remaining = runs.len();
        let mut idle_pages = 0;
        while idle_pages < remaining {
            let page: Vec<Job> = match pages.next().await {
                Ok(page) => page.unwrap_or_default(),
                Err(error) if error.is_fatal() => return Err(error),
                Err(_) => break,
            };
            let reached = match page.last().filter(|_| pages.has_more()) {
                Some(last) => last.created_at.and_then(|time| time.checked_add(CLOCK_SLACK).ok()),
                None => Some(Timestamp::MIN),
            };
            for mut job in page {
                // Without their pipelines, the jobs of this list cannot be used.
                let Some(pipeline) = job.pipeline.take() else {
                    self.index.prefetched_to = None;
                    return Ok(());
                };
                if commits.contains(&pipeline.sha) {
                    self.index.add_job(job, *pipeline);
                }
            }
            self.index.prefetched_to = reached.or(self.index.prefetched_to);
            let is_covered =
                |run: &Run| self.index.prefetched_to.is_some_and(|to| run.created_at > to);
            let covered = runs.partition_point(is_covered);
            idle_pages = if runs.len() - covered < remaining { 0 } else { idle_pages + 1 };
            remaining = runs.len() - covered;
            self.client.progress.detail(&format!("(jobs of {covered})"));
        }
        Ok(())
    }
}

impl PipelineIndex {
    fn add(&mut self, pipeline: Pipeline) {
        if pipeline.is_child() {
            let children = self.children_by_commit.entry(pipeline.sha.clone()).or_default();
            children.insert(pipeline.id, pipeline);
        } else {
            self.parents.insert(pipeline.id.to_string(), pipeline);
        }
    }

    fn add_job(&mut self, job: Job, pipeline: Pipeline) {
        self.jobs.entry(pipeline.id).or_default().push(job);
        if self.may_be_child(&pipeline) {
            let children = self.children_by_commit.entry(pipeline.sha.clone()).or_default();
            children.entry(pipeline.id).or_insert(pipeline);
        }
    }

    fn is_parent(&self, pipeline: &Pipeline) -> bool {
        self.parents.contains_key(&pipeline.id.to_string())
    }

    /// Returns whether a pipeline is marked as a child, or could be one on an old server that marks
    /// none.
    fn may_be_child(&self, pipeline: &Pipeline) -> bool {
        !self.is_parent(pipeline) && (pipeline.is_child() || pipeline.source.is_none())
    }

    /// Appends the time of the latest update to a pipeline's possible child pipelines to
    /// `run.version`, the text that shows whether a stored run has changed. A retry in a child then
    /// counts as a change.
    fn add_children_to_version(&self, run: &mut Run) {
        let children = self.possible_children(&self.parents[&run.id]);
        let changed = children.filter_map(|child| child.updated_at).max();
        if let Some((version, changed)) = run.version.as_mut().zip(changed) {
            *version += &format!(" {changed}");
        }
    }

    /// Returns the child pipelines that could descend from `root`: later ones on the same commit.
    pub(super) fn possible_children(&self, root: &Pipeline) -> impl Iterator<Item = &Pipeline> {
        let later =
            self.children_by_commit.get(&root.sha).map(|children| children.range(root.id..));
        later.into_iter().flatten().map(|(_, child)| child)
    }

    /// Returns whether a pipeline that a trigger job started is part of `root`'s build. A trigger
    /// job can also start an independent pipeline, in this project or another.
    pub(super) fn is_child_of(&self, downstream: &Pipeline, root: &Pipeline) -> bool {
        let is_here = match downstream.project_id.zip(root.project_id) {
            Some((theirs, ours)) => theirs == ours,
            None => downstream.sha == root.sha,
        };
        is_here && self.may_be_child(downstream)
    }

    /// Returns whether prefetching went back far enough to have seen all of a pipeline's jobs.
    pub(super) fn is_prefetched(&self, pipeline: &Pipeline) -> bool {
        self.prefetched_to.is_some_and(|to| to == Timestamp::MIN || pipeline.created_at > Some(to))
    }

    /// Returns a pipeline's prefetched jobs, or `None` if they must be requested. That includes a
    /// child pipeline with no prefetched jobs, which may have been created after the prefetch.
    pub(super) fn prefetched_jobs(&self, pipeline: &Pipeline) -> Option<Vec<Job>> {
        let jobs = self.jobs.get(&pipeline.id).cloned();
        jobs.or(self.is_parent(pipeline).then(Vec::new)).filter(|_| self.is_prefetched(pipeline))
    }
}
