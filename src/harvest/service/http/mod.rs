//! A patient HTTP client that shows its token to one origin only.

mod failure;
mod gate;
mod mask;
mod pages;
mod share;

use std::cell::Cell;
use std::io::{BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use failfirst_engine::progress::Progress;
use jiff::Timestamp;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION};
use reqwest::{RequestBuilder, Response};
use serde::de::DeserializeOwned;
use tempfile::SpooledTempFile;
use url::Url;

pub use failure::Failure;
pub(super) use failure::{Kind, unless_gone};
pub(super) use mask::Mask;
pub(super) use pages::{PAGE, Pages};

use super::address::is_hosted;
use super::provider::{Login, Service};
use super::token::Token;
use super::{Error, Network, Remote};
use crate::common::files::FileError;
use failure::{Refusal, Setback};
use gate::Gate;
use share::Share;

/// After any compression in transit is undone.
const MAX_DOWNLOAD_BYTES: u64 = 4 << 30;
/// A reply above this size goes to a file as it arrives.
const IN_MEMORY_BYTES: usize = 256 << 10;
const MAX_REDIRECTS: usize = 10;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// One request is given up after so many waits for a rate limit, or one this long.
const MAX_WAITS: u32 = 10;
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

pub(super) struct Client<'a> {
    http: reqwest::Client,
    service: &'static Service,
    api: Url,
    token: Option<Token>,
    retries: usize,
    gate: Gate,
    share: Option<Share>,
    requests: Cell<usize>,
    /// Whether the service has answered, or the user has been told that it does not.
    is_accounted_for: Cell<bool>,
    pub(super) host: String,
    pub(super) concurrency: usize,
    pub(super) mask: Mask,
    pub(super) progress: &'a dyn Progress,
}

/// A whole reply.
struct Reply {
    headers: HeaderMap,
    body: SpooledTempFile,
}

impl<'a> Client<'a> {
    pub(super) fn new(
        remote: &Remote,
        api: &Url,
        network: &Network,
        progress: &'a dyn Progress,
    ) -> Result<Self, Error> {
        let http = reqwest::Client::builder()
            .user_agent(concat!("failfirst/", env!("CARGO_PKG_VERSION")))
            // reqwest would take GitLab's token along.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(network.timeout)
            .read_timeout(network.timeout)
            .build()
            .map_err(|cause| Error::Setup(failure::root_cause(cause)))?;
        let Remote { service, token, .. } = remote;
        let concurrency = network.concurrency.unwrap_or(service.concurrency).max(1);
        // A server of one's own has the limits that its owner chose, and says when they are met.
        let hosted = service.hosted.as_ref().filter(|_| is_hosted(service, api));
        let rate = network.requests_a_minute.or(hosted.map(|hosted| hosted.requests_a_minute));
        let spacing =
            rate.and_then(|rate| Duration::from_secs(60).checked_div(rate)).unwrap_or_default();
        let share = |folder: &PathBuf| Share::new(folder, &remote.host(), token.as_ref(), spacing);
        Ok(Self {
            http,
            service,
            api: api.clone(),
            token: token.clone(),
            retries: network.retries,
            gate: Gate::new(concurrency, spacing),
            share: network.shared_in.as_ref().map(share),
            requests: Cell::new(0),
            is_accounted_for: Cell::new(false),
            host: remote.host(),
            concurrency,
            mask: Mask::new(token.as_ref()),
            progress,
        })
    }

    /// An address in the API. Each part is one segment of the path, whatever it holds.
    pub(super) fn url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        let mut url = self.api.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    /// The requests sent so far, redirects and retries included.
    pub(super) fn requests(&self) -> usize {
        self.requests.get()
    }

    pub(super) async fn json<T: DeserializeOwned>(&self, url: &Url) -> Result<T, Failure> {
        Ok(self.json_and_headers(url).await?.0)
    }

    async fn json_and_headers<T: DeserializeOwned>(
        &self,
        url: &Url,
    ) -> Result<(T, HeaderMap), Failure> {
        let parse = |reply: Reply| match serde_json::from_reader(BufReader::new(
            self.mask.over(reply.body),
        )) {
            Ok(value) => Ok((value, reply.headers)),
            Err(cause) if cause.is_eof() => Err(Setback::broken("the reply was cut off")),
            Err(cause) => Err(Setback::Final(Kind::NotApi, cause.to_string())),
        };
        self.get(url, "application/json", &std::env::temp_dir(), parse).await
    }

    /// A log or an artifact, in memory if it is small and otherwise in a nameless file in `folder`.
    pub(super) async fn download(
        &self,
        url: &Url,
        folder: &Path,
    ) -> Result<SpooledTempFile, Failure> {
        self.get(url, "*/*", folder, |reply| Ok(reply.body)).await
    }

