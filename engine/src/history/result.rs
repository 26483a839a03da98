//! One test's result in one job. A history holds millions, so it is packed into 24 bytes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TestId;

const UNKNOWN_COUNT: u32 = u32::MAX;
const UNKNOWN_SECONDS: f64 = -1.0;

/// An error, crash or time-out is `failed`. Verdicts are ordered so that the greatest of several
/// is their joint verdict.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Skipped,
    Passed,
    Failed,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Passed => "passed",
            Self::Failed => "failed",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct TestResult {
    pub test: TestId,
    pub verdict: Verdict,
    /// It both failed and passed in this job.
    pub flaky: bool,
    seconds: f64,
    count: u32,
    failures: u32,
}

impl TestResult {
    /// A result of which only the verdict is known.
    pub fn new(test: TestId, verdict: Verdict) -> Self {
        let seconds = UNKNOWN_SECONDS;
        let count = UNKNOWN_COUNT;
        let failures = UNKNOWN_COUNT;
        Self { test, verdict, flaky: false, seconds, count, failures }
    }

    #[must_use]
    pub fn with_seconds(self, seconds: Option<f64>) -> Self {
        Self { seconds: seconds.unwrap_or(UNKNOWN_SECONDS), ..self }
    }

    #[must_use]
    pub fn with_counts(self, count: Option<u64>, failures: Option<u64>) -> Self {
        let pack = |n: Option<u64>| {
            n.map_or(UNKNOWN_COUNT, |n| n.min(u64::from(UNKNOWN_COUNT - 1)) as u32)
        };
        Self { count: pack(count), failures: pack(failures), ..self }
    }

    pub fn seconds(&self) -> Option<f64> {
        (self.seconds >= 0.0).then_some(self.seconds)
    }

    /// The cases behind this result.
    pub fn count(&self) -> Option<u64> {
        (self.count != UNKNOWN_COUNT).then_some(self.count.into())
    }

    /// The cases that failed.
    pub fn failures(&self) -> Option<u64> {
        (self.failures != UNKNOWN_COUNT).then_some(self.failures.into())
    }

    /// Skipped tests, and results that hold no case, are never ordered.
    pub fn is_candidate(&self) -> bool {
        match self.verdict {
            Verdict::Failed => true,
            Verdict::Passed => self.count != 0,
            Verdict::Skipped => false,
        }
    }

    /// A failing test's failure count where the source has one, else 1.
    pub fn faults(&self) -> u32 {
        match (self.verdict, self.failures) {
            (Verdict::Failed, 0 | UNKNOWN_COUNT) => 1,
            (Verdict::Failed, failures) => failures,
            _ => 0,
        }
    }

    /// Takes in another result of the same name in the same job. Nothing shows that it is a retry, so
    /// a pass beside a failure is no flake.
    pub fn absorb_repeat(&mut self, repeat: &Self) {
        self.flaky |= repeat.flaky;
        self.verdict = self.verdict.max(repeat.verdict);
        self.seconds = self.seconds.max(repeat.seconds);
        *self = self
            .with_counts(self.count().max(repeat.count()), self.failures().max(repeat.failures()));
    }
}
