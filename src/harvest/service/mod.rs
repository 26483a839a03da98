//! Harvests from CI services. This is the only async or network code.
//!
//! A [`provider::Provider`] says what a service has, and where. Everything else is the same for
//! all of them: [`http`] is patient and keeps the token safe, [`crawl`] decides which runs are
//! new, and [`intake`] puts their logs and reports in the store.

mod address;
mod artifact;
mod compare;
mod crawl;
mod filter;
mod github;
mod gitlab;
mod held;
mod http;
mod intake;
mod jenkins;
mod listing;
mod patch;
mod provider;
mod running;
mod sample;
mod ties;
mod token;
mod travis;

use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use failfirst_engine::interrupt;
use serde::{Deserialize, Serialize};

pub use address::Remote;
pub use compare::{Answer, Question, compare};
pub use crawl::harvest;
pub use filter::Filter;
pub use github::search::{Found, Search, search};
pub(super) use gitlab::replies::{build_record as gitlab_build, status as gitlab_status};
pub use http::Failure;
pub use running::RunningJob;
pub use sample::{matrix_of, sample};

use super::Error;
use provider::Service;

const SERVICES: &[Service] = &[github::SERVICE, travis::SERVICE, gitlab::SERVICE, jenkins::SERVICE];

const BETWEEN_CHECKS: Duration = Duration::from_millis(100);

/// How to talk to a service.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Network {
    /// Requests at once. By default, what suits the service.
    pub concurrency: Option<usize>,
    /// Further tries after a server's error or a broken connection.
    pub retries: usize,
    /// How long a connection may be silent.
    pub timeout: Duration,
    /// By default, what a hosted service allows, and no limit on a server of one's own.
    pub requests_a_minute: Option<u32>,
    /// A folder through which all the processes that use one token share its rate limit.
    pub shared_in: Option<PathBuf>,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            concurrency: None,
            retries: 5,
            timeout: Duration::from_secs(60),
            requests_a_minute: None,
            shared_in: None,
        }
    }
}

/// What to fetch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Wanted {
    pub filter: Filter,
    /// Patterns of the artifacts to download. With none, their names and sizes decide.
    pub artifacts: Vec<String>,
    /// Look at every run again, and ask again for what was gone.
    pub recheck: bool,
}

/// One thread waits on the network. Packing and extracting run on the runtime's other threads.
fn block_on<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|cause| Error::Setup(cause.to_string()))?.block_on(async {
        // A wait for a rate limit can last an hour.
        let mut work = pin!(work);
        loop {
            match tokio::time::timeout(BETWEEN_CHECKS, &mut work).await {
                Ok(outcome) => return outcome,
                Err(_) => interrupt::check(),
            }
        }
    })
}

/// Reads a time that a service gives. One that is null, missing or malformed is unknown.
fn time<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<jiff::Timestamp>, D::Error> {
    let text: Option<String> = Deserialize::deserialize(field)?;
    Ok(text.as_deref().and_then(crate::common::time::parse_time))
}

/// A part of a URL, without its percent escapes.
fn unescaped(part: &str) -> String {
    percent_encoding::percent_decode_str(part).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod recorded;
