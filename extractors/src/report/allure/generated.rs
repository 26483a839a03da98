//! Parses the JSON files of a report that Allure 2 generated: `data/test-cases/*.json`, and the
//! tree in `data/suites.json`.
//!
//! A test's `flaky` mark is not read, since it can come from the source or from earlier builds.

use serde::Deserialize;
use serde_json::Value;

use super::Attempt;
use super::names::{Identity, Pair};
use crate::Verdict;
use crate::report::json::{Keys, Text, plain};
use crate::report::limits::MAX_ATTEMPTS;
use crate::report::{ReportBuilder, TestName};

/// The id of the root of `suites.json`, which is a hash of `suites`. The other trees in a report
/// have the same tests, and `behaviors.json` lists some of them twice.
const SUITES_ID: &str = "98d3104e051c652961429bf95fa0b5d6";

/// One attempt at a test. The last attempt also lists the earlier ones.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::report) struct Case {
    uid: Option<String>,
    name: Option<Text>,
    full_name: Option<Text>,
    status: Option<String>,
    status_message: Option<Text>,
    status_trace: Option<Text>,
    time: Option<Time>,
    labels: Option<Vec<Pair>>,
    parameters: Option<Vec<Pair>>,
    /// Whether the attempt was retried.
    hidden: Option<bool>,
    extra: Option<Extra>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Time {
    start: Option<f64>,
    duration: Option<f64>,
}

#[derive(Deserialize)]
struct Extra {
    /// The earlier attempts, latest first.
    retries: Option<Vec<Retry>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Retry {
    status: Option<String>,
    status_details: Option<Text>,
    time: Option<Time>,
}

/// A suite or a test in `suites.json`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::report) struct Node {
    uid: Option<String>,
    name: Option<Text>,
    children: Option<Vec<Node>>,
    status: Option<String>,
    time: Option<Time>,
    parameters: Option<Vec<Value>>,
    /// Whether an earlier attempt ran and ended otherwise than the last.
    retries_status_change: Option<bool>,
}

/// Returns whether a document is one of `data/test-cases`.
pub(in crate::report) fn is_case(keys: &Keys) -> bool {
    keys.has(1, "uid")
        && keys.has(1, "time")
        && keys.has(1, "status")
        && keys.has_any(&["fullName", "historyId", "testStage", "beforeStages", "labels"])
}

/// Returns whether a document is `data/suites.json`.
pub(in crate::report) fn is_tree(keys: &Keys) -> bool {
    keys.has(1, "children")
        && keys.has(1, "uid")
        && (keys.has_value(SUITES_ID) || keys.has_value("suites"))
}

fn attempt(status: Option<&str>, time: Option<Time>) -> Attempt<'_> {
    let Time { start, duration } = time.unwrap_or_default();
    Attempt { status, start, milliseconds: duration, ..Attempt::default() }
}

/// Adds a test to `report`, merged with its earlier attempts. An earlier attempt adds nothing.
pub(in crate::report) fn read_case(case: Case, report: &mut ReportBuilder) {
    if case.hidden == Some(true) {
        return;
    }
    let identity = Identity {
        title: case.name.as_deref().unwrap_or_default(),
        full_name: case.full_name.as_deref().unwrap_or_default(),
        labels: case.labels.as_deref().unwrap_or_default(),
        parameters: case.parameters.as_deref().unwrap_or_default(),
    };
    let last = Attempt {
        message: case.status_message.as_deref(),
        trace: case.status_trace.as_deref(),
        ..attempt(case.status.as_deref(), case.time)
    };
    let Some(result) = last.add_with_id(identity.name(), case.uid, report) else { return };
    for retry in case.extra.and_then(|extra| extra.retries).into_iter().flatten().take(MAX_ATTEMPTS)
    {
        let message = retry.status_details.as_deref();
        let earlier = Attempt { message, ..attempt(retry.status.as_deref(), retry.time) };
        let name = match &result.case {
            // The name matters only to the signature of the one failure that is kept.
            Some(case) if result.failure_details.is_empty() && message.is_some() => {
                TestName::in_file(&result.suite, case)
            }
            _ => TestName::in_file("", ""),
        };
        earlier.result(name).into_iter().for_each(|earlier| result.add_earlier_attempt(earlier));
    }
}

/// Adds the tests in a tree to `report`.
pub(in crate::report) fn read_tree(root: Node, report: &mut ReportBuilder) {
    root.children.iter().flatten().for_each(|child| add_node(child, &[], report));
}

/// Adds the tests at or below a node in these suites. The JSON parser limits the depth.
fn add_node(node: &Node, suites: &[&str], report: &mut ReportBuilder) {
    let title = node.name.as_deref().unwrap_or_default();
    if report.is_past_limit() {
        return;
    }
    if let Some(children) = &node.children {
        let suites = [suites, &[title]].concat();
        return children.iter().for_each(|child| add_node(child, &suites, report));
    }
    let labels = ["parentSuite", "suite", "subSuite"].into_iter().zip(suites);
    let labels: Vec<_> = labels.map(|(label, suite)| Pair::new(label, suite)).collect();
    let values = node.parameters.iter().flatten();
    let parameters: Vec<_> = values.map(|value| Pair::new("", &plain(value))).collect();
    let name = Identity { title, full_name: "", labels: &labels, parameters: &parameters }.name();
    let last = attempt(node.status.as_deref(), node.time);
    if let Some(result) = last.add_with_id(name, node.uid.clone(), report) {
        result.flaky =
            result.verdict == Verdict::Passed && node.retries_status_change == Some(true);
    }
}
