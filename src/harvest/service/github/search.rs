//! Searches GitHub for repositories by language, stars and activity, for `discover`.

use std::collections::HashSet;

use failfirst_engine::progress::Progress;
use jiff::Timestamp;
use serde::Deserialize;

use super::{PER_PAGE, SERVICE};
use crate::harvest::Error;
use crate::harvest::service::connect::{block_on, try_each_api_url};
use crate::harvest::service::http::{Client, Pages, RequestResult};
use crate::harvest::service::{NetworkOptions, RemoteProject};

/// The conditions of a search for GitHub repositories. Forks and archived repositories never match.
#[derive(Clone, Debug, Default)]
pub struct RepositorySearch {
    /// The repository's main language, as GitHub names it.
    pub language: Option<String>,
    /// The fewest stars that a repository may have.
    pub min_stars: u64,
    /// The earliest date of a repository's last push.
    pub pushed_since: Option<Timestamp>,
    /// The most repositories to return.
    pub limit: usize,
}

/// A project that `discover` will assess as a source of test history, with its stars and language
/// if a GitHub search found it.
pub struct FoundProject {
    /// The project, and how to reach it.
    pub remote: RemoteProject,
    /// The repository's number of stars on GitHub.
    pub stars: Option<u64>,
    /// The repository's main language on GitHub.
    pub language: Option<String>,
}

#[derive(Deserialize)]
struct Page {
    #[serde(default)]
    total_count: usize,
    #[serde(default)]
    incomplete_results: bool,
    items: Vec<Repository>,
}

#[derive(Deserialize)]
struct Repository {
    full_name: String,
    stargazers_count: Option<u64>,
    language: Option<String>,
}

/// Returns the GitHub repositories that match a search, most stars first.
pub fn search(
    query: &RepositorySearch,
    api_url: Option<&str>,
    network: &NetworkOptions,
    progress: &dyn Progress,
) -> Result<Vec<FoundProject>, Error> {
    let server = RemoteProject::server(&SERVICE, api_url)?;
    let request = async |client: std::rc::Rc<Client<'_>>| query.repositories(&client).await;
    let repositories = block_on(try_each_api_url(&server, network, progress, request))?;
    let found = |Repository { full_name, stargazers_count, language }| FoundProject {
        remote: RemoteProject { project: full_name, ..server.clone() },
        stars: stargazers_count,
        language,
    };
    Ok(repositories.into_iter().map(found).collect())
}

impl RepositorySearch {
    /// Runs the search. One query returns at most 1,000 repositories, so each further query
    /// continues from the fewest stars seen.
    async fn repositories(&self, client: &Client<'_>) -> RequestResult<Vec<Repository>> {
        let progress = client.progress;
        let mut found = Vec::new();
        let mut names = HashSet::new();
        let mut max_stars = None;
        loop {
            let words = self.query(max_stars);
            let query = [("q", words.as_str()), ("sort", "stars"), ("order", "desc"), PER_PAGE];
            let mut pages = Pages::new(client, client.url(&["search", "repositories"], &query));
            let known = found.len();
            let mut served = 0;
            let mut total = 0;
            while found.len() < self.limit
                && let Some(mut page) = pages.next::<Page>().await?
                && !page.items.is_empty()
            {
                if page.incomplete_results {
                    progress.note("GitHub's search timed out, so it may have missed some projects");
                }
                served += page.items.len();
                total = page.total_count;
                page.items.retain(|repository| names.insert(repository.full_name.clone()));
                found.extend(page.items);
            }
            if found.len() >= self.limit || served >= total {
                found.truncate(self.limit);
                return Ok(found);
            }
            if found.len() == known {
                progress.note("GitHub cannot list all the projects with the same number of stars");
                return Ok(found);
            }
            max_stars = found.last().and_then(|last| last.stargazers_count);
        }
    }

    /// Builds the search's query in GitHub's syntax.
    fn query(&self, max_stars: Option<u64>) -> String {
        let least = self.min_stars;
        let stars = max_stars.map_or(format!(">={least}"), |most| format!("{least}..{most}"));
        let mut words = vec![format!("stars:{stars}"), "archived:false".to_owned()];
        words.extend(self.pushed_since.map(|time| format!("pushed:>={}", time.strftime("%F"))));
        // A language with a space is quoted, so that it cannot add qualifiers to the query.
        words.extend(self.language.as_ref().map(|language| {
            match language.trim().replace(['"', '\\'], "") {
                words if words.contains(char::is_whitespace) => format!("language:\"{words}\""),
                word => format!("language:{word}"),
            }
        }));
        words.join(" ")
    }
}
