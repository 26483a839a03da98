//! The options that say where jobs come from, and how to fetch them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};
use jiff::{SignedDuration, Timestamp};

use super::Error;
use crate::common::config::Config;
use crate::common::time::{DateOrder, parse_time};
use crate::harvest::Source;
use crate::harvest::service::{Filter, Network, Remote, Wanted};
use crate::study::corpus::Fetching;
use crate::study::mine::Code;

pub(super) const TOKENS_HELP: &str = "Tokens are read from GH_TOKEN or GITHUB_TOKEN; TRAVIS_TOKEN; GITLAB_TOKEN; \
    and JENKINS_USER with JENKINS_API_TOKEN.";

pub(super) const SOURCE_HELP: &str = "github:OWNER/REPO, travis:OWNER/REPO, gitlab:GROUP/PROJECT, jenkins:URL, or a folder of logs and reports";

#[derive(clap::Args)]
pub(super) struct SourceArgs {
    /// The project's name [default: its path on the service, or the folder's name]
    #[arg(long, value_name = "NAME")]
    pub(super) project: Option<String>,
    /// Record each build's changed files and lines, from this git repository
    #[arg(long, value_name = "PATH")]
    repo: Option<PathBuf>,
    /// The same from a clone that your git makes in the store [default URL: the project's]
    #[arg(long, value_name = "URL", require_equals = true, conflicts_with = "repo", value_parser = NonEmptyStringValueParser::new())]
    clone: Option<Option<String>>,
    #[command(flatten, next_help_heading = "What to fetch from a service")]
    wanted: WantedArgs,
    #[command(flatten)]
    network: NetworkArgs,
}

#[derive(clap::Args, Default, PartialEq)]
struct WantedArgs {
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
    /// Requests at once [default: 4 for GitHub and Jenkins, else 8]
    #[arg(long, value_name = "N", value_parser = count(1, 64))]
    concurrency: Option<usize>,
    /// Requests a minute; in a corpus, of all who share a token [default: a hosted service's limit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    rate: Option<u32>,
    /// Further tries after a server error or a broken connection [default: 5]
    #[arg(long, value_name = "N", value_parser = count(0, 100))]
    retries: Option<usize>,
    /// Give up on a connection that is silent for this long [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: Option<u64>,
}

impl SourceArgs {
    pub(super) fn code(&self) -> Option<Code> {
        self.repo.clone().map(Code::Repository).or(self.clone.clone().map(Code::Clone))
    }

    pub(super) fn api_url(&self) -> Option<&str> {
        self.network.api_url.as_deref()
    }

    /// None for a folder.
    pub(super) fn remote(&self, source: &Path) -> Result<Option<Remote>, crate::Error> {
        let named = source.to_str().filter(|_| !source.is_dir());
        Ok(named.map(|text| Remote::parse(text, self.api_url())).transpose()?.flatten())
    }

    /// For each project of a corpus.
    pub(super) fn fetching(&self, config: Config) -> Result<Fetching, Error> {
        if matches!(self.clone, Some(Some(_))) {
            return Err(Error::Usage(
                "each project has its own URL; give a bare --clone".to_owned(),
            ));
        }
        let wanted = self.wanted.to_wanted()?;
        let network = self.network.to_network();
        Ok(Fetching { wanted, network, clones: self.clone.is_some(), config })
    }

    pub(super) fn source(&self, source: &Path) -> Result<Source, Error> {
        match self.remote(source)? {
            Some(remote) => Ok(Source::Service(Box::new((
                remote,
                self.wanted.to_wanted()?,
                self.network.to_network(),
            )))),
            None if source.is_dir()
                && (self.wanted != WantedArgs::default()
                    || self.network != NetworkArgs::default()) =>
            {
                Err(Error::Usage(
                    "a folder is read whole; leave out the options that are for a service"
                        .to_owned(),
                ))
            }
            None => Ok(Source::Folder(source.to_owned())),
        }
    }
}

impl WantedArgs {
    fn to_wanted(&self) -> Result<Wanted, Error> {
        if self.since.zip(self.until).is_some_and(|(since, until)| since > until) {
            return Err(Error::Usage("--since is later than --until; swap them".to_owned()));
        }
        let filter = Filter {
            since: self.since,
            until: self.until,
            branches: self
                .branch
                .iter()
                .map(|name| name.trim_start_matches("refs/heads/").to_owned())
                .collect(),
            workflows: self.workflow.clone(),
            events: self.event.iter().map(|name| name.trim().to_owned()).collect(),
            max_builds: self.max_builds,
        };
        Ok(Wanted { filter, artifacts: self.artifact.clone(), recheck: self.recheck })
    }
}

impl NetworkArgs {
    pub(super) fn to_network(&self) -> Network {
        let usual = Network::default();
        Network {
            concurrency: self.concurrency,
            retries: self.retries.unwrap_or(usual.retries),
            timeout: self.timeout.map_or(usual.timeout, Duration::from_secs),
            requests_a_minute: self.rate,
            shared_in: None,
        }
    }
}

pub(super) fn count(least: u64, most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=most)
}

pub(super) fn start_of(text: &str) -> Result<Timestamp, &'static str> {
    parse_time(text).ok_or(match DateOrder::DayFirst.parse(text) {
        Some(_) => "either number could be the month; write it as 2024-05-17",
        None => "write it as 2024-05-17, or as 2024-05-17T09:30:00Z",
    })
}

/// A day with no time of day lasts to its end.
fn end_of(text: &str) -> Result<Timestamp, &'static str> {
    let start = start_of(text)?;
    let rest_of_day = SignedDuration::from_hours(24) - SignedDuration::from_nanos(1);
    Ok(if text.contains(':') { start } else { start.checked_add(rest_of_day).unwrap_or(start) })
}
