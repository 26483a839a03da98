//! The error for an HTTP request that failed and will not be retried, with advice for the user.

use url::Url;

use crate::harvest::service::http_api_settings::{Api, Auth};
use crate::harvest::service::token::Token;

/// The most characters of a server's own message to show.
const MAX_CAUSE_CHARS: usize = 300;

/// The result of a request to a service, after any retries.
pub type RequestResult<T> = Result<T, RequestError>;

/// A request that failed for good. Its message has the URL, the cause and a remedy, but no token.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct RequestError {
    pub(crate) kind: ErrorKind,
    message: String,
    had_token: bool,
}

/// Why a request failed for good, which decides whether the harvest can continue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The token is missing, wrong or expired.
    BadToken,
    /// The token lacks a permission, or the request needs a token and had none.
    Forbidden,
    /// Access was denied although a token was sent. The denial may apply only to the requested job,
    /// and not to the whole project.
    MaybeForbidden,
    /// The service has no such resource (404).
    Missing,
    /// The service has deleted the resource because of its age.
    Expired,
    /// The requested page of a list is beyond the highest offset that GitLab serves.
    OffsetTooHigh,
    /// The request was refused, or its response is unusable, for any other reason.
    Rejected,
    /// The response is not what the API sends: a login page, for example.
    NotApi,
    /// The response is larger than the limit on downloads.
    TooLarge,
    /// Server errors or broken connections outlasted the retries.
    Unavailable,
    /// The server's TLS certificate is not trusted.
    Untrusted,
    /// A rate limit lasted too long to wait for.
    Throttled,
    /// A file on this machine could not be written.
    Local,
}

impl RequestError {
    /// Creates the error for a request to `url`. The query is left out of the message, and the
    /// token is masked in `cause`.
    pub(super) fn new(
        api: &Api,
        token: Option<&Token>,
        url: &Url,
        kind: ErrorKind,
        cause: &str,
    ) -> Self {
        let cause = token.map_or(cause.to_owned(), |token| cause.replace(&token.secret, "***"));
        let cause = cause.replace(char::is_control, " ");
        let cause: String = cause.chars().take(MAX_CAUSE_CHARS).collect();
        let location = &url[..url::Position::AfterPath];
        let mut message = format!("{location}: {}", cause.trim_end_matches('.'));
        message.extend(remedy(api, token, kind).map(|remedy| format!("; {remedy}")));
        Self { kind, message, had_token: token.is_some() }
    }

    /// Returns whether every other request would fail the same way, so the harvest should stop.
    pub fn is_fatal(&self) -> bool {
        use ErrorKind::{BadToken, Forbidden, Local, Throttled};
        matches!(self.kind, BadToken | Forbidden | Throttled | Local)
    }

    /// Returns whether requests for every other project on the same server would fail with this
    /// error too. That is not assumed when a token is refused access, since it may be barred from
    /// just this project.
    pub fn affects_whole_server(&self) -> bool {
        self.is_fatal() && !(self.kind == ErrorKind::Forbidden && self.had_token)
    }

    /// Returns whether the service never had the requested resource, or no longer has it.
    pub fn is_gone(&self) -> bool {
        matches!(self.kind, ErrorKind::Missing | ErrorKind::Expired)
    }
}

/// Turns the error for a missing or expired resource into `None`.
pub fn none_if_gone<T>(result: RequestResult<T>) -> RequestResult<Option<T>> {
    match result {
        Err(error) if error.is_gone() => Ok(None),
        other => other.map(Some),
    }
}

/// Returns what the user can do about an error of this kind, if there is anything.
fn remedy(api: &Api, token: Option<&Token>, kind: ErrorKind) -> Option<String> {
    let Api { name, permission, .. } = api;
    let access = match token {
        Some(Token { source, .. }) => format!("the token in {source} needs {permission}"),
        None => format!("set {} to a token with {permission}", token_variables(api)),
    };
    Some(match (kind, token) {
        (ErrorKind::BadToken, Some(Token { source, .. })) => format!(
            "the token in {source} is wrong or has expired, so make a new one with {permission}"
        ),
        (ErrorKind::BadToken | ErrorKind::Forbidden | ErrorKind::MaybeForbidden, _) => access,
        (ErrorKind::Missing, _) => {
            format!("check the project's name and server; if it is private, {access}")
        }
        (ErrorKind::NotApi, _) => format!(
            "this is not {name}'s API, so check the address; if it is a login page, {access}"
        ),
        (ErrorKind::Unavailable, _) => {
            "check the address, the network and any proxy, or try later".into()
        }
        (ErrorKind::Untrusted, _) => {
            "trust the server's certificate authority, or name its certificate file in SSL_CERT_FILE".into()
        }
        (ErrorKind::Throttled, _) => "run this again later, and it resumes from here".into(),
        _ => return None,
    })
}

/// Names the environment variables that a user should set to supply a token.
pub(super) fn token_variables(api: &Api) -> String {
    match api.auth {
        Auth::Header { variables, .. } => variables[..variables.len().min(2)].join(" or "),
        Auth::Basic { user, token, server } => {
            format!("{user} and {token} (for {server}'s server, if that is set)")
        }
    }
}
