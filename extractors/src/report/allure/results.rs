//! Parses an Allure adapter's `*-result.json`, which is one attempt at one test. The files in
//! `data/test-results` of a report that Allure 3 generated are nearly the same.

use serde::Deserialize;

use super::names::{Identity, Pair};
use super::{Attempt, span};
use crate::report::ReportBuilder;
use crate::report::json::{Keys, Text};

/// One attempt at a test. Its `flaky` mark is not read, since a person sets that in the source.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::report) struct Document {
    name: Option<Text>,
    full_name: Option<Text>,
    history_id: Option<String>,
    status: Option<String>,
    #[serde(alias = "error")]
    status_details: Option<Details>,
    start: Option<f64>,
    stop: Option<f64>,
    labels: Option<Vec<Pair>>,
    parameters: Option<Vec<Pair>>,
}

#[derive(Default, Deserialize)]
struct Details {
    message: Option<Text>,
    trace: Option<Text>,
}

/// Returns whether a document is a result. A container of fixtures has a `uuid` too.
pub(in crate::report) fn matches(keys: &Keys) -> bool {
    let has_attempt =
        keys.has_any(&["status", "stage"]) && keys.has_any(&["name", "fullName", "uuid"]);
    let has_id = keys.has_any(&["historyId", "testCaseId"]) && keys.has_any(&["uuid", "start"]);
    let is_timed_test = keys.has(1, "uuid")
        && keys.has(1, "start")
        && keys.has_any(&["stop", "fullName", "labels"]);
    let has_details =
        keys.has(1, "statusDetails") && (keys.has(2, "trace") || keys.has(1, "stage"));
    has_attempt && (has_id || is_timed_test || has_details) && !keys.has_any(&["uid", "children"])
}

/// Adds an attempt to `report`.
pub(in crate::report) fn read(result: Document, report: &mut ReportBuilder) {
    let identity = Identity {
        title: result.name.as_deref().unwrap_or_default(),
        full_name: result.full_name.as_deref().unwrap_or_default(),
        labels: result.labels.as_deref().unwrap_or_default(),
        parameters: result.parameters.as_deref().unwrap_or_default(),
    };
    let details = result.status_details.unwrap_or_default();
    let attempt = Attempt {
        status: result.status.as_deref(),
        message: details.message.as_deref(),
        trace: details.trace.as_deref(),
        start: result.start,
        milliseconds: span(result.start, result.stop),
    };
    attempt.add_with_id(identity.name(), result.history_id, report);
}
