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
mod file_kind;
mod job_facts;
mod log;
pub mod number;
mod output_types;
mod report;
mod supported_test_runners;
mod target_framework;

use std::io::{self, Read};

pub use failure::{Failure, FailureKind};
pub use file_kind::{FileKind, is_json_log, is_report_name, may_be_report};
pub use job_facts::{JobFacts, JobFailureCause, PullRequestMerge, Upload};
pub use log::{RUN_BEGINS, RUN_DISCARDED, is_travis_variant_key};
pub use output_types::{
    Diagnostic, DiagnosticKind, Extraction, Granularity, Origin, TestResult, TestTask, Totals,
    Verdict,
};
pub use report::allure::join::{AllureId, allure_folder, join_allure_files};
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
/// is a file that is neither a log nor a report of a known format.
pub fn extract(name: &str, mut input: impl Read) -> Result<Extraction, ReportError> {
    let mut head = Vec::new();
    let failure = input.by_ref().take(HEAD_BYTES).read_to_end(&mut head).err();
    let prolog = report::Prolog::parse(&head);
    let rest: Box<dyn Read> = match failure {
        Some(error) => Box::new(DeferredError(Some(error))),
        None => Box::new(input),
    };
    let whole = head.as_slice().chain(rest);
    let kind = FileKind::of(name);
    if report::json::is_document(&head, kind) {
        report::json::read(whole, kind)
    } else if report::allure::table::is_report(&head) {
        report::allure::table::read(whole)
    } else if kind == FileKind::Xml || prolog.root.as_deref().is_some_and(report::is_known_root) {
        report::read(whole, prolog.encoding)
    } else {
        // A log may have any name, and start with anything. So it is read before it is refused.
        let log = log::read(whole);
        match says_nothing(&log).then(|| kind.describe_non_log(&head, &prolog)).flatten() {
            Some(what) => Err(ReportError::OtherFormat(what.to_owned())),
            None => Ok(log),
        }
    }
}

/// Returns whether a file that was read as a log showed no sign of a test runner or a CI service.
fn says_nothing(log: &Extraction) -> bool {
    let JobFacts { runners, attributes, name, commit, build_id, job_id, .. } = &log.job;
    log.formats.is_empty()
        && runners.is_empty()
        && attributes.is_empty()
        && name.as_ref().or(commit.as_ref()).is_none()
        && build_id.or(*job_id).is_none()
        && log.diagnostics.iter().all(|note| note.kind != DiagnosticKind::Removed)
}

/// A reader that returns a saved I/O error, so that an error met while looking ahead is raised at
/// the position where it happened.
struct DeferredError(Option<io::Error>);

impl Read for DeferredError {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
