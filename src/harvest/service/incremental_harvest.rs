//! Runs a harvest from a service: lists the runs, skips those that are stored already, and
//! downloads the rest.
//!
//! A harvest leaves a cursor in the store: the creation time of its oldest incomplete run, or else
//! of its newest run. The next harvest with the same options lists back only to the cursor, less
//! the service's look-back period.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use failfirst_engine::progress::Progress;
use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;

use super::ci_run::Run;
use super::connect::{ListedRuns, block_on, list_runs};
use super::download::Downloader;
use super::http_api_settings::server_name;
use super::list_runs::Listing;
use super::stored_jobs::StoredJobs;
use super::{BuildFilter, FetchOptions, ServiceSource};
use crate::harvest::{Error, HarvestSummary};
use crate::store::{self, Store};

/// Downloads the project's CI jobs that the store in `folder` lacks. `project_override` replaces
/// the project's name, and also skips the check that the store's earlier jobs came from the same
/// server.
pub fn harvest(
    ServiceSource { remote, options, network }: &ServiceSource,
    folder: &Path,
    project_override: Option<&str>,
    progress: &dyn Progress,
) -> Result<(Store, HarvestSummary), Error> {
    let FetchOptions { filter, artifacts, recheck } = options;
    let service = remote.service;
    if !filter.workflows.is_empty() && !service.has_workflows {
        let name = service.api.name;
        return Err(Error::Usage(format!("{name} has no workflows; leave --workflow out")));
    }
    let project = project_override.unwrap_or(&remote.project);
    // A new store is created only after the service has responded, so a typo leaves none behind.
    let existing = store::is_store(folder).then(|| Store::open_for(folder, project)).transpose()?;
    let stored = existing.as_ref().map(StoredJobs::load).transpose()?.unwrap_or_default();
    let server = server_name(&remote.api_urls[0]);
    let servers: BTreeSet<_> = stored.runs_of(service).map(|(_, run)| &run.server).collect();
    let is_other_server = project_override.is_none() && !servers.contains(&server);
    if let Some(&other) = servers.first().filter(|_| is_other_server) {
        return Err(Error::OtherServer { project: project.to_owned(), server: other.clone() });
    }
    let cursor_name = format!("{} {server} {filter} {artifacts:?}", remote.source());
    let cursor = match &existing {
        Some(store) if stored.is_intact && !recheck => store.cursor(&cursor_name)?,
        _ => None,
    };
    let cutoff = cursor.and_then(|cursor| cursor.checked_sub(service.look_back?).ok());

    let (store, summary) = block_on(async {
        progress.begin("Listing", 0);
        let mut listing = Listing::new(filter, progress);
        listing.cutoff = cutoff;
        let incomplete = stored.runs_of(service).filter(|(_, run)| run.version.is_none());
        listing.incomplete_runs = incomplete.map(|(id, _)| id).collect();
        let ListedRuns { client, mut provider, mut runs } =
            list_runs(remote, &listing, network, progress).await?;
        if runs.is_empty() && existing.is_none() {
            let is_filtered = *filter != BuildFilter::default();
            let error = if is_filtered { Error::NoMatchingBuilds } else { Error::NoBuilds };
            return Err(error(remote.source()));
        }
        let store = Arc::new(existing.map_or_else(|| Store::open_for(folder, project), Ok)?);
        let downloader = Downloader::new(service, &client, &store, &stored, options);
        let newest = runs.first().map(|run| run.created_at);
        runs.retain(|run| !downloader.skip_if_unchanged(run));
        provider.prefetch(&runs).await?;

        progress.begin("Fetching", runs.len());
        let download = async |run: &Run| {
            let is_complete = downloader.download_run(run, provider.contents(run).await).await?;
            progress.step();
            Ok::<_, Error>(Some(run.created_at).filter(|_| !is_complete))
        };
        let downloads = stream::iter(&runs).map(download).buffer_unordered(2 * client.concurrency);
        let incomplete: Vec<Option<Timestamp>> = downloads.try_collect().await?;
        if let Some(time) = incomplete.into_iter().flatten().min().or(newest) {
            store.set_cursor(&cursor_name, time)?;
        }
        Ok((store, downloader.finish()?))
    })?;
    if summary.running_jobs > 0 {
        let note = "jobs that are still running, and left for the next harvest";
        progress.note(&format!("{note}: {}", summary.running_jobs));
    }
    Ok((Arc::into_inner(store).expect("the runtime's threads have ended"), summary))
}
