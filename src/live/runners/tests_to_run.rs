//! What one start of a test runner is asked to do: which tests to run, in what order, and why.

use failfirst_engine::history::Test;

/// The kind of run that a test runner is started for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RunMode {
    /// Runs the job's tests in the runner's own order.
    #[default]
    Usual,
    /// Runs the job's tests in the runner's own order, and captures the results to compare them
    /// with those of a run in which tests were reordered or run alone.
    UsualWithResults,
    /// Runs the job's tests in failfirst's order.
    Ordered,
    /// Runs the job's tests in failfirst's order, but may stop at the first failure, since a second
    /// run in the runner's own order then decides the verdict.
    OrderedUntilFailure,
    /// Runs a few likely failures ahead of the job's real run, to show a failure early. Its result
    /// does not count, so it does not matter if the filter misses some of them.
    Preview,
}

/// The tests that one start of a runner must run and leave out. A test from the user's list that
/// is not in the history has only its `name`, spelled as in the list.
#[derive(Default)]
pub struct Selection<'a> {
    /// The kind of run that this selection is for.
    pub mode: RunMode,
    /// The tests to run, in order.
    pub tests: Vec<&'a Test>,
    /// How many of the first `tests` are in files or classes that failed last time. New tests go
    /// after them.
    pub failing_count: usize,
    /// How many of the first `tests` are moved if tests run in parallel. The rest keep the runner's
    /// order, since putting all the slow tests last would leave workers idle.
    pub leading_count: usize,
    /// The tests that are likely to fail, among the first `leading_count`: those that have failed
    /// before or are near the code change. They are named as in the history.
    pub suspects: Vec<&'a Test>,
    /// Further tests to run, which have no rank in the order.
    pub unranked: Vec<&'a Test>,
    /// The tests not to run: a budget or `select` left them out, or another shard runs them.
    pub left_out: Vec<&'a Test>,
    /// Whether only `tests` and `unranked` run. Otherwise every test runs that is not `left_out`.
    pub only_listed: bool,
    /// Whether the user listed the tests with `--tests`, so that no other job runs unlisted ones.
    pub is_listed: bool,
    /// The shard's index from 0 and the number of shards, if our plugin must decide which test
    /// files belong to this shard.
    pub shard: Option<(usize, usize)>,
    /// Whether single test cases are reordered (`--unit case`), rather than whole files or classes.
    pub moves_cases: bool,
}

impl Selection<'_> {
    /// Whether some of the project's tests may have to be left out of this run.
    pub(super) fn leaves_any_out(&self) -> bool {
        self.only_listed || !self.left_out.is_empty() || self.shard.is_some()
    }
}
