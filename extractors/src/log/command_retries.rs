//! Tracks the attempts at a command that the CI service retries, and marks the results of each
//! failed attempt as `retried`.

use foldhash::HashSet;

use super::Output;
use super::parser_output::Checkpoint;
use crate::{TestResult, Totals};

/// Tracks where the current and previous attempts at a retried CI command begin among a log's
/// results.
#[derive(Default)]
pub(super) struct CommandRetries {
    /// Where the current command, or its current attempt, began.
    start: Checkpoint,
    /// The index of the first result of the previous attempt.
    previous: Option<usize>,
}

impl CommandRetries {
    /// Records that the current attempt failed and another follows. The failed attempt neither
    /// fails the job nor marks it incomplete.
    pub(super) fn retry(&mut self, out: &mut Output) {
        self.mark_previous(out);
        out.downgrade_failures_since(self.start);
        // A failure with no result cannot be marked as retried, and would fail the job.
        let named = Totals::of(out.results_from(self.start.results)).failed;
        out.totals.failed = out.totals.failed.min(self.start.totals.failed + named);
        out.duplicates.forget_runs();
        self.previous = Some(self.start.results);
        self.start = out.checkpoint();
    }

    /// Records that the command has ended, so that the next results belong to another.
    pub(super) fn end(&mut self, out: &mut Output) {
        self.mark_previous(out);
        self.start = out.checkpoint();
    }

    /// Marks the results of the command's previous attempt as retried, now that the attempt after
    /// it has ended.
    fn mark_previous(&mut self, out: &mut Output) {
        let Some(first) = self.previous.take() else { return };
        let length = self.start.results.saturating_sub(first);
        if let Some((failed, next)) = out.results_from(first).split_at_mut_checked(length) {
            let own = first_of_command(failed, next);
            failed[own..].iter_mut().for_each(|result| result.retried = true);
        }
    }
}

/// Returns the index at which the retried command's own results begin in `failed`, the results of a
/// failed attempt. That is the start of the first run with a test that the `next` attempt has too.
/// A script can run other tests before that command, and no log line separates them.
fn first_of_command(failed: &[TestResult], next: &[TestResult]) -> usize {
    let names: HashSet<_> = next.iter().map(name).collect();
    // A partial run names only its failures, which need not come again.
    let recurring = failed.iter().find(|result| result.partial || names.contains(&name(result)));
    recurring.map_or(0, |first| failed.partition_point(|result| result.run < first.run))
}

fn name(result: &TestResult) -> [Option<&str>; 5] {
    let TestResult { environment, package, module, suite, case, .. } = result;
    [environment.as_deref(), package.as_deref(), module.as_deref(), Some(suite), case.as_deref()]
}
