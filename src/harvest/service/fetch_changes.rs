//! Asks a service what builds changed, where the repository cannot say.

use failfirst_engine::history::Change;
use failfirst_engine::progress::Progress;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::crawl::at_first_api;
use super::listing::Listing;
use super::{Error, Filter, Network, Remote, block_on, github, travis};
use crate::store::{BuildRecord, Finding};

pub struct Question<'a> {
    pub build: &'a BuildRecord,
    pub head: &'a str,
    /// A commit, or a branch. The service measures from where `head` parts from it.
    pub base: String,
}

/// The change, or why it is unknown.
pub type Answer = Result<Change, Finding>;

impl Remote {
    /// The service that has the project's code. Travis has none, and builds from GitHub.
    fn code_host(&self) -> Option<Self> {
        if self.service.scheme != travis::SERVICE.scheme {
            return Some(self.clone());
        }
        let on_github = format!("{}:{}", github::SERVICE.scheme, self.project);
        Self::parse(&on_github, None).ok()?.filter(|_| self.api_url().is_none())
    }

    /// Where git can fetch the project, if its service says.
    pub fn clone_url(&self) -> Option<String> {
        let Self { service, project, apis, .. } = self.code_host()?;
        let hosted = service.hosted.as_ref().filter(|_| project.contains('/'))?;
        let api = apis[0].as_str().trim_end_matches('/');
        let server = match api == hosted.api {
            true => format!("https://{}", hosted.domain),
            false => api.trim_end_matches(service.api_path).to_owned(),
        };
        Some(format!("{server}/{project}.git"))
    }
}

/// Gives each answer to `keep` as it comes, so that an interruption loses none. Asks nothing if
/// there is no host to ask, or if it is another service, for which the user gave no token.
pub fn compare<'q>(
    remote: &Remote,
    network: &Network,
    questions: &[Question<'q>],
    progress: &dyn Progress,
    keep: impl Fn(&Question<'q>, Answer) -> Result<(), Error>,
) -> Result<(), Error> {
    let host =
        remote.code_host().filter(|host| host.has_service_of(remote) || host.token.is_some());
    let Some(host) = host.filter(|_| !questions.is_empty()) else {
        return questions
            .iter()
            .try_for_each(|question| keep(question, Err(Finding::NotInRepository)));
    };
    block_on(async {
        let connect = async |client| {
            let mut provider = (host.service.provider)(client, &host.project);
            // A comparison is "not found" at a wrong address too, so a list must show the right one.
            if host.apis.len() > 1 {
                let newest = Filter { max_builds: Some(1), ..Filter::default() };
                provider.list(&mut Listing::new(&newest, None, &())).await?;
            }
            Ok(provider)
        };
        let (client, provider) = at_first_api(&host, network, progress, connect).await?;
        progress.begin("Comparing", questions.len());
        let ask = async |question| {
            let answer = match provider.compare(question).await {
                Ok(answer) => answer,
                Err(failure) if failure.is_gone() => Err(Finding::Gone),
                Err(failure) if failure.is_fatal() => return Err(Error::Service(failure)),
                Err(_) => Err(Finding::NotFetched),
            };
            progress.step();
            keep(question, answer)
        };
        stream::iter(questions).map(ask).buffer_unordered(client.concurrency).try_collect().await
    })
}
