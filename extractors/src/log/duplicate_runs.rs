//! Tells a duplicate run, which is only printed again as by `cat test.log`, from a second run of
//! the same tests.
//!
//! A duplicate equals the original in every name, verdict and duration. So can a real second run,
//! if its durations are few and coarse. Equal runs count as one only where the durations rule out
//! chance, or where the log shows a command that prints a file.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashSet;
use foldhash::quality::FixedState;

use crate::{TestResult, Totals};

/// The number of digits that two runs' durations must have in common to show that they are one run
/// printed twice, and not equal by chance. A duration's first digit is not counted, since it seldom
/// varies.
const MIN_EQUAL_DIGITS: usize = 4;

/// Remembers the runs of a log, to recognize one that is printed again.
#[derive(Default)]
pub(super) struct DuplicateRuns {
    /// A hash of each run so far.
    seen: HashSet<u64>,
    /// Whether the current command is `cat` or `tail`.
    pub(super) prints_a_file: bool,
    /// The current tox or nox environment. Runs in different environments are never duplicates.
    pub(super) environment: Option<String>,
}

impl DuplicateRuns {
    /// Remembers a run, and returns false if it duplicates an earlier one.
    pub(super) fn is_new(
        &mut self,
        format: &str,
        results: &[TestResult],
        totals: Totals,
        seconds: Option<f64>,
    ) -> bool {
        let mut hasher = FixedState::default().build_hasher();
        (format, &self.environment, totals, seconds.map(f64::to_bits)).hash(&mut hasher);
        for result in results {
            (&result.module, &result.package, &result.environment).hash(&mut hasher);
            (&result.suite, &result.case, result.verdict as u8).hash(&mut hasher);
            result.seconds.map(f64::to_bits).hash(&mut hasher);
        }
        let durations = results.iter().filter_map(|result| result.seconds).chain(seconds);
        self.seen.insert(hasher.finish()) || !self.prints_a_file && !rule_out_chance(durations)
    }

    /// Forgets all earlier test runs, so that the next one is not taken for a reprint of them. It
    /// is used when the next is known to be a real run, as after a retry.
    pub(super) fn forget_runs(&mut self) {
        self.seen = HashSet::default();
    }
}

/// Returns whether the durations have so many digits that a second run would not repeat them.
fn rule_out_chance(durations: impl Iterator<Item = f64>) -> bool {
    let distinct: HashSet<u64> = durations.map(f64::to_bits).collect();
    let later_digits = |seconds: f64| {
        // Rounded, since `1 m 2.1 s` is a sum with an error in its last bits.
        let digits = format!("{seconds:.6}").replace('.', "");
        digits.trim_matches('0').len().saturating_sub(1)
    };
    distinct.into_iter().map(f64::from_bits).map(later_digits).sum::<usize>() >= MIN_EQUAL_DIGITS
}
