//! The HTTP client that every service uses. It retries, obeys rate limits, and sends the token only
//! to the API's own origin.
//!
//! A request first waits for its turn in [`throttle`] and, if other processes use the same token,
//! in [`shared_rate_limit`]. [`retry`] decides what a failed attempt means. The client follows
//! redirects itself, so that it can drop the token when one leads to another origin.

mod error;
mod pagination;
mod retry;
mod shared_rate_limit;
mod throttle;
mod token_mask;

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

pub use error::RequestError;
pub(super) use error::{ErrorKind, RequestResult, none_if_gone};
pub(super) use pagination::{PER_PAGE, Pages};
pub(super) use token_mask::TokenMask;

use super::NetworkOptions;
use super::http_api_settings::{Api, Auth, server_name};
use super::token::Token;
use crate::common::files::FileError;
use crate::harvest::Error;
use error::token_variables;
use retry::{AttemptError, ErrorResponse, root_cause};
use shared_rate_limit::{MAX_WAIT, SharedRateLimit};
use throttle::Throttle;

/// The largest response to accept, measured after any transfer compression is undone.
const MAX_DOWNLOAD_BYTES: u64 = 4 << 30;
/// The largest response to keep in memory. A larger one is written to a file as it arrives.
const IN_MEMORY_BYTES: usize = 256 << 10;
const MAX_REDIRECTS: usize = 10;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// How many times one request may wait for a rate limit before it fails.
const MAX_WAITS: u32 = 10;

/// An HTTP client for one service's API at one base URL.
pub(super) struct Client<'a> {
    http: reqwest::Client,
    api: &'static Api,
    base_url: Url,
    token: Option<Token>,
    retries: usize,
    throttle: Throttle,
    shared_limit: Option<SharedRateLimit>,
    /// The number of requests sent so far, redirects and retries included.
    pub requests: Cell<usize>,
    /// Whether to keep quiet when a request is retried. It is set once a request has succeeded, or
    /// the user has been told of a retry.
    suppress_retry_note: Cell<bool>,
    /// The server's `host[:port]`, by which stored runs record where they came from.
    pub host: String,
    pub concurrency: usize,
    /// Masks the token in whatever is downloaded.
    pub mask: TokenMask,
    pub progress: &'a dyn Progress,
}

/// A successful response that has been received in full.
struct Received {
    headers: HeaderMap,
    body: SpooledTempFile,
}

impl<'a> Client<'a> {
    pub fn new(
        api: &'static Api,
        base_url: &Url,
        token: Option<&Token>,
        network: &NetworkOptions,
        progress: &'a dyn Progress,
    ) -> Result<Self, Error> {
        let http = reqwest::Client::builder()
            .user_agent(concat!("failfirst/", env!("CARGO_PKG_VERSION")))
            // reqwest would forward GitLab's token header to the target of a redirect.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(network.timeout)
            .read_timeout(network.timeout)
            .build()
            .map_err(|cause| Error::Setup(root_cause(cause)))?;
        let concurrency = network.concurrency.unwrap_or(api.concurrency).max(1);
        // A self-hosted server has whatever limits its owner chose, and says when they are reached.
        let hosted = api.hosted.as_ref().filter(|_| api.is_hosted(base_url));
        let rate = network.requests_a_minute.or(hosted.map(|hosted| hosted.requests_a_minute));
        let spacing = Duration::from_secs(60).checked_div(rate.unwrap_or(0)).unwrap_or_default();
        let host = server_name(base_url);
        let share_in = |folder: &PathBuf| SharedRateLimit::new(folder, &host, token, spacing);
        Ok(Self {
            http,
            api,
            base_url: base_url.clone(),
            token: token.cloned(),
            retries: network.retries,
            throttle: Throttle::new(concurrency, spacing),
            shared_limit: network.shared_in.as_ref().map(share_in),
            requests: Cell::new(0),
            suppress_retry_note: Cell::new(false),
            host,
            concurrency,
            mask: TokenMask::new(token),
            progress,
        })
    }

