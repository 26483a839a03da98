//! Describes a CI service's HTTP API: where it is, how to authenticate, and how fast it may be
//! called. Also decodes the times, objects and URL parts that several APIs share.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use url::Url;

use crate::common::time::parse_time;

/// What the HTTP client needs to know about a CI service's API.
pub(super) struct Api {
    /// The service's name in messages, such as `GitHub`.
    pub name: &'static str,
    /// The instance that the service's vendor hosts, if there is one.
    pub hosted: Option<Hosted>,
    /// The API's path on a self-hosted server.
    pub self_hosted_path: &'static str,
    /// The headers to send with every API request.
    pub headers: &'static [(&'static str, &'static str)],
    pub auth: Auth,
    /// The permission that a token needs, worded for error messages.
    pub permission: &'static str,
    /// The default number of concurrent requests.
    pub concurrency: usize,
}

/// The instance of a service that its vendor hosts, such as github.com.
pub(super) struct Hosted {
    /// The domain of the service's web pages.
    pub domain: &'static str,
    /// The base URL of the hosted API.
    pub api: &'static str,
    /// The most requests to send in a minute, a little under the service's documented limit.
    pub requests_a_minute: u32,
}

/// How a service expects its token, and the environment variables that may hold it.
pub(super) enum Auth {
    /// The token is sent in the header `name`, after `prefix`.
    Header {
        name: &'static str,
        prefix: &'static str,
        /// The environment variables that may hold the token, in order of preference.
        variables: &'static [&'static str],
        /// The environment variables that are tried first for a self-hosted server's token. Their
        /// tokens are never sent to the vendor's hosted service.
        self_hosted_variables: &'static [&'static str],
    },
    /// HTTP basic authentication. The fields name the environment variables that hold the user, the
    /// token and the URL of the server that those two are for.
    Basic { user: &'static str, token: &'static str, server: &'static str },
}

/// An object in a response of which only the name is read, such as a branch.
#[derive(Clone, Deserialize)]
pub(super) struct Named {
    pub name: Option<String>,
}

/// A commit in a response, of which only the hash is read.
#[derive(Deserialize)]
pub(super) struct Commit {
    pub sha: Option<String>,
}

impl Api {
    /// Returns whether `url` is on the service's main domain, such as github.com.
    pub fn is_on_main_domain(&self, url: &Url) -> bool {
        let subdomain = || url.host_str()?.strip_suffix(self.hosted.as_ref()?.domain);
        matches!(subdomain(), Some("" | "www." | "app." | "api."))
    }

    /// Returns whether the server at `url` is run by the service's vendor, not self-hosted.
    pub fn is_hosted(&self, url: &Url) -> bool {
        // GitHub's data-residency cloud has a domain of its own.
        let is_github_cloud = url.host_str().is_some_and(|host| host.ends_with(".ghe.com"));
        self.is_on_main_domain(url) || self.hosted.is_some() && is_github_cloud
    }
}

/// Returns the `host[:port]` that identifies the server at `url`. A port on this machine is left
/// out, since a tunnel may get a different one each time.
pub(super) fn server_name(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    let is_local = ["localhost", "127.0.0.1", "[::1]"].contains(&host);
    url.port().filter(|_| !is_local).map_or(host.to_owned(), |port| format!("{host}:{port}"))
}

/// Deserializes a time in an API response. A null or malformed time becomes `None`.
pub(super) fn time<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(Option::<String>::deserialize(field)?.as_deref().and_then(parse_time))
}

/// Decodes the percent escapes in a part of a URL.
pub(super) fn percent_decode(part: &str) -> String {
    percent_encoding::percent_decode_str(part).decode_utf8_lossy().into_owned()
}
