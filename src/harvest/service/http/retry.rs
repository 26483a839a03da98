//! What a reply that is no success means, and what to tell the user.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::HeaderMap;
use reqwest::{Response, StatusCode};
use serde_json::Value;
use url::Url;

use super::{Client, Login};

/// Of an error's body, so much is read, and so much of its message is shown.
const BODY_BYTES: usize = 16 << 10;
const MESSAGE_CHARS: usize = 300;
/// A server's error is not waited out for longer, whatever it asks.
const LONGEST_OUTAGE: Duration = Duration::from_secs(300);

/// A request that was given up.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub(in crate::harvest) kind: Kind,
    message: String,
    had_token: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::harvest) enum Kind {
    BadToken,
    Forbidden,
    /// Forbidden, perhaps for this job alone.
    Withheld,
    Missing,
    Expired,
    /// GitLab serves no deeper page.
    TooDeep,
    Rejected,
    NotApi,
    TooLarge,
    /// The server's errors or a broken connection outlasted the retries.
    Unavailable,
    Untrusted,
    Throttled,
    /// The fault is on this machine.
    Local,
}

impl Failure {
    /// Whether every other request would end the same way.
    pub fn is_fatal(&self) -> bool {
        matches!(self.kind, Kind::BadToken | Kind::Forbidden | Kind::Throttled | Kind::Local)
    }

    /// Whether another project on its server would fare no better. A token may be barred from just this one.
    pub fn concerns_the_server(&self) -> bool {
        self.is_fatal() && !(self.kind == Kind::Forbidden && self.had_token)
    }

    pub(in crate::harvest) fn is_gone(&self) -> bool {
        matches!(self.kind, Kind::Missing | Kind::Expired)
    }
}

/// None for what the service does not have.
pub(in crate::harvest) fn unless_gone<T>(reply: Result<T, Failure>) -> Result<Option<T>, Failure> {
    match reply {
        Err(failure) if failure.is_gone() => Ok(None),
        other => other.map(Some),
    }
}

/// Why one try did not succeed.
#[derive(Debug, PartialEq)]
pub(super) enum Setback {
    Passing {
        cause: String,
        not_before: Duration,
    },
    /// `is_quota` if the requests were too many, and not too fast.
    Throttled {
        cause: String,
        wait: Option<Duration>,
        is_quota: bool,
    },
    Final(Kind, String),
}

impl Setback {
    pub(super) fn broken(cause: &str) -> Self {
        Self::Passing { cause: cause.to_owned(), not_before: Duration::ZERO }
    }
}

impl From<reqwest::Error> for Setback {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self::broken("the connection stalled");
        }
        match root_cause(error) {
            cause if cause.contains("certificate") => Self::Final(Kind::Untrusted, cause),
            cause => Self::broken(&cause),
        }
    }
}

/// Without the URL, which after a redirect holds a signature.
pub(super) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// A reply with an error's status.
pub(super) struct Refusal {
    status: StatusCode,
    headers: HeaderMap,
    body: Value,
}

impl Refusal {
    pub(super) async fn read(mut response: Response) -> Self {
        let mut body = Vec::new();
        while body.len() < BODY_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend(chunk);
        }
        let body = serde_json::from_slice(&body).unwrap_or_default();
        Self { status: response.status(), headers: response.headers().clone(), body }
    }

    /// `at_home` if it came from the API itself, and not from the end of a redirect.
    pub(super) fn judge(&self, at_home: bool, has_token: bool) -> Setback {
        let fields = ["message", "error_message", "error_description", "error"];
        let said = fields.iter().find_map(|&field| self.body[field].as_str());
        let cause = said.map_or(self.status.to_string(), |said| format!("{}: {said}", self.status));
        let code = self.body["error_type"].as_str().or(self.body["error"].as_str());
        let is_quota = self.header("x-ratelimit-remaining") == Some("0");
        let speaks_of_limit = said.is_some_and(|said| said.to_lowercase().contains("rate limit"));
        let asked = self.retry_after();

        let kind = match (self.status.as_u16(), code) {
            (404, _) => Kind::Missing,
            (410, _) | (403, Some("log_expired")) => Kind::Expired,
            // Elsewhere, a refusal is a signed link that has run out.
            (status, _) if status >= 500 || status == 408 || !at_home => {
                let not_before = asked.unwrap_or_default().min(LONGEST_OUTAGE);
                return Setback::Passing { cause, not_before };
            }
            (status @ (403 | 429), _)
                if status == 429 || is_quota || speaks_of_limit || asked.is_some() =>
            {
                let reset = if is_quota { "x-ratelimit-reset" } else { "ratelimit-reset" };
                let reset = self
                    .header(reset)
                    .and_then(|epoch| Timestamp::from_second(epoch.parse().ok()?).ok());
                let wait = asked.or(reset.map(|reset| self.until(reset)));
                let wait = wait.map(|wait| wait.max(Duration::from_secs(1)));
                return Setback::Throttled { cause, wait, is_quota };
            }
            (401, _) | (403, Some("login_required")) => Kind::BadToken,
            (403, Some("insufficient_scope")) => Kind::Forbidden,
            (403, _)
                if has_token && !said.is_some_and(|said| said.contains("not accessible by")) =>
            {
                Kind::Withheld
            }
            (403, _) => Kind::Forbidden,
            (405, _) if said.is_some_and(|said| said.to_lowercase().contains("offset")) => {
                Kind::TooDeep
            }
            _ => Kind::Rejected,
        };
        Setback::Final(kind, cause)
    }

    fn header(&self, name: &str) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().ok()?.trim())
    }

    fn date(&self, name: &str) -> Option<Timestamp> {
        DateTimeParser::new().parse_timestamp(self.header(name)?).ok()
    }

    fn retry_after(&self) -> Option<Duration> {
        let seconds = self.header("retry-after")?.parse().ok().map(Duration::from_secs);
        seconds.or_else(|| Some(self.until(self.date("retry-after")?)))
    }

    /// By the server's clock, since ours may differ. Both are cut to the second, so one is added.
    fn until(&self, time: Timestamp) -> Duration {
        let now = self.date("date").unwrap_or_else(Timestamp::now);
        Duration::from_secs(u64::try_from(time.as_second() - now.as_second()).unwrap_or(0) + 1)
    }
}

