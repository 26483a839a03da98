//! Starts talking to a service: runs the async runtime, finds the API's URL, and lists the runs.

use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use failfirst_engine::interrupt;
use failfirst_engine::progress::Progress;

use super::ci_provider_trait::Provider;
use super::ci_run::Run;
use super::http::{Client, ErrorKind, RequestError, RequestResult};
use super::list_runs::Listing;
use super::{NetworkOptions, RemoteProject};
use crate::harvest::Error;

const INTERRUPT_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Runs `work` to its end on the current thread, which does all the network I/O. Compression and
/// extraction run on the runtime's blocking threads.
pub(super) fn block_on<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|cause| Error::Setup(cause.to_string()))?.block_on(async {
        // A wait for a rate limit can last an hour, so it must be possible to interrupt it.
        let mut work = pin!(work);
        loop {
            match tokio::time::timeout(INTERRUPT_CHECK_INTERVAL, &mut work).await {
                Ok(outcome) => return outcome,
                Err(_) => interrupt::check(),
            }
        }
    })
}

/// The CI runs that passed the user's filter, newest first, with the HTTP client and the provider
/// that listed them.
pub(super) struct ListedRuns<'a> {
    pub client: Rc<Client<'a>>,
    pub provider: Box<dyn Provider + 'a>,
    pub runs: Vec<Run>,
}

/// Connects to a project's service and lists the runs that `listing` selects.
pub(super) async fn list_runs<'a>(
    remote: &RemoteProject,
    listing: &Listing<'_>,
    network: &NetworkOptions,
    progress: &'a dyn Progress,
) -> Result<ListedRuns<'a>, Error> {
    let list = async |client: Rc<Client<'a>>| {
        let mut provider = (remote.service.provider)(client.clone(), remote.project.clone());
        let mut listing = listing.clone();
        provider.list(&mut listing).await?;
        Ok(ListedRuns { client, provider, runs: listing.finish() })
    };
    try_each_api_url(remote, network, progress, list).await
}

/// Calls `request` with a client for each base URL that the service's API may be at, until one
/// gives an answer that does not suggest a wrong URL, as a 404 or a web page does.
pub(super) async fn try_each_api_url<'a, T>(
    remote: &RemoteProject,
    network: &NetworkOptions,
    progress: &'a dyn Progress,
    request: impl AsyncFn(Rc<Client<'a>>) -> RequestResult<T>,
) -> Result<T, Error> {
    // The kinds of error that a wrong URL causes, least informative first.
    let wrong_url = [ErrorKind::NotApi, ErrorKind::Missing, ErrorKind::Rejected];
    let mut errors = Vec::new();
    for url in &remote.api_urls {
        let client =
            Client::new(&remote.service.api, url, remote.token.as_ref(), network, progress)?;
        match request(Rc::new(client)).await {
            Err(error) if wrong_url.contains(&error.kind) => errors.push(error),
            other => return Ok(other?),
        }
    }
    let rank = |error: &RequestError| wrong_url.iter().position(|&kind| kind == error.kind);
    Err(errors.into_iter().max_by_key(rank).expect("there is always a URL").into())
}
