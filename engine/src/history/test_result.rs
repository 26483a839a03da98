//! One test's result in one job, and the rule for merging two results of one test.

use serde::{Deserialize, Serialize};

use super::TestId;

const UNKNOWN_COUNT: u32 = u32::MAX;
const UNKNOWN_SECONDS: f64 = -1.0;

/// How a test ended. Verdicts compare as skipped < passed < failed, and several combine into the
/// greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The test did not run.
    Skipped,
    /// The test ran and passed.
    Passed,
    /// The test failed, had an error, crashed or timed out.
    Failed,
}

impl Verdict {
    /// Returns the verdict's name in lower case, as dataset files spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Passed => "passed",
            Self::Failed => "failed",
        }
    }
}

/// One test's result in one job. A history has millions of these, so each fits in 24 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct TestResult {
    /// The test that ran.
    pub test: TestId,
    /// How the test ended.
    pub verdict: Verdict,
    /// Whether the test both failed and passed in this job.
    pub flaky: bool,
    /// Whether the runner did not name the test, and its pass was inferred.
    pub inferred: bool,
    seconds: f64,
    count: u32,
    failures: u32,
}

impl TestResult {
    /// Creates a result with only a verdict. Its duration and counts are unknown.
    pub fn new(test: TestId, verdict: Verdict) -> Self {
        Self {
            test,
            verdict,
            flaky: false,
            inferred: false,
            seconds: UNKNOWN_SECONDS,
            count: UNKNOWN_COUNT,
            failures: UNKNOWN_COUNT,
        }
    }

    /// Sets the duration. `None` means unknown.
    #[must_use]
    pub fn with_seconds(self, seconds: Option<f64>) -> Self {
        Self { seconds: seconds.unwrap_or(UNKNOWN_SECONDS), ..self }
    }

    /// Sets the number of cases, and the number that failed. `None` means unknown.
    #[must_use]
    pub fn with_counts(self, count: Option<u64>, failures: Option<u64>) -> Self {
        let pack = |n: Option<u64>| {
            n.map_or(UNKNOWN_COUNT, |n| n.min(u64::from(UNKNOWN_COUNT - 1)) as u32)
        };
        Self { count: pack(count), failures: pack(failures), ..self }
    }

    /// Returns the test's duration, if it is known.
    pub fn seconds(&self) -> Option<f64> {
        (self.seconds >= 0.0).then_some(self.seconds)
    }

    /// Returns the number of cases in this result, if it is known.
    pub fn count(&self) -> Option<u64> {
        (self.count != UNKNOWN_COUNT).then_some(self.count.into())
    }

    /// Returns the number of cases that failed, if it is known.
    pub fn failures(&self) -> Option<u64> {
        (self.failures != UNKNOWN_COUNT).then_some(self.failures.into())
    }

    /// Whether this result's test really ran, and so is one to rank. Skipped tests, and passing
    /// results with no cases, are never ranked.
    pub fn is_candidate(&self) -> bool {
        match self.verdict {
            Verdict::Failed => true,
            Verdict::Passed => self.count != 0,
            Verdict::Skipped => false,
        }
    }

    /// Whether the test failed, even if it then passed on a retry.
    pub fn has_failed_attempt(&self) -> bool {
        self.verdict == Verdict::Failed || self.flaky
    }

    /// Returns how many faults this result counts for in a metric: a failing test's number of
    /// failed cases, or 1 if that is unknown, and 0 for any other test.
    pub fn faults(&self) -> u32 {
        match (self.verdict, self.failures) {
            (Verdict::Failed, 0 | UNKNOWN_COUNT) => 1,
            (Verdict::Failed, failures) => failures,
            _ => 0,
        }
    }

    /// Merges in another result of the same test, by [`ResultValues::merge_repeat`].
    pub fn absorb_repeat(&mut self, repeat: &Self) {
        let ResultValues { verdict, flaky, seconds, count, failures } =
            self.values().merge_repeat(repeat.values());
        let inferred = self.inferred && repeat.inferred;
        *self = Self {
            verdict,
            flaky,
            inferred,
            ..self.with_seconds(seconds).with_counts(count, failures)
        };
    }

    fn values(&self) -> ResultValues<Verdict, Option<u64>> {
        let count = self.count();
        let failures = self.failures();
        let Self { verdict, flaky, .. } = *self;
        ResultValues { verdict, flaky, seconds: self.seconds(), count, failures }
    }
}

/// The fields of a test's result that are combined when the test is reported twice. It is generic,
/// so that results parsed from a runner's output and results in a history merge by one rule.
pub struct ResultValues<V, N> {
    /// The verdict, of a type in which a worse verdict is greater.
    pub verdict: V,
    /// Whether the test is known to have both failed and passed.
    pub flaky: bool,
    /// The duration, if it is known.
    pub seconds: Option<f64>,
    /// The number of cases.
    pub count: N,
    /// The number of cases that failed.
    pub failures: N,
}

impl<V: Ord, N: Ord> ResultValues<V, N> {
    /// Merges two results of one test by taking the greater of each value. A pass beside a failure
    /// does not make the test flaky, since nothing shows that one result is a retry of the other.
    #[must_use]
    pub fn merge_repeat(self, repeat: Self) -> Self {
        Self {
            verdict: self.verdict.max(repeat.verdict),
            flaky: self.flaky || repeat.flaky,
            seconds: self.seconds.into_iter().chain(repeat.seconds).reduce(f64::max),
            count: self.count.max(repeat.count),
            failures: self.failures.max(repeat.failures),
        }
    }
}
