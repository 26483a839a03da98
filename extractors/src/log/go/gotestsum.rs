//! What gotestsum prints in place of `go test`'s output. It shortens the packages' names.

use crate::log::roster::{Closing, Roster};
use crate::log::words::{Cut, Tally, split_duration};
use crate::{Extraction, Granularity, TestResult, Totals, Verdict};

/// Reads `PASS cart.TestAdds (0.15s)`, or the summary's `=== FAIL: cart TestAdds (0.15s)`.
pub(super) fn read_result(text: &str, line: u64, tests: &mut Roster) -> Option<()> {
    let (word, rest) = text.trim_start_matches("=== ").split_once(' ')?;
    let verdict = match word.trim_end_matches(':') {
        "PASS" => Verdict::Passed,
        "FAIL" => Verdict::Failed,
        "SKIP" => Verdict::Skipped,
        _ => return None,
    };
    let (name, seconds) = split_duration(rest);
    let dot = [".Test", ".Example", ".Fuzz"].iter().filter_map(|kind| name.find(kind)).min();
    let (package, case) = name.split_once(' ').or(dot.map(|at| (&name[..at], &name[at + 1..])))?;
    let is_test = seconds.is_some() && !case.is_empty() && !case.contains(' ');
    is_test.then(|| tests.mention(&format!("{package} {case}"), verdict, line).seconds = seconds)
}

/// Reads `DONE 19 tests, 2 skipped, 6 failures in 0.002s`.
pub(super) fn total(text: &str) -> Option<Totals> {
    let counts = Tally::counts_first(text.strip_prefix("DONE ")?.cut_last(" in ")?.0);
    counts.has(&["tests"]).then(|| Totals {
        tests: counts.sum(&["tests"]),
        failed: counts.sum(&["failure", "failures"]),
        skipped: counts.sum(&["skipped"]),
    })
}

pub(super) fn report(tests: Roster, closing: Closing, out: &mut Extraction) {
    if let Some((_, line)) =
        closing.filter(|(total, _)| total.failed > tests.count(Verdict::Failed))
    {
        out.suite_failure(line, "a package failed, though none of its tests did".to_owned());
    }
    tests.report(super::TEXT.name, closing, out, |name, verdict| {
        let (package, case) = name.split_once(' ').unwrap_or_default();
        TestResult::of_case(package, case, verdict, Granularity::Case)
    });
}
