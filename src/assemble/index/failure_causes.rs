//! Sums up why each of a job's tests failed, and finds the mass failures among them.

use std::cmp::Reverse;

use failfirst_engine::history::Failure;
use failfirst_extractors::{Failure as CaseFailure, TestResult as Printed, Verdict};
use foldhash::HashMap;
use indexmap::IndexSet;

use crate::assemble::names::stable_name;
use crate::common::secrets::mask;

/// The fewest cases that one cause must fail in a mass failure.
const MASS_CASES: u64 = 5;
/// A mass failure's cause fails at least one in this many of the cases that the job ran.
const MASS_SHARE: u64 = 3;

/// The causes of one job's failures.
pub(super) struct FailureCauses {
    /// How many of the job's cases failed with each signature.
    cases: HashMap<String, u64>,
    /// How many cases the job ran.
    ran: u64,
}

impl FailureCauses {
    /// Counts the causes among a job's results. `counted` is the number of cases that ran according
    /// to the runner, which exceeds that of the results if passes are unnamed.
    pub(super) fn of<'a>(results: impl Iterator<Item = &'a Printed>, counted: u64) -> Self {
        let mut cases: HashMap<String, u64> = HashMap::default();
        let mut ran = 0;
        for result in results.filter(|result| result.verdict != Verdict::Skipped) {
            ran += result.count.saturating_sub(result.skipped);
            let details =
                result.failure_details.iter().filter(|_| result.verdict == Verdict::Failed);
            for signature in details.filter_map(|failure| failure.signature.as_ref()) {
                *cases.entry(signature.clone()).or_default() += 1;
            }
        }
        Self { cases, ran: ran.max(counted) }
    }

    /// Returns why a test failed, or `None` if no attempt at it did. The message is left out unless
    /// `with_message` is set.
    pub(super) fn failure(&self, result: &Printed, with_message: bool) -> Option<Failure> {
        if result.verdict != Verdict::Failed && !result.flaky {
            return None;
        }
        let cases: IndexSet<_> =
            result.failed_cases.iter().map(|case| stable_name(case).into_owned()).collect();
        let cause = commonest(&result.failure_details).cloned().unwrap_or_default();
        let shared = cause.signature.as_ref().and_then(|signature| self.cases.get(signature));
        let is_mass = |&cases: &u64| cases >= MASS_CASES && MASS_SHARE * cases >= self.ran;
        Some(Failure {
            cases: cases.into_iter().filter(|_| result.case.is_none()).collect(),
            kind: cause.kind.map(|kind| kind.as_str().to_owned()),
            is_mass: result.verdict == Verdict::Failed && shared.is_some_and(is_mass),
            exception: cause.exception,
            signature: cause.signature,
            message: cause.message.filter(|_| with_message).map(|text| mask(&text).into_owned()),
        })
    }
}

/// Returns the first failure with the commonest signature or, if none has one, the first.
fn commonest(failures: &[CaseFailure]) -> Option<&CaseFailure> {
    let mut counts: HashMap<&String, usize> = HashMap::default();
    failures
        .iter()
        .flat_map(|failure| &failure.signature)
        .for_each(|one| *counts.entry(one).or_default() += 1);
    failures.iter().min_by_key(|failure| Reverse(failure.signature.as_ref().map(|one| counts[one])))
}
