//! Parses the `data/suites.csv` of a generated Allure report. It has neither parameters nor
//! retries, and its times are in no fixed format.

use std::io::Read;

use super::names::{Identity, Pair};
use super::{Attempt, TABLE};
use crate::Extraction;
use crate::report::{Limit, ReportBuilder, ReportError, json};

/// The columns that hold labels, and those labels.
const LABELS: [(&str, &str); 5] = [
    ("parent suite", "parentSuite"),
    ("suite", "suite"),
    ("sub suite", "subSuite"),
    ("test class", "testClass"),
    ("test method", "testMethod"),
];
const DURATION: &str = "duration in ms";

/// Returns whether a file starts with the table's header, whose order and letter case vary.
pub(crate) fn is_report(head: &[u8]) -> bool {
    let text = json::decode(&head[..head.len().min(400)]);
    let header = text.lines().next().unwrap_or_default();
    let has = |column: &&str| {
        header.split(',').any(|name| name.trim_matches('"').eq_ignore_ascii_case(column))
    };
    [DURATION, "status", "name", "parent suite"].iter().all(has)
}

/// Extracts the results from the table.
pub(crate) fn read(input: impl Read) -> Result<Extraction, ReportError> {
    let invalid = |cause: csv::Error| ReportError::Invalid(cause.to_string());
    let bytes = json::read_whole(input)?;
    let text = json::decode(&bytes);
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().map_err(invalid)?.clone();
    let position = |column: &str| header.iter().position(|name| name.eq_ignore_ascii_case(column));
    let [title, status, duration] = ["name", "status", DURATION].map(position);
    let labels = LABELS.map(|(column, label)| (position(column), label));
    let mut report = ReportBuilder::default();
    for row in reader.records() {
        let row = row.map_err(invalid)?;
        let cell = |column: Option<usize>| row.get(column?);
        let labels = labels.map(|(column, label)| Pair::new(label, cell(column).unwrap_or("")));
        let title = cell(title).unwrap_or_default();
        let name = Identity { title, labels: &labels, ..Identity::default() }.name();
        let milliseconds = cell(duration).and_then(|text| text.parse().ok());
        Attempt { status: cell(status), milliseconds, ..Attempt::default() }
            .add_to(name, &mut report);
        if report.is_past_limit() {
            return Err(Limit::Results.into());
        }
    }
    Ok(report.finish(TABLE))
}
