//! The options that say where a project's jobs come from, and how to fetch them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};
use jiff::{SignedDuration, Timestamp};

use super::Error;
use crate::common::config::Config;
use crate::common::time::{DateOrder, parse_time};
use crate::harvest::service::{BuildFilter, FetchOptions, NetworkOptions, RemoteProject};
use crate::harvest::{ServiceSource, Source};
use crate::study::corpus::HarvestOptions;
use crate::study::mine::{Harvest, RepoSource};

pub(super) const TOKENS_HELP: &str = "Tokens are read from GH_TOKEN or GITHUB_TOKEN; TRAVIS_TOKEN; GITLAB_TOKEN; \
    and JENKINS_USER with JENKINS_API_TOKEN.";

pub(super) const SOURCE_HELP: &str = "github:OWNER/REPO, travis:OWNER/REPO, gitlab:GROUP/PROJECT, jenkins:URL, or a folder of logs and reports";

#[derive(clap::Args)]
pub(super) struct SourceArgs {
    /// The project's name [default: its path on the service, or the folder's name]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Record each build's changed files and lines, from this git repository
    #[arg(long, value_name = "PATH")]
    repo: Option<PathBuf>,
    /// Record each build's changes from a clone, which your git makes in the store [default URL:
    /// the project's]
    #[arg(long, value_name = "URL", require_equals = true, conflicts_with = "repo", value_parser = NonEmptyStringValueParser::new())]
    clone: Option<Option<String>>,
    #[command(flatten, next_help_heading = "What to fetch from a service")]
    fetch: FetchArgs,
    #[command(flatten)]
    network: NetworkArgs,
}

#[derive(clap::Args, Default, PartialEq)]
struct FetchArgs {
    /// Builds from this day or time on; UTC unless it has an offset
    #[arg(long, value_name = "DATE", value_parser = start_of)]
    since: Option<Timestamp>,
    /// Builds up to and including this day or time
    #[arg(long, value_name = "DATE", value_parser = end_of)]
    until: Option<Timestamp>,
    /// Builds of this branch; repeat for several
    #[arg(long, value_name = "NAME")]
    branch: Vec<String>,
    /// Runs of this GitHub workflow, by its name or file; repeat for several
    #[arg(long, value_name = "NAME")]
    workflow: Vec<String>,
    /// Builds started by this, such as push, pull_request or schedule; repeat for several
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    event: Vec<String>,
    /// Only the newest N builds that pass the other filters
    #[arg(long, value_name = "N", value_parser = count(1, u32::MAX.into()))]
    max_builds: Option<usize>,
    /// Only the artifacts whose names match, whatever their size; * is any text; repeat for several
    #[arg(long, value_name = "PATTERN")]
    artifact: Vec<String>,
    /// Look at every build again, and ask again for logs that were gone
    #[arg(long)]
    recheck: bool,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Network")]
pub(super) struct NetworkArgs {
    /// The API of a self-hosted server
    #[arg(long, value_name = "URL")]
    pub(super) api_url: Option<String>,
    /// The most requests in flight at once [default: 4 for GitHub and Jenkins, else 8]
    #[arg(long, value_name = "N", value_parser = count(1, 64))]
    concurrency: Option<usize>,
    /// Requests per minute; in a corpus, for all workers that share a token [default: a hosted
    /// service's limit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    rate: Option<u32>,
    /// Retries after a server error or a broken connection [default: 5]
    #[arg(long, value_name = "N", value_parser = count(0, 100))]
    retries: Option<usize>,
    /// Give up on a connection that is silent for this long [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: Option<u64>,
}

impl SourceArgs {
    /// Returns a request to fetch the logs and reports of one project. `source` names it on a CI
    /// service, or is a local folder.
    pub(super) fn harvest(&self, source: &Path, config: Config) -> Result<Harvest, Error> {
        let source = self.source(source)?;
        let clone = self.clone.clone().map(RepoSource::Clone);
        let repo = self.repo.clone().map(RepoSource::Local).or(clone);
        Ok(Harvest { source, repo, project: self.project.clone(), config })
    }

