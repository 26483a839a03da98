//! Asks a service which files builds changed, for the builds whose commits are not in the local
//! repository.

use std::rc::Rc;

use failfirst_engine::progress::Progress;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::connect::{block_on, try_each_api_url};
use super::list_runs::Listing;
use super::{BuildFilter, ComparisonRequest, ComparisonResult, ServiceSource};
use crate::harvest::Error;
use crate::store::ChangeStatus;

/// Requests the files that each build changed from the service that hosts the project's code, and
/// passes each result to `save` as it arrives, so that an interruption loses none.
///
/// Sends no request if no service is known to host the code, or if that is a different service from
/// `remote`'s and the user has no token for it.
pub fn fetch_changes<'q>(
    ServiceSource { remote, network, .. }: &ServiceSource,
    requests: &[ComparisonRequest<'q>],
    progress: &dyn Progress,
    save: impl Fn(&ComparisonRequest<'q>, ComparisonResult) -> Result<(), Error>,
) -> Result<(), Error> {
    let host =
        remote.code_host().filter(|host| host.is_on_same_service(remote) || host.token.is_some());
    let Some(host) = host.filter(|_| !requests.is_empty()) else {
        let unknown = |request| save(request, Err(ChangeStatus::NotInRepository));
        return requests.iter().try_for_each(unknown);
    };
    block_on(async {
        let connect = async |client| {
            let mut provider = (host.service.provider)(Rc::clone(&client), host.project.clone());
            // A 404 for a comparison may also mean a wrong API URL, so a listing checks the URL.
            if host.api_urls.len() > 1 {
                provider.list(&mut Listing::new(&BuildFilter::newest(1), &())).await?;
            }
            Ok((client, provider))
        };
        let (client, provider) = try_each_api_url(&host, network, progress, connect).await?;
        progress.begin("Comparing", requests.len());
        let fetch = async |request| {
            let result = match provider.compare(request).await {
                Ok(result) => result,
                Err(error) if error.is_gone() => Err(ChangeStatus::Gone),
                Err(error) if error.is_fatal() => return Err(Error::Service(error)),
                Err(_) => Err(ChangeStatus::NotFetched),
            };
            progress.step();
            save(request, result)
        };
        stream::iter(requests).map(fetch).buffer_unordered(client.concurrency).try_collect().await
    })
}
