//! Runs that `failfirst order` starts and then takes back, such as one whose failure the runner's
//! own order has to confirm. Their results are not the job's.

use super::Cue;
use super::audience::Audience;
use super::output::Checkpoint;

/// How the line begins that `failfirst order` prints before a run.
pub const RUN_BEGINS: &str = "failfirst: running";
/// How the line begins that it prints after a run that does not count.
pub const RUN_DISCARDED: &str = "failfirst: that run does not count";

pub(super) const CUES: [Cue; 2] = [Cue::Starts(RUN_BEGINS), Cue::Starts(RUN_DISCARDED)];

#[derive(Default)]
pub(super) struct Trials {
    /// Where the latest run began. A log of standard output alone does not show that, and its run is
    /// taken to begin with the log.
    start: Checkpoint,
}

impl Trials {
    pub(super) fn line(&mut self, text: &str, audience: &mut Audience) {
        if text.starts_with(RUN_BEGINS) {
            audience.finish_parsers();
            self.start = audience.output.checkpoint();
        } else if text.starts_with(RUN_DISCARDED) {
            audience.finish_parsers();
            audience.output.discard_since(self.start);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Totals, Verdict};

    #[test]
    fn a_discarded_run_leaves_no_result() {
        let passes = |name: &str| {
            format!("=== RUN   {name}\n--- PASS: {name} (0.10s)\nPASS\nok  \tx.org/m\t0.1s\n")
        };
        let trial = "=== RUN   TestB\n--- FAIL: TestB (0.10s)\n=== RUN   TestC\n";
        let before = passes("TestA");
        let after = passes("TestB");
        for (log, expected) in [
            (format!("{before}{RUN_BEGINS} 2\n{trial}{RUN_DISCARDED}\n{after}"), "TestA TestB"),
            (format!("{trial}{RUN_DISCARDED}, since\n{after}"), "TestB"),
            (format!("{before}{RUN_BEGINS} 2\n{after}"), "TestA TestB"),
        ] {
            let found = crate::log::read(log.as_bytes());
            let cases: Vec<_> = found.results.iter().filter_map(|it| it.case.as_deref()).collect();
            assert_eq!(cases.join(" "), expected);
            assert!(found.results.iter().all(|result| result.verdict == Verdict::Passed));
            assert_eq!(found.totals, Totals::of(&found.results));
            assert!(found.complete && !found.job.failed && found.diagnostics.is_empty());
        }
    }
}
