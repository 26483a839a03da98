//! The attempts at a command that the service retries. The results of each failed one are `retried`.

use foldhash::HashSet;

use super::Output;
use super::output::Checkpoint;
use crate::{TestResult, Totals};

#[derive(Default)]
pub(super) struct Attempts {
    /// Where the current command, or its current attempt, began.
    start: Checkpoint,
    /// The index of the first result of the attempt before it.
    previous: Option<usize>,
}

impl Attempts {
    /// The current attempt failed, and another follows. It neither fails the job nor cuts it off.
    pub(super) fn retry(&mut self, out: &mut Output) {
        self.mark_previous(out);
        out.excuse_since(self.start);
        // A failure with no result cannot be marked as retried, and would fail the job.
        let named = Totals::of(out.results_from(self.start.results)).failed;
        out.totals.failed = out.totals.failed.min(self.start.totals.failed + named);
        out.reprints.forget_runs();
        self.previous = Some(self.start.results);
        self.start = out.checkpoint();
    }

    /// The command has ended, and another may begin.
    pub(super) fn end(&mut self, out: &mut Output) {
        self.mark_previous(out);
        self.start = out.checkpoint();
    }

    fn mark_previous(&mut self, out: &mut Output) {
        let Some(first) = self.previous.take() else { return };
        let length = self.start.results.saturating_sub(first);
        if let Some((failed, next)) = out.results_from(first).split_at_mut_checked(length) {
            let own = first_of_command(failed, next);
            failed[own..].iter_mut().for_each(|result| result.retried = true);
        }
    }
}

/// A script can run other tests before the command that it retries, with no line between them. The
/// command is taken to begin with the first run that the `next` attempt has too.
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
