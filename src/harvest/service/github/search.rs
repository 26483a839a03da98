//! GitHub's search for repositories.

use std::collections::HashSet;

use failfirst_engine::progress::Progress;
use jiff::Timestamp;
use serde::Deserialize;

use super::{PAGE, SERVICE};
use crate::harvest::Error;
use crate::harvest::service::crawl::at_first_api;
use crate::harvest::service::http::{Client, Failure, Pages};
use crate::harvest::service::{Network, Remote, block_on};

/// Forks and archived repositories are never found.
#[derive(Clone, Debug, Default)]
pub struct Search {
    pub language: Option<String>,
    pub min_stars: u64,
    pub pushed_since: Option<Timestamp>,
    pub limit: usize,
}

pub struct Found {
    pub remote: Remote,
    pub stars: Option<u64>,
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

/// The repositories that fit, by their stars.
pub fn search(
    wanted: &Search,
    api_url: Option<&str>,
    network: &Network,
    progress: &dyn Progress,
) -> Result<Vec<Found>, Error> {
    let server = Remote::server(&SERVICE, api_url)?;
    let ask = async |client: std::rc::Rc<Client<'_>>| wanted.repositories(&client).await;
    let (_, repositories) = block_on(at_first_api(&server, network, progress, ask))?;
    let found = |Repository { full_name, stargazers_count, language }| Found {
        remote: Remote { project: full_name, ..server.clone() },
        stars: stargazers_count,
        language,
    };
    Ok(repositories.into_iter().map(found).collect())
}

impl Search {
    /// A query gives 1,000 at most, so the next one goes on from the fewest stars seen.
    async fn repositories(&self, client: &Client<'_>) -> Result<Vec<Repository>, Failure> {
        let mut found = Vec::new();
        let mut names = HashSet::new();
        let mut max_stars = None;
        loop {
            let words = self.query(max_stars);
            let query = [("q", words.as_str()), ("sort", "stars"), ("order", "desc"), PAGE];
            let mut pages = Pages::from(client.url(&["search", "repositories"], &query));
            let known = found.len();
            let mut served = 0;
            let mut total = 0;
            while found.len() < self.limit
                && let Some(page) =
                    pages.next::<Page>(client).await?.filter(|page| !page.items.is_empty())
            {
                if page.incomplete_results {
                    client
                        .progress
                        .note("GitHub's search ran out of time, so it may have missed some");
                }
                (served, total) = (served + page.items.len(), page.total_count);
                found.extend(
                    page.items.into_iter().filter(|one| names.insert(one.full_name.clone())),
                );
            }
            if found.len() >= self.limit || served >= total {
                found.truncate(self.limit);
                return Ok(found);
            }
            if found.len() == known {
                client
                    .progress
                    .note("GitHub lists no more of the projects that have equally many stars");
                return Ok(found);
            }
            max_stars = found.last().and_then(|last| last.stargazers_count);
        }
    }

    fn query(&self, max_stars: Option<u64>) -> String {
        let least = self.min_stars;
        let stars = max_stars.map_or(format!(">={least}"), |most| format!("{least}..{most}"));
        let mut words = vec![format!("stars:{stars}"), "archived:false".to_owned()];
        words.extend(self.pushed_since.map(|time| format!("pushed:>={}", time.strftime("%F"))));
        // Quoted where it has a space, so that it cannot add qualifiers.
        words.extend(self.language.as_ref().map(|language| {
            match language.trim().replace(['"', '\\'], "") {
                words if words.contains(char::is_whitespace) => format!("language:\"{words}\""),
                word => format!("language:{word}"),
            }
        }));
        words.join(" ")
    }
}
