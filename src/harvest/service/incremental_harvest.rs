//! A harvest from first request to last: list the runs, leave those that the store has, and take
//! in the rest.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use failfirst_engine::progress::Progress;
use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;

use super::held::Held;
use super::http::{Client, Failure, Kind};
use super::intake::Intake;
use super::listing::Listing;
use super::provider::{Provider, Run};
use super::{Error, Filter, Network, Remote, Wanted, block_on};
use crate::harvest::Harvested;
use crate::store::{self, Store};

/// A service that has answered, and the wanted runs, newest first.
pub(super) struct Listed<'a> {
    pub(super) client: Rc<Client<'a>>,
    pub(super) provider: Box<dyn Provider + 'a>,
    pub(super) runs: Vec<Run>,
}

/// Fills the store in `folder` with what it lacks. `named` overrides the project's name.
pub fn harvest(
    remote: &Remote,
    wanted: &Wanted,
    network: &Network,
    (folder, named): (&Path, Option<&str>),
    progress: &dyn Progress,
) -> Result<(Store, Harvested), Error> {
    if !wanted.filter.workflows.is_empty() && !remote.service.has_workflows {
        let name = remote.service.name;
        return Err(Error::Usage(format!("{name} has no workflows; leave --workflow out")));
    }
    let project = named.unwrap_or(&remote.project);
    // A new store waits until the service has answered, so that a mistyped name claims none.
    let existing = store::is_store(folder).then(|| Store::open_for(folder, project)).transpose()?;
    let held = existing.as_ref().map(Held::of).transpose()?.unwrap_or_default();
    let servers: BTreeSet<&str> =
        held.runs_of(remote.service).map(|(_, run)| run.server.as_str()).collect();
    if let Some(&other) =
        servers.first().filter(|_| named.is_none() && !servers.contains(&*remote.host()))
    {
        return Err(Error::OtherServer { project: project.to_owned(), server: other.to_owned() });
    }
    let cursor_name =
        format!("{} {} {} {:?}", remote.source(), remote.host(), wanted.filter, wanted.artifacts);
    let cursor = match &existing {
        Some(store) if held.is_intact && !wanted.recheck => store.cursor(&cursor_name)?,
        _ => None,
    };
    let horizon =
        cursor.zip(remote.service.look_back).and_then(|(at, back)| at.checked_sub(back).ok());

    let (store, harvested) = block_on(async {
        progress.begin("Listing", 0);
        let mut listing = Listing::new(&wanted.filter, horizon, progress);
        listing.owed = held
            .runs_of(remote.service)
            .filter(|(_, run)| run.version.is_none())
            .map(|(id, _)| id)
            .collect();
        let Listed { client, mut provider, runs } =
            list(remote, &listing, network, progress).await?;
        if runs.is_empty() && existing.is_none() {
            let error = if wanted.filter == Filter::default() {
                Error::NoBuilds
            } else {
                Error::NoneWanted
            };
            return Err(error(remote.source()));
        }
        let store = Arc::new(existing.map_or_else(|| Store::open_for(folder, project), Ok)?);
        let intake = Intake::new(remote.service, &client, &store, &held, wanted);
        let newest = runs.first().map(|run| run.created_at);
        let fresh: Vec<Run> = runs.into_iter().filter(|run| !intake.skips(run)).collect();
        provider.prepare(&fresh).await?;

        progress.begin("Fetching", fresh.len());
        let take = async |run: &Run| {
            let is_settled = intake.take_run(run, provider.contents(run).await).await?;
            progress.step();
            Ok::<_, Error>(Some(run.created_at).filter(|_| !is_settled))
        };
        let taken = stream::iter(&fresh).map(take).buffer_unordered(2 * client.concurrency);
        let unsettled: Vec<Option<Timestamp>> = taken.try_collect().await?;
        if let Some(time) = unsettled.into_iter().flatten().min().or(newest) {
            store.set_cursor(&cursor_name, time)?;
        }
        let harvested = intake.finish()?;
        if harvested.running_jobs > 0 {
            progress.note(&format!(
                "jobs that are still running, and left for the next harvest: {}",
                harvested.running_jobs
            ));
        }
        Ok((store, harvested))
    })?;
    Ok((Arc::into_inner(store).expect("the runtime's threads have ended"), harvested))
}

pub(super) async fn list<'a>(
    remote: &Remote,
    listing: &Listing<'_>,
    network: &Network,
    progress: &'a dyn Progress,
) -> Result<Listed<'a>, Error> {
    let ask = async |client| {
        let mut provider = (remote.service.provider)(client, &remote.project);
        let mut listing = listing.clone();
        provider.list(&mut listing).await?;
        Ok((provider, listing.finish()))
    };
    let (client, (provider, runs)) = at_first_api(remote, network, progress, ask).await?;
    Ok(Listed { client, provider, runs })
}

/// Asks at each place where the API may be, until one seems to be it.
pub(super) async fn at_first_api<'a, T>(
    remote: &Remote,
    network: &Network,
    progress: &'a dyn Progress,
    ask: impl AsyncFn(Rc<Client<'a>>) -> Result<T, Failure>,
) -> Result<(Rc<Client<'a>>, T), Error> {
    let mut failures = Vec::new();
    for api in &remote.apis {
        let client = Rc::new(Client::new(remote, api, network, progress)?);
        match ask(client.clone()).await {
            Ok(answer) => return Ok((client, answer)),
            Err(failure)
                if matches!(failure.kind, Kind::Missing | Kind::NotApi | Kind::Rejected) =>
            {
                failures.push(failure);
            }
            Err(failure) => return Err(failure.into()),
        }
    }
    // A web page is the least telling answer, and a bare "not found" the next.
    let telling = |failure: &Failure| (failure.kind != Kind::NotApi, failure.kind != Kind::Missing);
    Err(failures.into_iter().max_by_key(telling).expect("there is always an address").into())
}