    /// Every try begins at `url`, since a link that it redirects to lasts only a minute.
    async fn get<T>(
        &self,
        url: &Url,
        accept: &'static str,
        folder: &Path,
        read: impl Fn(Reply) -> Result<T, Setback>,
    ) -> Result<T, Failure> {
        let backoff = ExponentialBuilder::new().with_min_delay(FIRST_BACKOFF).with_jitter();
        let mut delays = backoff.with_max_times(self.retries).build();
        let mut waits = 0;
        let local = |cause: FileError| self.failure(url, Kind::Local, &cause.to_string());
        loop {
            let turn = self.gate.enter().await;
            self.wait_for_others().await.map_err(local)?;
            let setback = match self.try_once(url, accept, folder).await.and_then(&read) {
                Ok(value) => {
                    self.is_accounted_for.set(true);
                    return Ok(value);
                }
                Err(setback) => setback,
            };
            match setback {
                Setback::Final(kind, cause) => return Err(self.failure(url, kind, &cause)),
                Setback::Passing { cause, not_before } => {
                    let Some(delay) = delays.next() else {
                        return Err(self.failure(url, Kind::Unavailable, &cause));
                    };
                    drop(turn);
                    if !self.is_accounted_for.replace(true) {
                        self.progress.note(&format!(
                            "{} does not answer as it should; trying again",
                            self.host
                        ));
                    }
                    tokio::time::sleep(delay.max(not_before)).await;
                }
                Setback::Throttled { cause, wait, is_quota } => {
                    let wait = wait.unwrap_or(Duration::from_secs(60 << waits.min(4)));
                    waits += 1;
                    if waits > MAX_WAITS || wait > LONGEST_WAIT {
                        return Err(self.failure(url, Kind::Throttled, &cause));
                    }
                    self.share.iter().try_for_each(|share| share.close_for(wait)).map_err(local)?;
                    if self.gate.close_for(wait) {
                        self.announce(wait);
                        if !is_quota {
                            self.gate.narrow(turn);
                        }
                    }
                }
            }
        }
    }

    /// Those that use the same token.
    async fn wait_for_others(&self) -> Result<(), FileError> {
        let Some(share) = &self.share else { return Ok(()) };
        let tell = |wait| {
            if self.gate.close_for(wait) {
                self.announce(wait);
            }
        };
        share.take_turn(tell).await
    }

    fn announce(&self, wait: Duration) {
        let end =
            Timestamp::now().saturating_add(wait).unwrap_or(Timestamp::MAX).strftime("%T UTC");
        let advice = match self.token {
            Some(_) => String::new(),
            None => format!(" The limit is higher with a token: set {}.", self.variables()),
        };
        self.progress.note(&format!(
            "{}'s rate limit is reached; waiting {} s, until {end}.{advice}",
            self.service.name,
            wait.as_secs()
        ));
    }

    async fn try_once(
        &self,
        url: &Url,
        accept: &'static str,
        folder: &Path,
    ) -> Result<Reply, Setback> {
        let mut url = url.clone();
        let mut at_home = true;
        for _ in 0..=MAX_REDIRECTS {
            // Another origin must not be able to aim the token, so it stays off after a return.
            at_home &= url.origin() == self.api.origin();
            let request = self.http.get(url.clone());
            let request = if at_home { self.introduce(request, accept) } else { request };
            self.requests.set(self.requests.get() + 1);
            let response = request.send().await?;
            if response.status().is_success() {
                return receive(response, folder).await;
            }
            let target =
                response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            match target.and_then(|target| url.join(target.to_str().ok()?).ok()) {
                Some(target) if target.scheme() == "https" || target.scheme() == url.scheme() => {
                    url = target;
                }
                Some(_) => {
                    let cause = "it redirects to an address that is not https".to_owned();
                    return Err(Setback::Final(Kind::Rejected, cause));
                }
                None => {
                    return Err(Refusal::read(response).await.judge(at_home, self.token.is_some()));
                }
            }
        }
        Err(Setback::Final(Kind::NotApi, "it redirects in a circle".to_owned()))
    }

    fn introduce(&self, mut request: RequestBuilder, accept: &'static str) -> RequestBuilder {
        if self.service.headers.iter().all(|&(name, _)| name != ACCEPT) {
            request = request.header(ACCEPT, accept);
        }
        for &(name, value) in self.service.headers {
            request = request.header(name, value);
        }
        match (&self.token, &self.service.login) {
            (None, _) => request,
            (Some(token), Login::Basic { .. }) => {
                request.basic_auth(token.user.as_deref().unwrap_or_default(), Some(&token.secret))
            }
            (Some(token), &Login::Header { name, prefix, .. }) => {
                let mut value = HeaderValue::try_from(format!("{prefix}{}", token.secret))
                    .expect("the token was checked when it was read");
                value.set_sensitive(true);
                request.header(name, value)
            }
        }
    }
}

async fn receive(mut response: Response, folder: &Path) -> Result<Reply, Setback> {
    let too_large =
        || Setback::Final(Kind::TooLarge, format!("it is over {} GiB", MAX_DOWNLOAD_BYTES >> 30));
    let local = |cause| {
        Setback::Final(Kind::Local, format!("cannot write in {}: {cause}", folder.display()))
    };
    if response.content_length().is_some_and(|bytes| bytes > MAX_DOWNLOAD_BYTES) {
        return Err(too_large());
    }
    let mut body = tempfile::spooled_tempfile_in(IN_MEMORY_BYTES, folder);
    let mut bytes = 0;
    while let Some(chunk) = response.chunk().await? {
        bytes += chunk.len() as u64;
        if bytes > MAX_DOWNLOAD_BYTES {
            return Err(too_large());
        }
        // The page cache takes a chunk faster than another thread could be woken for it.
        body.write_all(&chunk).map_err(local)?;
    }

    // A proxy or a single sign-on answers with its own page, and calls that a success.
    let mut first = Vec::new();
    body.rewind().and_then(|()| (&mut body).take(64).read_to_end(&mut first)).map_err(local)?;
    let kind = response.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes);
    if kind.is_some_and(|kind| kind.starts_with(b"text/html"))
        && first.trim_ascii().starts_with(b"<")
    {
        return Err(Setback::Final(Kind::NotApi, "it answers with a web page".to_owned()));
    }
    body.rewind().map_err(local)?;
    Ok(Reply { headers: std::mem::take(response.headers_mut()), body })
}
