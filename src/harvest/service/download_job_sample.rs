//! Downloads a small sample of a project's history, so that `discover` can judge whether it is
//! worth mining: the jobs of a few recent runs, and the logs of a few of those jobs.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use failfirst_engine::progress::{NotesOnly, Progress};
use futures_util::future::{join_all, try_join_all};

use super::ci_run::{Job, Log, Run};
use super::connect::{ListedRuns, block_on, list_runs};
use super::download::Downloader;
use super::list_runs::Listing;
use super::options::normalize_event;
use super::stored_jobs::StoredJobs;
use super::{BuildFilter, FetchOptions, NetworkOptions, RemoteProject};
use crate::harvest::Error;
use crate::store::{JobRecord, NoLog, ServiceStatus, Store};

/// How many of the newest builds to list when sampling a project: first the smaller number, then
/// the larger if none of those passed or failed on a push or pull request.
const BUILDS_LISTED: [usize; 2] = [30, 500];
const RUNS_SAMPLED: usize = 8;
const RUNS_PER_WORKFLOW: usize = 3;

/// Downloads a sample of at most `logs` of the project's job logs into a new store in `folder`.
/// Returns the store, and whether the project has any build. The sampled runs' other jobs are
/// stored as not fetched.
pub fn sample(
    remote: &RemoteProject,
    logs: usize,
    network: &NetworkOptions,
    folder: &Path,
    progress: &dyn Progress,
) -> Result<(Store, bool), Error> {
    let store = Arc::new(Store::open_for(folder, &remote.project)?);
    let quiet = NotesOnly(progress);
    let stored = StoredJobs::default();
    let options = FetchOptions::default();
    let list_newest = async |builds: usize| {
        let filter = BuildFilter::newest(builds);
        list_runs(remote, &Listing::new(&filter, &quiet), network, &quiet).await
    };
    let has_history = block_on(async {
        let mut listed = list_newest(BUILDS_LISTED[0]).await?;
        if listed.runs.len() >= BUILDS_LISTED[0] && !listed.runs.iter().any(tested_a_change) {
            listed = list_newest(BUILDS_LISTED[1]).await?;
        }
        let ListedRuns { client, mut provider, runs } = listed;
        let has_history = !runs.is_empty();
        let runs = choose_runs(runs);
        provider.prefetch(&runs).await?;
        let mut contents = join_all(runs.iter().map(|run| provider.contents(run))).await;
        limit_logs(contents.iter_mut().flatten().flat_map(|run| &mut run.jobs), logs);

        let mut downloader = Downloader::new(remote.service, &client, &store, &stored, &options);
        downloader.is_sampling = true;
        let download = |(run, contents)| downloader.download_run(run, contents);
        try_join_all(runs.iter().zip(contents).map(download)).await?;
        downloader.finish().map(|_| has_history)
    })?;
    Ok((Arc::into_inner(store).expect("the runtime's threads have ended"), has_history))
}

/// Returns a key that the jobs of one build matrix share: their workflow, and the letters of their
/// name or Travis stage before any matrix values.
pub fn matrix_key(job: &JobRecord) -> (Option<String>, String) {
    let name = job.config.get("stage").or(job.name.as_ref().filter(|_| job.config.is_empty()));
    let stem = name.and_then(|name| name.split(['(', '[', '=']).next()).unwrap_or_default();
    (job.workflow.clone(), stem.replace(|c: char| !c.is_alphabetic(), ""))
}

/// Returns whether a run passed or failed on a push or a pull request. Runs started by timers and
/// comments are often housekeeping.
fn tested_a_change(run: &Run) -> bool {
    let event = run.build.event.as_deref().map(normalize_event);
    run.has_verdict && matches!(event.as_deref(), Some("push" | "pull_request"))
}

/// Picks the finished CI runs to sample, newest first. Those that passed or failed on a push or
/// pull request are preferred, and the picks are spread over the workflows.
fn choose_runs(mut runs: Vec<Run>) -> Vec<Run> {
    runs.retain(|run| run.version.is_some());
    runs.sort_by_key(|run| (!tested_a_change(run), !run.has_verdict));
    let mut seen = HashMap::new();
    let rank = |run: Run| (occurrence(&mut seen, run.workflow.first().cloned()), run);
    let mut ranked: Vec<_> = runs.into_iter().map(rank).collect();
    ranked.sort_by_key(|(occurrence, run)| (!tested_a_change(run), *occurrence));
    ranked.retain(|(occurrence, _)| *occurrence <= RUNS_PER_WORKFLOW);
    let mut runs: Vec<Run> = ranked.into_iter().take(RUNS_SAMPLED).map(|(_, run)| run).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.created_at));
    runs
}

/// Limits a sample to `logs` job logs, by marking the other jobs' logs as not to be fetched. Every
/// build matrix keeps one log before any keeps a second, and matrices with "test" in their name
/// come first.
fn limit_logs<'a>(jobs: impl Iterator<Item = &'a mut Job>, logs: usize) {
    let mut jobs: Vec<_> =
        jobs.filter(|job| matches!(job.log, Log::At(_) | Log::PerhapsAt(_))).collect();
    jobs.sort_by_key(|job| job.record.status == Some(ServiceStatus::Unfinished));
    let mut seen = HashMap::new();
    let rank = |job: &'a mut Job| {
        let matrix = matrix_key(&job.record);
        let is_test = format!("{matrix:?}").to_lowercase().contains("test");
        ((occurrence(&mut seen, matrix), !is_test), job)
    };
    let mut ranked: Vec<_> = jobs.into_iter().map(rank).collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    for (_, job) in ranked.into_iter().skip(logs) {
        job.log = Log::Absent(NoLog::NotFetched("it is not in the sample".to_owned()));
    }
}

/// Counts an occurrence of `key`, and returns how many there have been, this one included.
fn occurrence<K: Eq + std::hash::Hash>(seen: &mut HashMap<K, usize>, key: K) -> usize {
    *seen.entry(key).and_modify(|count| *count += 1).or_insert(1)
}
