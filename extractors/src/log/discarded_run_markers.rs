//! The marker lines with which `failfirst order` starts a run and may then discard it, as when a
//! failure has to be confirmed in the runner's own order. A discarded run's results are not the
//! job's.

/// The prefix of the line that `failfirst order` prints before a run.
pub const RUN_BEGINS: &str = "failfirst: running";
/// The prefix of the line that `failfirst order` prints after a run whose results do not count.
pub const RUN_DISCARDED: &str = "failfirst: that run does not count";

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Totals, Verdict};

    #[test]
    fn a_discarded_run_leaves_no_result() {
        let passes = |name: &str| {
            format!("=== RUN   {name}\n--- PASS: {name} (0.10s)\nPASS\nok  \tx.org/m\t0.1s\n")
        };
        let discarded = "=== RUN   TestB\n--- FAIL: TestB (0.10s)\n=== RUN   TestC\n";
        let before = passes("TestA");
        let after = passes("TestB");
        for (log, expected) in [
            (format!("{before}{RUN_BEGINS} 2\n{discarded}{RUN_DISCARDED}\n{after}"), "TestA TestB"),
            (format!("{discarded}{RUN_DISCARDED}, since\n{after}"), "TestB"),
            (format!("{before}{RUN_BEGINS} 2\n{after}"), "TestA TestB"),
        ] {
            let found = crate::log::read(log.as_bytes());
            let cases: Vec<_> = found.results.iter().filter_map(|r| r.case.as_deref()).collect();
            assert_eq!(cases.join(" "), expected);
            assert!(found.results.iter().all(|result| result.verdict == Verdict::Passed));
            assert_eq!(found.totals, Totals::of(&found.results));
            assert!(found.complete && !found.job.failed && found.diagnostics.is_empty());
        }
    }
}
