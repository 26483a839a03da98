//! Merges the attempts at a test, for the formats that say which attempts belong together.

use crate::{TestResult, Verdict};

impl TestResult {
    /// Merges an earlier attempt into a test's last one, which keeps its verdict unless it was
    /// skipped. The result has the longest duration, and the details of the latest failure.
    pub(super) fn add_earlier_attempt(&mut self, earlier: Self) {
        let verdicts = [self.verdict, earlier.verdict];
        self.flaky |= earlier.flaky
            || verdicts.contains(&Verdict::Passed) && verdicts.contains(&Verdict::Failed);
        if self.verdict == Verdict::Skipped {
            self.verdict = earlier.verdict;
            self.failures = earlier.failures;
            self.skipped = earlier.skipped;
        }
        self.seconds = self.seconds.into_iter().chain(earlier.seconds).reduce(f64::max);
        if self.failure_details.is_empty() {
            self.failure_details = earlier.failure_details;
        }
    }
}