    /// Builds a URL in the API. Each item of `path` is escaped to form one segment.
    pub fn url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        let mut url = self.base_url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    /// Creates the error for a request to `url`, with a remedy that suits the service and token.
    pub fn error(&self, url: &Url, kind: ErrorKind, cause: &str) -> RequestError {
        RequestError::new(self.api, self.token.as_ref(), url, kind, cause)
    }

    /// Requests `url` and deserializes its JSON response.
    pub async fn json<T: DeserializeOwned>(&self, url: &Url) -> RequestResult<T> {
        Ok(self.json_and_headers(url).await?.0)
    }

    async fn json_and_headers<T: DeserializeOwned>(
        &self,
        url: &Url,
    ) -> RequestResult<(T, HeaderMap)> {
        let parse = |Received { headers, body }| {
            let json = BufReader::new(self.mask.wrap(body));
            let value = serde_json::from_reader(json).map_err(|cause| match cause.is_eof() {
                true => AttemptError::transient("the reply was cut off"),
                false => AttemptError::Final(ErrorKind::NotApi, cause.to_string()),
            })?;
            Ok((value, headers))
        };
        self.get(url, "application/json", &std::env::temp_dir(), parse).await
    }

    /// Downloads a log or an artifact: into memory if it is small, and otherwise into an unnamed
    /// temporary file in `folder`.
    pub async fn download(&self, url: &Url, folder: &Path) -> RequestResult<SpooledTempFile> {
        self.get(url, "*/*", folder, |received| Ok(received.body)).await
    }

    /// Requests `url` and passes the response to `read`, retrying transient failures and waiting
    /// out rate limits. Every attempt starts at `url` again, since a signed link that it redirects
    /// to lasts only a minute.
    async fn get<T>(
        &self,
        url: &Url,
        accept: &'static str,
        folder: &Path,
        read: impl Fn(Received) -> Result<T, AttemptError>,
    ) -> RequestResult<T> {
        let backoff = ExponentialBuilder::new().with_min_delay(FIRST_BACKOFF).with_jitter();
        let mut delays = backoff.with_max_times(self.retries).build();
        let mut waits = 0;
        let local_error = |cause: FileError| self.error(url, ErrorKind::Local, &cause.to_string());
        loop {
            let permit = self.throttle.acquire().await;
            if let Some(shared_limit) = &self.shared_limit {
                let on_pause = |wait| _ = self.pause_and_report(wait);
                shared_limit.wait_for_turn(on_pause).await.map_err(local_error)?;
            }
            match self.try_once(url, accept, folder).await.and_then(&read) {
                Ok(value) => {
                    self.suppress_retry_note.set(true);
                    return Ok(value);
                }
                Err(AttemptError::Final(kind, cause)) => return Err(self.error(url, kind, &cause)),
                Err(AttemptError::Transient { cause, min_delay }) => {
                    let Some(delay) = delays.next() else {
                        return Err(self.error(url, ErrorKind::Unavailable, &cause));
                    };
                    drop(permit);
                    if !self.suppress_retry_note.replace(true) {
                        let host = &self.host;
                        self.progress.note(&format!("a request to {host} failed; trying again"));
                    }
                    tokio::time::sleep(delay.max(min_delay)).await;
                }
                Err(AttemptError::Throttled { cause, wait, is_quota }) => {
                    let wait = wait.unwrap_or(Duration::from_secs(60 << waits.min(4)));
                    waits += 1;
                    if waits > MAX_WAITS || wait > MAX_WAIT {
                        return Err(self.error(url, ErrorKind::Throttled, &cause));
                    }
                    if let Some(shared_limit) = &self.shared_limit {
                        shared_limit.pause_for(wait).map_err(local_error)?;
                    }
                    if self.pause_and_report(wait) && !is_quota {
                        self.throttle.reduce_concurrency(permit);
                    }
                }
            }
        }
    }

