//! Classifies a failed HTTP attempt: retry it, wait for a rate limit, or give up.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::HeaderMap;
use reqwest::{Response, StatusCode};
use serde_json::Value;

use super::error::ErrorKind;

/// The most bytes of an error response's body to read.
const MAX_BODY_BYTES: usize = 16 << 10;
/// The longest wait before retrying after a server error, whatever its `Retry-After` asks for.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);

/// Why one attempt at a request failed, and whether to try again.
#[derive(Debug, PartialEq)]
pub(super) enum AttemptError {
    /// A server error or a broken connection, to be retried after at least `min_delay`.
    Transient { cause: String, min_delay: Duration },
    /// The request hit a rate limit. `is_quota` means that the requests were too many in total, and
    /// not just too fast.
    Throttled { cause: String, wait: Option<Duration>, is_quota: bool },
    /// A failure that a retry would not fix, with its cause.
    Final(ErrorKind, String),
}

impl AttemptError {
    pub(super) fn transient(cause: &str) -> Self {
        Self::Transient { cause: cause.to_owned(), min_delay: Duration::ZERO }
    }
}

impl From<reqwest::Error> for AttemptError {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self::transient("the connection stalled");
        }
        match root_cause(error) {
            cause if cause.contains("certificate") => Self::Final(ErrorKind::Untrusted, cause),
            cause => Self::transient(&cause),
        }
    }
}

