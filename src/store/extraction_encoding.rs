//! Encodes what was parsed from a log or report as compressed postcard, for caching in the sled
//! database. JSON takes several times as long to read.

use std::collections::BTreeMap;
use std::{io, mem};

use failfirst_extractors::{Extraction, Failure, Granularity, ReportError, TestResult, Verdict};
use serde::{Deserialize, Serialize};

/// The outcome of parsing one log or report: its test results, or why it could not be parsed.
pub(super) type Extracted = Result<Extraction, ReportError>;

/// Serializes every field of a test result. Postcard needs that, and the result's own serialization
/// skips empty ones.
#[derive(Serialize, Deserialize)]
#[serde(remote = "TestResult")]
struct AllFields {
    module: Option<String>,
    package: Option<String>,
    environment: Option<String>,
    run: u32,
    suite: String,
    case: Option<String>,
    verdict: Verdict,
    seconds: Option<f64>,
    fixture_seconds: Option<f64>,
    count: u64,
    failures: u64,
    skipped: u64,
    flaky: bool,
    retried: bool,
    failed_cases: Vec<String>,
    failure_details: Vec<Failure>,
    case_seconds: BTreeMap<String, f64>,
    granularity: Granularity,
    partial: bool,
    uncounted: bool,
}

#[derive(Serialize, Deserialize)]
struct FullResult(#[serde(with = "AllFields")] TestResult);

/// Encodes the outcome of parsing a log or report as compressed postcard. `extracted` ends up
/// unchanged: its results are only moved out for a moment, to avoid copying them.
pub(super) fn encode(extracted: &mut Extracted) -> io::Result<Vec<u8>> {
    let results = extracted.iter_mut().flat_map(|read| mem::take(&mut read.results));
    let results: Vec<_> = results.map(FullResult).collect();
    let bytes = postcard::to_stdvec(&(&extracted, &results));
    put_back(extracted, results);
    zstd::bulk::compress(&bytes.map_err(io::Error::other)?, 1)
}

/// Decodes the outcome of parsing a log or report, as [`encode`] wrote it. Returns `None` if the
/// bytes are damaged.
pub(super) fn decode(encoded: &[u8]) -> Option<Extracted> {
    let (mut extracted, results) = postcard::from_bytes(&zstd::decode_all(encoded).ok()?).ok()?;
    put_back(&mut extracted, results);
    Some(extracted)
}

fn put_back(extracted: &mut Extracted, results: Vec<FullResult>) {
    if let Ok(extraction) = extracted {
        extraction.results = results.into_iter().map(|FullResult(result)| result).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::{decode, encode};

    #[test]
    fn every_real_runner_s_output_comes_back_the_same() {
        let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/extractors/tests/fixtures");
        for path in std::fs::read_dir(fixtures).unwrap().map(|entry| entry.unwrap().path()) {
            let bytes = std::fs::read(&path).unwrap();
            for content in [&bytes[..], &bytes[..bytes.len() / 2]] {
                let mut extracted = failfirst_extractors::extract(path.to_str().unwrap(), content);
                let original = extracted.clone();
                let decoded = decode(&encode(&mut extracted).unwrap());
                assert_eq!(decoded, Some(extracted.clone()), "{path:?}");
                assert_eq!(extracted, original);
            }
        }
    }
}
