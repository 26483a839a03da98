//! A glance at a project: the jobs of a few recent runs, and the logs of a few of those.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use failfirst_engine::progress::{Progress, Quiet};
use futures_util::future::{join_all, try_join_all};

use super::crawl::{Listed, list};
use super::filter::common_event;
use super::held::Held;
use super::intake::Intake;
use super::listing::Listing;
use super::provider::{Job, Log, Run};
use super::{Error, Filter, Network, Remote, Wanted, block_on};
use crate::store::{JobRecord, NoLog, ServiceStatus, Store};

/// The second is for a project whose newest builds are all chores.
const BUILDS_LISTED: [usize; 2] = [30, 500];
const RUNS_SAMPLED: usize = 8;
const RUNS_OF_A_WORKFLOW: usize = 3;

/// Makes a store in `folder` with at most `logs` logs. Its other jobs count as not fetched.
/// Also says whether the project has any build.
pub fn sample(
    remote: &Remote,
    logs: usize,
    network: &Network,
    folder: &Path,
    progress: &dyn Progress,
) -> Result<(Store, bool), Error> {
    let store = Arc::new(Store::open_for(folder, &remote.project)?);
    let quiet = Quiet(progress);
    let held = Held::default();
    let wanted = Wanted::default();
    let list_newest = async |builds: usize| {
        let filter = Filter { max_builds: Some(builds), ..Filter::default() };
        list(remote, &Listing::new(&filter, None, &quiet), network, &quiet).await
    };
    let has_history = block_on(async {
        let mut listed = list_newest(BUILDS_LISTED[0]).await?;
        if listed.runs.len() >= BUILDS_LISTED[0] && !listed.runs.iter().any(tested_a_change) {
            listed = list_newest(BUILDS_LISTED[1]).await?;
        }
        let Listed { client, mut provider, runs } = listed;
        let has_history = !runs.is_empty();
        let runs = choose_runs(runs);
        provider.prepare(&runs).await?;
        let mut contents = join_all(runs.iter().map(|run| provider.contents(run))).await;
        keep_some_logs(contents.iter_mut().flatten().flat_map(|run| &mut run.jobs), logs);

        let mut intake = Intake::new(remote.service, &client, &store, &held, &wanted);
        intake.is_sampling = true;
        try_join_all(
            runs.iter().zip(contents).map(|(run, contents)| intake.take_run(run, contents)),
        )
        .await?;
        intake.finish().map(|_| has_history)
    })?;
    Ok((Arc::into_inner(store).expect("the runtime's threads have ended"), has_history))
}

/// What the jobs of one matrix have in common: their workflow, and their name or Travis stage.
pub fn matrix_of(job: &JobRecord) -> (Option<String>, String) {
    let name = job.config.get("stage").or(job.name.as_ref().filter(|_| job.config.is_empty()));
    let stem = name.and_then(|name| name.split(['(', '[', '=']).next()).unwrap_or_default();
    (job.workflow.clone(), stem.replace(|c: char| !c.is_alphabetic(), ""))
}

/// Chores run on timers and comments.
fn tested_a_change(run: &Run) -> bool {
    let event = run.build.event.as_deref().map(common_event);
    run.has_verdict && matches!(event.as_deref(), Some("push" | "pull_request"))
}

/// Newest first.
fn choose_runs(mut runs: Vec<Run>) -> Vec<Run> {
    runs.retain(|run| run.version.is_some());
    runs.sort_by_key(|run| (!tested_a_change(run), !run.has_verdict));
    let mut seen = HashMap::new();
    let mut ranked: Vec<(usize, Run)> =
        runs.into_iter().map(|run| (turn(&mut seen, run.workflow.first().cloned()), run)).collect();
    ranked.sort_by_key(|(turn, run)| (!tested_a_change(run), *turn));
    let chosen =
        ranked.into_iter().filter(|(turn, _)| *turn <= RUNS_OF_A_WORKFLOW).take(RUNS_SAMPLED);
    let mut runs: Vec<Run> = chosen.map(|(_, run)| run).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.created_at));
    runs
}

/// Every matrix gets a turn before any gets a second, and those named after tests go first.
fn keep_some_logs<'a>(jobs: impl Iterator<Item = &'a mut Job>, logs: usize) {
    let mut jobs: Vec<_> =
        jobs.filter(|job| matches!(job.log, Log::At(_) | Log::PerhapsAt(_))).collect();
    jobs.sort_by_key(|job| job.record.status == Some(ServiceStatus::Unfinished));
    let mut seen = HashMap::new();
    let rank = |job: &'a mut Job| {
        let matrix = matrix_of(&job.record);
        let is_test = format!("{matrix:?}").to_lowercase().contains("test");
        ((turn(&mut seen, matrix), !is_test), job)
    };
    let mut ranked: Vec<_> = jobs.into_iter().map(rank).collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    for (_, job) in ranked.into_iter().skip(logs) {
        job.log = Log::Lacking(NoLog::NotFetched("it is not in the sample".to_owned()));
    }
}

/// How often this key has come, this time included.
fn turn<K: Eq + std::hash::Hash>(seen: &mut HashMap<K, usize>, key: K) -> usize {
    *seen.entry(key).and_modify(|count| *count += 1).or_insert(1)
}