/// Returns the message of an HTTP error's innermost cause. The URL is left out, since after a
/// redirect it may be a signed link that grants access.
pub(super) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let first: &dyn std::error::Error = &error;
    let causes = std::iter::successors(Some(first), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// An HTTP response with an error status. Its body is null unless it is JSON.
pub(super) struct ErrorResponse {
    status: StatusCode,
    headers: HeaderMap,
    body: Value,
}

impl ErrorResponse {
    pub(super) async fn read(mut response: Response) -> Self {
        let mut body = Vec::new();
        while body.len() < MAX_BODY_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend(chunk);
        }
        let body = serde_json::from_slice(&body).unwrap_or_default();
        Self { status: response.status(), headers: response.headers().clone(), body }
    }

    /// Decides whether this error response calls for a retry, a wait for a rate limit, or giving
    /// up. `from_api` is whether it came from the API's own origin, and not from another that the
    /// API redirected to.
    pub(super) fn classify(&self, from_api: bool, has_token: bool) -> AttemptError {
        let fields = ["message", "error_message", "error_description", "error"];
        let message = fields.iter().find_map(|&field| self.body[field].as_str());
        let cause = message
            .map_or(self.status.to_string(), |message| format!("{}: {message}", self.status));
        let code = self.body["error_type"].as_str().or(self.body["error"].as_str());
        let is_quota = self.header("x-ratelimit-remaining") == Some("0");
        let mentions =
            |words| message.is_some_and(|message| message.to_lowercase().contains(words));
        let retry_after = self.retry_after();
        let is_limit = is_quota || mentions("rate limit") || retry_after.is_some();
        let lacks_permission = message.is_some_and(|message| message.contains("not accessible by"));

        let kind = match (self.status.as_u16(), code) {
            (404, _) => ErrorKind::Missing,
            (410, _) | (403, Some("log_expired")) => ErrorKind::Expired,
            // A refusal from another origin is an expired signed link, which a retry renews.
            (status, _) if status >= 500 || status == 408 || !from_api => {
                let min_delay = retry_after.unwrap_or_default().min(MAX_RETRY_AFTER);
                return AttemptError::Transient { cause, min_delay };
            }
            (status, _) if status == 429 || status == 403 && is_limit => {
                let reset = if is_quota { "x-ratelimit-reset" } else { "ratelimit-reset" };
                let wait = retry_after.or_else(|| self.until_unix_time(reset));
                let wait = wait.map(|wait| wait.max(Duration::from_secs(1)));
                return AttemptError::Throttled { cause, wait, is_quota };
            }
            (401, _) | (403, Some("login_required")) => ErrorKind::BadToken,
            (403, Some("insufficient_scope")) => ErrorKind::Forbidden,
            (403, _) if has_token && !lacks_permission => ErrorKind::MaybeForbidden,
            (403, _) => ErrorKind::Forbidden,
            (405, _) if mentions("offset") => ErrorKind::OffsetTooHigh,
            _ => ErrorKind::Rejected,
        };
        AttemptError::Final(kind, cause)
    }

    fn header(&self, name: &str) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().ok()?.trim())
    }

    fn date(&self, name: &str) -> Option<Timestamp> {
        DateTimeParser::new().parse_timestamp(self.header(name)?).ok()
    }

    /// Returns the time left until the Unix time in the header `name`.
    fn until_unix_time(&self, name: &str) -> Option<Duration> {
        Some(self.until(Timestamp::from_second(self.header(name)?.parse().ok()?).ok()?))
    }

    fn retry_after(&self) -> Option<Duration> {
        let seconds = self.header("retry-after")?.parse().ok().map(Duration::from_secs);
        seconds.or_else(|| Some(self.until(self.date("retry-after")?)))
    }

    /// Returns the time left until `time` by the server's clock, since ours may differ. Both times
    /// are truncated to seconds, so one second is added.
    fn until(&self, time: Timestamp) -> Duration {
        let now = self.date("date").unwrap_or_else(Timestamp::now);
        Duration::from_secs(u64::try_from(time.as_second() - now.as_second()).unwrap_or(0) + 1)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::harvest::service::recorded_response_tests as recorded;

    fn classify(status: u16, headers: &Value, body: Value) -> String {
        let header = |(name, value): (&String, &Value)| {
            (name.parse().unwrap(), value.as_str().unwrap().parse().unwrap())
        };
        let headers = headers.as_object().into_iter().flatten().map(header).collect();
        let response = ErrorResponse { status: status.try_into().unwrap(), headers, body };
        match response.classify(true, true) {
            AttemptError::Transient { min_delay, .. } => format!("retry after {min_delay:?}"),
            AttemptError::Throttled { wait, .. } => format!("wait {wait:?}"),
            AttemptError::Final(kind, _) => format!("{kind:?}"),
        }
    }

    #[test]
    fn a_wait_is_as_long_as_the_service_asks_by_its_own_clock() {
        let date = "Sun, 09 Sep 2001 01:46:40 GMT";
        let reset = "1000000090";
        let quota =
            |left| json!({"date": date, "x-ratelimit-remaining": left, "x-ratelimit-reset": reset});
        let later = "Sun, 09 Sep 2001 01:46:45 GMT";
        for (status, headers, expected) in [
            (403, json!({"retry-after": "8", "x-ratelimit-remaining": "0"}), "wait Some(8s)"),
            (403, quota("0"), "wait Some(91s)"),
            (403, quota("7"), "MaybeForbidden"),
            (429, quota("7"), "wait None"),
            (429, json!({"date": date, "ratelimit-reset": "1000000030"}), "wait Some(31s)"),
            (429, json!({"date": date, "ratelimit-reset": "5"}), "wait Some(1s)"),
            (429, json!({"date": date, "retry-after": later}), "wait Some(6s)"),
            (503, json!({"retry-after": "99999"}), "retry after 300s"),
        ] {
            assert_eq!(classify(status, &headers, Value::Null), expected, "{headers}");
        }
    }

    #[test]
    #[ignore = "needs ../shared/providers"]
    fn every_recorded_error_is_classified() {
        let errors = [
            ("github/job-log-expired-410", "Expired"),
            ("github/primary-limit-403", "wait None"),
            ("github/run-logs-deleted-404", "Missing"),
            ("github/secondary-limit-403", "wait None"),
            ("github/secondary-limit-429", "wait Some(8s)"),
            ("gitlab/offset-cap-405", "OffsetTooHigh"),
            ("travis/log-access-denied-403", "MaybeForbidden"),
            ("travis/log-expired-403", "Expired"),
            ("travis/not-found-404", "Missing"),
        ];
        assert_eq!(errors.map(|(name, _)| name), *recorded::errors());
        for (name, expected) in errors {
            let status = name[name.len() - 3..].parse().unwrap();
            let headers = recorded::headers(name);
            assert_eq!(classify(status, &headers, recorded::response(name)), expected);
        }
    }
}
