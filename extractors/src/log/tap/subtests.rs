//! Collects nested tests whose parents are printed after them.
//!
//! Only a test with no subtests gives a result. Its suite is the names of its parents, joined by
//! spaces as in the XML of Node's test runner.

use crate::failure::FailureText;
use crate::log::Output;
use crate::log::suite_headings::truncate_name;
use crate::{Granularity, TestResult, Verdict};

/// The deepest nesting that is followed.
const MAX_DEPTH: usize = 32;

/// A test with no subtests.
pub(super) struct Leaf {
    pub(super) result: TestResult,
    pub(super) failure: Option<Box<FailureText>>,
    /// The depth of the test, or of its outermost parent so far.
    depth: usize,
}

/// The tests of one run.
#[derive(Default)]
pub(super) struct Subtests {
    pub(super) leaves: Vec<Leaf>,
    /// The line and name of each parent that failed though none of its subtests did.
    failed_parents: Vec<(u64, String)>,
    /// The number of leaves when a parent last failed.
    leaves_at_failure: usize,
}

impl Subtests {
    /// Adds a test, which is the parent of any deeper ones just before it. Returns whether it is a
    /// leaf.
    pub(super) fn add(&mut self, depth: usize, result: TestResult, line: u64) -> bool {
        let depth = depth.min(MAX_DEPTH);
        let count = self.leaves.iter().rev().take_while(|leaf| leaf.depth > depth).count();
        if count == 0 {
            self.leaves.push(Leaf { result, failure: None, depth });
            return true;
        }
        let first = self.leaves.len() - count;
        let name = truncate_name(result.case.as_deref().unwrap_or_default());
        let mut is_explained = self.leaves_at_failure > first;
        for leaf in &mut self.leaves[first..] {
            let suite = format!("{name} {}", leaf.result.suite);
            truncate_name(suite.trim_end()).clone_into(&mut leaf.result.suite);
            leaf.depth = depth;
            leaf.result.granularity = result.granularity;
            is_explained |= leaf.result.verdict == Verdict::Failed;
        }
        if result.verdict == Verdict::Failed && !is_explained {
            self.failed_parents.push((line, name.to_owned()));
            self.leaves_at_failure = self.leaves.len();
        }
        false
    }

    /// Returns the failure of the last leaf, if that has failed.
    pub(super) fn last_failure(&mut self) -> Option<&mut FailureText> {
        let leaf = self.leaves.last_mut().filter(|leaf| leaf.result.verdict == Verdict::Failed)?;
        Some(leaf.failure.get_or_insert_default())
    }

    /// Adds the run to the output. A subtest whose parent was never printed is left out, since its
    /// name is unknown.
    pub(super) fn emit(self, format: &'static str, out: &mut Output) {
        for (line, name) in self.failed_parents {
            out.suite_failure(line, &format!("{name} failed outside its subtests"));
        }
        let named = self.leaves.into_iter().filter(|leaf| leaf.depth == 0);
        let results: Vec<_> = named
            .map(|Leaf { mut result, failure, .. }| {
                if result.suite.is_empty() {
                    result.granularity = Granularity::Case;
                }
                failure.inspect(|failure| failure.add_to(&mut result, None));
                result
            })
            .collect();
        out.add_run(format, results, None, None);
    }
}