    pub(super) fn api_url(&self) -> Option<&str> {
        self.network.api_url.as_deref()
    }

    /// Parses `source` as a project on a CI service. Returns `None` if it names a folder.
    pub(super) fn remote(&self, source: &Path) -> Result<Option<RemoteProject>, Error> {
        let named = source.to_str().filter(|_| !source.is_dir());
        Ok(named.map(|text| RemoteProject::parse(text, self.api_url())).transpose()?.flatten())
    }

    /// Returns the options for fetching CI jobs that all the projects of `mine --corpus` share.
    pub(super) fn for_corpus(&self, config: Config) -> Result<HarvestOptions, Error> {
        if matches!(self.clone, Some(Some(_))) {
            return Err(Error::Usage(
                "each project has its own repository; give --clone without a URL".into(),
            ));
        }
        let wanted = self.fetch.to_options()?;
        let network = self.network.to_network();
        Ok(HarvestOptions { wanted, network, clones: self.clone.is_some(), config })
    }

    /// Returns the project on a CI service, or the local folder, that `source` names. Fails if a
    /// folder is combined with options that apply only to a service.
    fn source(&self, source: &Path) -> Result<Source, Error> {
        if let Some(remote) = self.remote(source)? {
            let options = self.fetch.to_options()?;
            let network = self.network.to_network();
            return Ok(Source::Service(Box::new(ServiceSource { remote, options, network })));
        }
        let is_default =
            self.fetch == FetchArgs::default() && self.network == NetworkArgs::default();
        if source.is_dir() && !is_default {
            let message =
                "a folder is always read in full; leave out the options that apply to a CI service";
            return Err(Error::Usage(message.to_owned()));
        }
        Ok(Source::Folder(source.to_owned()))
    }
}

impl FetchArgs {
    fn to_options(&self) -> Result<FetchOptions, Error> {
        if self.since.zip(self.until).is_some_and(|(since, until)| since > until) {
            return Err(Error::Usage("--since is later than --until; swap them".to_owned()));
        }
        let branches = self.branch.iter().map(|name| name.trim_start_matches("refs/heads/"));
        let filter = BuildFilter {
            since: self.since,
            until: self.until,
            branches: branches.map(str::to_owned).collect(),
            workflows: self.workflow.clone(),
            events: self.event.iter().map(|name| name.trim().to_owned()).collect(),
            max_builds: self.max_builds,
        };
        Ok(FetchOptions { filter, artifacts: self.artifact.clone(), recheck: self.recheck })
    }
}

impl NetworkArgs {
    pub(super) fn to_network(&self) -> NetworkOptions {
        let default = NetworkOptions::default();
        NetworkOptions {
            concurrency: self.concurrency,
            retries: self.retries.unwrap_or(default.retries),
            timeout: self.timeout.map_or(default.timeout, Duration::from_secs),
            requests_a_minute: self.rate,
            shared_in: None,
        }
    }
}

/// Returns a parser of whole numbers from `least` to `most`.
pub(super) fn count(least: u64, most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=most)
}

/// Parses a date or a time. A date alone means the start of that day.
pub(super) fn start_of(text: &str) -> Result<Timestamp, &'static str> {
    parse_time(text).ok_or(match DateOrder::DayFirst.parse(text) {
        Some(_) => "either number could be the month; write it as 2024-05-17",
        None => "write it as 2024-05-17, or as 2024-05-17T09:30:00Z",
    })
}

/// Parses a date or a time. A date alone means the end of that day.
fn end_of(text: &str) -> Result<Timestamp, &'static str> {
    let start = start_of(text)?;
    let rest_of_day = SignedDuration::from_hours(24) - SignedDuration::from_nanos(1);
    Ok(if text.contains(':') { start } else { start.checked_add(rest_of_day).unwrap_or(start) })
}
