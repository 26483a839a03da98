//! Bytes in, test results and diagnostics out.
//!
//! Extractors report what was printed. Rules that need more than one file (repeats, shards,
//! granularity) belong to whoever assembles a history.
//!
//! ```
//! use failfirst_extractors::{Verdict, extract};
//!
//! let log = "1/1 Test #1: parser ....***Failed    0.25 sec\n";
//! let extraction = extract("ctest.log", log.as_bytes())?;
//! assert_eq!(extraction.results[0].verdict, Verdict::Failed);
//! # Ok::<(), failfirst_extractors::ReportError>(())
//! ```

mod dotnet;
mod extraction;
mod log;
pub mod number;
mod report;
mod runners;
mod target_framework;

use std::io::{self, Read};

pub use extraction::{
    Diagnostic, DiagnosticKind, Extraction, Granularity, JobFacts, Origin, TestResult, Totals,
    Upload, Verdict,
};
pub use log::{RUN_BEGINS, RUN_DISCARDED, is_travis_variant_key};
pub use report::service::{ServiceCase, ServiceReport, ServiceSuite};
pub use report::{Limit, ReportError, xml};
pub use runners::Runner;

/// Identifies this crate's source, so that results cached by any other extractor are read again.
pub const FINGERPRINT: &str = env!("SOURCE_FINGERPRINT");

/// How much of a file is looked at to tell a report from a log.
pub const HEAD_BYTES: u64 = 4096;

/// Reads a log or a report. `name` is the file's name without any compression suffix.
///
/// A log never fails: whatever is wrong with it becomes a diagnostic. A report that is damaged is
/// refused, as is a file that is named like a report and is not one.
pub fn extract(name: &str, mut input: impl Read) -> Result<Extraction, ReportError> {
    if name.ends_with(ServiceReport::FILE_NAME) {
        return report::service::read(input);
    }
    let mut head = Vec::new();
    let failure = input.by_ref().take(HEAD_BYTES).read_to_end(&mut head).err();
    let prolog = report::Prolog::of(&head);
    let rest: Box<dyn Read> = match failure {
        Some(error) => Box::new(Failing(Some(error))),
        None => Box::new(input),
    };
    let whole = head.as_slice().chain(rest);
    if is_report_name(name) || prolog.root.as_deref().is_some_and(report::is_known_root) {
        report::read(whole, prolog.encoding)
    } else {
        Ok(log::read(whole))
    }
}

/// Whether a file of this name must be a report.
pub fn is_report_name(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.eq_ignore_ascii_case("xml") || extension.eq_ignore_ascii_case("trx")
    })
}

/// Whether a file in an artifact is worth keeping as a test report, by its name and its first
/// [`HEAD_BYTES`]. Reports in formats that are not read count too, since artifacts expire.
pub fn may_be_report(name: &str, head: &[u8]) -> bool {
    let speaks_of_tests = |text: &str| text.to_lowercase().contains("test");
    let file = name.rsplit('/').next().unwrap_or(name);
    match report::Prolog::of(head).root {
        Some(root) => report::is_known_root(&root) || speaks_of_tests(&root),
        // The root may lie beyond the head, behind a long comment.
        None => is_report_name(name) && (head.len() as u64 >= HEAD_BYTES || speaks_of_tests(file)),
    }
}

/// Replays an error met while looking ahead, at the place where it happened.
struct Failing(Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
