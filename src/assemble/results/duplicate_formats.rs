//! Drops duplicate reports: one run written in several formats, as when TestNG writes its own XML
//! beside JUnit's.
//!
//! Formats spell a test's arguments differently, so results are matched by class and method.

use std::collections::HashMap;

use failfirst_extractors::{Extraction, Granularity, TestResult};

use super::job_files::JobFile;

/// The formats that are converted from a runner's own results, and so have less detail.
const CONVERTED_FORMATS: [&str; 2] = ["junit", "service-report"];

/// The report format that a test method's results are taken from, when several formats have them.
struct Owner {
    format: Vec<String>,
    /// Whether the test method failed according to the chosen report format.
    has_failure: bool,
}

/// Keeps each method's results in one report format only. A failure that the chosen format lacks is
/// kept too: it comes from another run, or is a failed set-up that the other format blames on the
/// method.
pub(super) fn drop_duplicate_formats(reports: &mut [JobFile]) {
    if reports.iter().all(|report| report.extraction.formats == reports[0].extraction.formats) {
        return;
    }
    let mut ranked: Vec<&mut JobFile> = reports.iter_mut().collect();
    ranked.sort_by_cached_key(|JobFile { extraction: Extraction { formats, .. }, .. }| {
        (formats.iter().any(|name| CONVERTED_FORMATS.contains(&&**name)), formats.clone())
    });
    let mut owners: HashMap<(String, String), Owner> = HashMap::new();
    let mut levels: HashMap<String, Granularity> = HashMap::new();
    for JobFile { extraction: Extraction { formats, results, .. }, path, .. } in ranked {
        results.retain_mut(|result| {
            result.granularity = *levels.entry(result.suite.clone()).or_insert(result.granularity);
            let owner = owners
                .entry((result.suite.clone(), method(result).to_owned()))
                .or_insert_with(|| Owner { format: formats.clone(), has_failure: false });
            let is_own = owner.format == *formats;
            let failed = result.failures > 0;
            owner.has_failure |= is_own && failed;
            // Forget the duplicate's path, or it would look like another package or environment.
            path.take_if(|_| !is_own);
            is_own || failed && !owner.has_failure
        });
    }
}

/// Returns a result's method name, without its class or its arguments.
fn method(result: &TestResult) -> &str {
    let case = result.case.as_deref().unwrap_or_default();
    let unqualified = case.strip_prefix(&result.suite).and_then(|rest| rest.strip_prefix('.'));
    let name = unqualified.unwrap_or(case);
    name.find(['(', '[']).filter(|&at| at > 0).map_or(name, |at| name[..at].trim_end())
}