    /// Pauses every request for `wait`, because the service's rate limit was reached. Returns
    /// whether the pause is a new one, in which case the user is told of it.
    fn pause_and_report(&self, wait: Duration) -> bool {
        if !self.throttle.pause_for(wait) {
            return false;
        }
        let end = Timestamp::now().saturating_add(wait).unwrap_or(Timestamp::MAX);
        let mut note = format!("{}'s rate limit is reached; ", self.api.name);
        note += &format!("waiting {} s, until {}.", wait.as_secs(), end.strftime("%T UTC"));
        if self.token.is_none() {
            let variables = token_variables(self.api);
            note += &format!(" The limit is higher with a token: set {variables}.");
        }
        self.progress.note(&note);
        true
    }

    /// Makes one attempt at a request, following its redirects.
    async fn try_once(
        &self,
        url: &Url,
        accept: &'static str,
        folder: &Path,
    ) -> Result<Received, AttemptError> {
        let mut url = url.clone();
        let mut is_api_origin = true;
        for _ in 0..=MAX_REDIRECTS {
            // Another origin must not choose a URL that gets the token, so the token stays off even
            // if a later redirect leads back to the API.
            is_api_origin &= url.origin() == self.base_url.origin();
            let request = self.http.get(url.clone());
            let request =
                if is_api_origin { self.add_api_headers(request, accept) } else { request };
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
                    return Err(AttemptError::Final(ErrorKind::Rejected, cause));
                }
                None => {
                    let response = ErrorResponse::read(response).await;
                    return Err(response.classify(is_api_origin, self.token.is_some()));
                }
            }
        }
        Err(AttemptError::Final(ErrorKind::NotApi, "it redirects in a loop".to_owned()))
    }

    /// Adds the API's headers and the token to a request.
    fn add_api_headers(&self, mut request: RequestBuilder, accept: &'static str) -> RequestBuilder {
        if self.api.headers.iter().all(|&(name, _)| name != ACCEPT) {
            request = request.header(ACCEPT, accept);
        }
        for &(name, value) in self.api.headers {
            request = request.header(name, value);
        }
        match (&self.token, &self.api.auth) {
            (None, _) => request,
            (Some(token), Auth::Basic { .. }) => {
                request.basic_auth(token.user.as_deref().unwrap_or_default(), Some(&token.secret))
            }
            (Some(token), &Auth::Header { name, prefix, .. }) => {
                let mut value = HeaderValue::try_from(format!("{prefix}{}", token.secret))
                    .expect("the token was checked when it was read");
                value.set_sensitive(true);
                request.header(name, value)
            }
        }
    }
}

/// Reads the body of a successful response, and refuses one that is too large or is a web page.
async fn receive(mut response: Response, folder: &Path) -> Result<Received, AttemptError> {
    let too_large = || {
        let cause = format!("it is over {} GiB", MAX_DOWNLOAD_BYTES >> 30);
        AttemptError::Final(ErrorKind::TooLarge, cause)
    };
    let local_error = |cause| {
        let cause = format!("cannot write in {}: {cause}", folder.display());
        AttemptError::Final(ErrorKind::Local, cause)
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
        // A blocking write is fine: the page cache takes a chunk faster than another thread could
        // be woken for it.
        body.write_all(&chunk).map_err(local_error)?;
    }

    // A proxy or a single sign-on may respond with its own web page, and a success status.
    let mut first = Vec::new();
    body.rewind().map_err(local_error)?;
    (&mut body).take(64).read_to_end(&mut first).map_err(local_error)?;
    let content_type = response.headers().get(CONTENT_TYPE);
    let is_html = content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/html"));
    if is_html && first.trim_ascii().starts_with(b"<") {
        return Err(AttemptError::Final(ErrorKind::NotApi, "it answers with a web page".into()));
    }
    body.rewind().map_err(local_error)?;
    Ok(Received { headers: std::mem::take(response.headers_mut()), body })
}