impl Client<'_> {
    pub(in crate::harvest) fn failure(&self, url: &Url, kind: Kind, cause: &str) -> Failure {
        let hidden =
            self.token.as_ref().map_or(cause.to_owned(), |t| cause.replace(&t.secret, "***"));
        let cause: String =
            hidden.replace(char::is_control, " ").chars().take(MESSAGE_CHARS).collect();
        let place = &url[..url::Position::AfterPath];
        let cause = cause.trim_end_matches('.');
        let remedy = self.remedy(kind).map(|remedy| format!("; {remedy}")).unwrap_or_default();
        Failure {
            kind,
            message: format!("{place}: {cause}{remedy}"),
            had_token: self.token.is_some(),
        }
    }

    fn remedy(&self, kind: Kind) -> Option<String> {
        let permission = self.service.permission;
        let token = self.token.as_ref().map(|token| token.source);
        let access = match token {
            Some(source) => format!("the token in {source} needs {permission}"),
            None => format!("set {} to a token with {permission}", self.variables()),
        };
        Some(match (kind, token) {
            (Kind::BadToken, Some(source)) => {
                format!(
                    "the token in {source} is wrong or has expired, so make a new one with {permission}"
                )
            }
            (Kind::BadToken | Kind::Forbidden | Kind::Withheld, _) => access,
            (Kind::Missing, _) => {
                format!("check the project's name and server; if it is private, {access}")
            }
            (Kind::NotApi, _) => {
                let name = self.service.name;
                format!(
                    "this is not {name}'s API, so check the address; if it is a login page, {access}"
                )
            }
            (Kind::Unavailable, _) => {
                "check the address, the network and any proxy, or try later".to_owned()
            }
            (Kind::Untrusted, _) => {
                "trust the server's authority, or name its file in SSL_CERT_FILE".to_owned()
            }
            (Kind::Throttled, _) => "run this again later, and it goes on from here".to_owned(),
            _ => return None,
        })
    }

    pub(super) fn variables(&self) -> String {
        match self.service.login {
            Login::Header { variables, .. } => variables[..variables.len().min(2)].join(" or "),
            Login::Basic { user, token, server } => {
                format!("{user} and {token} (for {server}'s server, if that is set)")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::harvest::service::recorded;

    fn judge(status: u16, headers: &Value, body: Value) -> String {
        let header = |(name, value): (&String, &Value)| {
            (name.parse().unwrap(), value.as_str().unwrap().parse().unwrap())
        };
        let headers = headers.as_object().into_iter().flatten().map(header).collect();
        match (Refusal { status: status.try_into().unwrap(), headers, body }).judge(true, true) {
            Setback::Passing { not_before, .. } => format!("retry after {not_before:?}"),
            Setback::Throttled { wait, .. } => format!("wait {wait:?}"),
            Setback::Final(kind, _) => format!("{kind:?}"),
        }
    }

    #[test]
    fn a_wait_is_as_long_as_the_service_asks_by_its_own_clock() {
        let date = "Sun, 09 Sep 2001 01:46:40 GMT";
        for (status, headers, expected) in [
            (403, json!({"retry-after": "8", "x-ratelimit-remaining": "0"}), "wait Some(8s)"),
            (
                403,
                json!({"date": date, "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1000000090"}),
                "wait Some(91s)",
            ),
            (
                403,
                json!({"date": date, "x-ratelimit-remaining": "7", "x-ratelimit-reset": "1000000090"}),
                "Withheld",
            ),
            (
                429,
                json!({"date": date, "x-ratelimit-remaining": "7", "x-ratelimit-reset": "1000000090"}),
                "wait None",
            ),
            (429, json!({"date": date, "ratelimit-reset": "1000000030"}), "wait Some(31s)"),
            (429, json!({"date": date, "ratelimit-reset": "5"}), "wait Some(1s)"),
            (
                429,
                json!({"date": date, "retry-after": "Sun, 09 Sep 2001 01:46:45 GMT"}),
                "wait Some(6s)",
            ),
            (503, json!({"retry-after": "99999"}), "retry after 300s"),
        ] {
            assert_eq!(judge(status, &headers, Value::Null), expected, "{headers}");
        }
    }

    #[test]
    #[ignore = "needs ../shared/providers"]
    fn every_recorded_refusal_is_understood() {
        let refusals = [
            ("github/job-log-expired-410", "Expired"),
            ("github/primary-limit-403", "wait None"),
            ("github/run-logs-deleted-404", "Missing"),
            ("github/secondary-limit-403", "wait None"),
            ("github/secondary-limit-429", "wait Some(8s)"),
            ("gitlab/offset-cap-405", "TooDeep"),
            ("travis/log-access-denied-403", "Withheld"),
            ("travis/log-expired-403", "Expired"),
            ("travis/not-found-404", "Missing"),
        ];
        assert_eq!(refusals.map(|(name, _)| name), *recorded::refusals());
        for (name, expected) in refusals {
            let status = name[name.len() - 3..].parse().unwrap();
            assert_eq!(judge(status, &recorded::headers(name), recorded::reply(name)), expected);
        }
    }
}
