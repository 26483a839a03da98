//! One test of a run, while its log is being read.

use crate::Verdict;
use crate::failure::FailureText;

/// What a runner has printed so far about one execution of a test.
#[derive(Clone, Default)]
pub(super) struct Test {
    pub(super) name: String,
    /// The verdict, or `None` while the test is running.
    pub(super) verdict: Option<Verdict>,
    pub(super) seconds: Option<f64>,
    pub(super) flaky: bool,
    /// What the runner has printed about the test's failure.
    pub(super) failure: Option<Box<FailureText>>,
    /// The line that first named the test.
    pub(super) line: u64,
    pub(super) retried: bool,
    /// Whether this test has been matched to an entry in the list of failed or skipped tests that
    /// the runner prints at its end.
    pub(super) is_listed: bool,
    /// The index in the `TestList` of the previous test of the same name. It is set when the list
    /// updates its index by name.
    pub(super) same_name_before: Option<usize>,
}

impl Test {
    /// Returns the text of the test's failure, which starts empty.
    pub(super) fn failure_text(&mut self) -> &mut FailureText {
        self.failure.get_or_insert_default()
    }
}
