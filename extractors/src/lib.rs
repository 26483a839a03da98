//! Extracts test results and diagnostics from the bytes of a CI log or a test report.
//!
//! This crate does no file or network I/O, and returns only what one file says. Rules that need
//! several files (repeats, shards, granularity) are applied later, when a history is assembled.
//!
//! ```
//! use failfirst_extractors::{Verdict, extract};
//!
//! let log = "1/1 Test #1: parser ....***Failed    0.25 sec\n";
//! let extraction = extract("ctest.log", log.as_bytes())?;
//! assert_eq!(extraction.results[0].verdict, Verdict::Failed);
//! # Ok::<(), failfirst_extractors::ReportError>(())
//! ```

mod dotnet_result_parsing;
mod failure;
mod job_facts;
mod log;
pub mod number;
mod output_types;
mod report;
mod supported_test_runners;
mod target_framework;

use std::io::{self, Read};

pub use failure::{Failure, FailureKind};
pub use job_facts::{JobFacts, JobFailureCause, PullRequestMerge, Upload};
pub use log::{RUN_BEGINS, RUN_DISCARDED, is_travis_variant_key};
pub use output_types::{
    Diagnostic, DiagnosticKind, Extraction, Granularity, Origin, TestResult, Totals, Verdict,
};
pub use report::service_json::{ServiceCase, ServiceReport, ServiceSuite};
pub use report::{Limit, ReportError, xml};
pub use supported_test_runners::Runner;

/// A hash of this crate's source. A change invalidates cached extractions.
pub const FINGERPRINT: &str = env!("SOURCE_FINGERPRINT");

/// The number of leading bytes that are examined to tell a report from a log.
pub const HEAD_BYTES: u64 = 4096;

/// Extracts the results from a log or a report. `name` is the file's name without any compression
/// suffix.
///
/// Reading a log never fails: each problem becomes a diagnostic. A damaged report is an error, as
/// is a file that is named like a report and is not one.
pub fn extract(name: &str, mut input: impl Read) -> Result<Extraction, ReportError> {
    if name.ends_with(ServiceReport::FILE_NAME) {
        return report::service_json::read(input);
    }
    let mut head = Vec::new();
    let failure = input.by_ref().take(HEAD_BYTES).read_to_end(&mut head).err();
    let prolog = report::Prolog::parse(&head);
    let rest: Box<dyn Read> = match failure {
        Some(error) => Box::new(DeferredError(Some(error))),
        None => Box::new(input),
    };
    let whole = head.as_slice().chain(rest);
    if is_report_name(name) || prolog.root.as_deref().is_some_and(report::is_known_root) {
        report::read(whole, prolog.encoding)
    } else {
        Ok(log::read(whole))
    }
}

/// Returns whether a file name ends in `.xml` or `.trx`, so that the file must be a test report.
pub fn is_report_name(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.eq_ignore_ascii_case("xml") || extension.eq_ignore_ascii_case("trx")
    })
}

/// Returns whether a file in an artifact is worth archiving as a test report, judging by its name
/// and its first [`HEAD_BYTES`]. Unsupported report formats count too, since artifacts expire.
pub fn may_be_report(name: &str, head: &[u8]) -> bool {
    let speaks_of_tests = |text: &str| text.to_lowercase().contains("test");
    let file = name.rsplit('/').next().unwrap_or(name);
    match report::Prolog::parse(head).root {
        Some(root) => report::is_known_root(&root) || speaks_of_tests(&root),
        // The root may lie beyond the head, behind a long comment.
        None => is_report_name(name) && (head.len() as u64 >= HEAD_BYTES || speaks_of_tests(file)),
    }
}

/// A reader that returns a saved I/O error, so that an error met while looking ahead is raised at
/// the position where it happened.
struct DeferredError(Option<io::Error>);

impl Read for DeferredError {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
