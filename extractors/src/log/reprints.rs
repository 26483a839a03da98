//! Tells a run that is printed again, as by `cat test.log`, from a second run of the same tests.
//!
//! A reprint equals the original in every name, verdict and duration. So can a real second run, if
//! its durations are few and coarse. Equal runs count as one only where the durations rule out
//! chance, or where the log shows a command that prints a file.

use std::hash::{DefaultHasher, Hash, Hasher};

use foldhash::HashSet;

use crate::{TestResult, Totals};

/// So many equal digits are no coincidence. A duration's first digit is not counted: it seldom varies.
const TELLING_DIGITS: usize = 4;

#[derive(Default)]
pub(super) struct Reprints {
    /// A hash of each run so far.
    seen: HashSet<u64>,
    /// The current command is `cat` or `tail`.
    pub(super) prints_a_file: bool,
    /// The current environment of tox or nox. A run in another is no reprint.
    pub(super) environment: Option<String>,
}

impl Reprints {
    /// Remembers a run, and says whether it counts.
    pub(super) fn is_new(
        &mut self,
        format: &str,
        results: &[TestResult],
        totals: Totals,
        seconds: Option<f64>,
    ) -> bool {
        let mut hasher = DefaultHasher::new();
        (format, &self.environment, totals, seconds.map(f64::to_bits)).hash(&mut hasher);
        for result in results {
            (&result.module, &result.package, &result.environment).hash(&mut hasher);
            (&result.suite, &result.case, result.verdict as u8).hash(&mut hasher);
            result.seconds.map(f64::to_bits).hash(&mut hasher);
        }
        let durations = results.iter().filter_map(|result| result.seconds).chain(seconds);
        self.seen.insert(hasher.finish()) || !self.prints_a_file && !rule_out_chance(durations)
    }

    /// What comes next is known to be a run of its own, however like an earlier one.
    pub(super) fn forget_runs(&mut self) {
        self.seen = HashSet::default();
    }
}

fn rule_out_chance(durations: impl Iterator<Item = f64>) -> bool {
    let distinct: HashSet<u64> = durations.map(f64::to_bits).collect();
    let later_digits = |seconds: f64| {
        // Rounded, since `1 m 2.1 s` is a sum with an error in its last bits.
        let digits = format!("{seconds:.6}").replace('.', "");
        digits.trim_matches('0').len().saturating_sub(1)
    };
    distinct.into_iter().map(f64::from_bits).map(later_digits).sum::<usize>() >= TELLING_DIGITS
}
