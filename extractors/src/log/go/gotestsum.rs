//! What gotestsum prints beside, or in place of, `go test`'s output. It shortens packages' names.

use super::TEXT;
use crate::log::roster::{Closing, Roster, Test};
use crate::log::words::{Cut, Tally, split_duration};
use crate::{Extraction, Granularity, TestResult, Totals, Verdict};

const TEST_KINDS: [&str; 3] = ["Test", "Example", "Fuzz"];

#[derive(Default)]
pub(super) struct Gotestsum {
    /// Since the last total.
    fresh: Roster,
    /// The run that closed last. With `--rerun-fails`, later totals include and replace its own.
    tests: Roster,
    closing: Closing,
    has_rerun: bool,
    /// What `go test`'s own lines have counted of it, if they were passed on.
    covered: Option<Totals>,
}

impl Gotestsum {
    /// Reads `PASS cart.TestAdds (0.15s)`, or the summary's `=== FAIL: cart TestAdds (0.15s)`.
    pub(super) fn read_result(&mut self, text: &str, line: u64) -> Option<()> {
        let listed = text.strip_prefix("=== ");
        let (word, rest) = listed.unwrap_or(text).split_once(' ')?;
        let verdict = match word.trim_end_matches(':') {
            "PASS" => Verdict::Passed,
            "FAIL" => Verdict::Failed,
            "SKIP" => Verdict::Skipped,
            _ => return None,
        };
        let (name, seconds @ Some(_)) = split_duration(rest) else { return None };
        let (name, is_rerun) =
            name.cut(" (re-run ").map_or((name, false), |(name, _)| (name, true));
        let joint = if listed.is_some() { ' ' } else { '.' };
        let (package, case) = name.match_indices(joint).find_map(|(at, _)| {
            let case = &name[at + 1..];
            TEST_KINDS.iter().any(|kind| case.starts_with(kind)).then(|| (&name[..at], case))
        })?;
        // Jest prints `PASS unit src/cart.Test.js (5.8 s)`.
        if package.contains(' ') || case.contains(' ') || text.ends_with(" s)") {
            return None;
        }
        let test = self.fresh.mention(&format!("{package} {case}"), verdict, line);
        (test.seconds, test.flaky) =
            (seconds, test.flaky || is_rerun && verdict == Verdict::Passed);
        Some(())
    }

    /// Reads `DONE 19 tests, 2 skipped, 6 failures, 1 error in 0.002s`.
    pub(super) fn read_total(
        &mut self,
        text: &str,
        line: u64,
        covered: Option<Totals>,
        out: &mut Extraction,
    ) -> Option<()> {
        let counts = Tally::counts_first(text.strip_prefix("DONE ")?.cut_last(" in ")?.0);
        let total = counts.has(&["tests"]).then(|| Totals {
            tests: counts.sum(&["tests"]),
            failed: counts.sum(&["failure", "failures"]),
            skipped: counts.sum(&["skipped"]),
        })?;
        if !counts.has(&["runs"]) {
            self.report(out);
        }
        if counts.has(&["error", "errors"]) {
            out.suite_failure(line, "gotestsum counts errors outside the tests".to_owned());
        }
        for Test { name, verdict, seconds, flaky, line } in std::mem::take(&mut self.fresh).tests {
            let test = self.tests.mention(&name, verdict?, line);
            (test.seconds, test.flaky) = (seconds, test.flaky || flaky);
        }
        (self.closing, self.has_rerun) = (Some((total, line)), counts.has(&["runs"]));
        if let Some(covered) = covered {
            *self.covered.get_or_insert_default() += covered;
        }
        Some(())
    }

    /// Says whether it was in the middle of a run.
    pub(super) fn finish(mut self, out: &mut Extraction) -> bool {
        self.report(out);
        let is_cut_off = !self.fresh.is_empty();
        if is_cut_off {
            out.cut_off("gotestsum");
            self.fresh.report(TEXT.name, None, out, result);
        }
        is_cut_off
    }

    fn report(&mut self, out: &mut Extraction) {
        let mut tests = std::mem::take(&mut self.tests);
        let Some((total, line)) = self.closing.take() else { return };
        if let Some(covered) = self.covered.take() {
            out.totals += Totals {
                tests: total.tests.saturating_sub(covered.tests),
                failed: total.failed.saturating_sub(covered.failed),
                skipped: total.skipped.saturating_sub(covered.skipped),
            };
            return;
        }
        if total.failed > tests.count(Verdict::Failed) && !self.has_rerun {
            out.suite_failure(line, "a package failed, and names no failed test".to_owned());
        }
        // gotestsum accepts a later attempt's pass.
        for test in tests.tests.iter_mut().filter(|test| test.flaky) {
            test.verdict = Some(Verdict::Passed);
        }
        tests.report(TEXT.name, Some((total, line)), out, result);
    }
}

fn result(name: &str, verdict: Verdict) -> TestResult {
    let (package, case) = name.split_once(' ').unwrap_or_default();
    TestResult::of_case(package, case, verdict, Granularity::Case)
}
