//! Removes a nested run: one that a test starts with the same runner, so that its lines look like
//! those of the outer run.
//!
//! The nested run's total closes the outer run too early, and nothing shows that yet, since the
//! outer test could equally have crashed. So each part is emitted as it comes. If a later total
//! counts exactly the outer parts' tests, all the parts are discarded and the outer ones are
//! emitted as one run.

use super::parser_output::{OuterRun, Output};
use super::{ClosingTotal, Test, TestList};

/// The number of later test runs after which a run that broke off inside a test is no longer
/// expected to resume. There is a limit because each later run copies its list of tests.
const MAX_PARTS: usize = 64;

/// Handles the end of a test run that may have been split into parts by nested runs, which its own
/// tests started. If `tests` is the last part, adds the earlier parts' tests to it. If the run
/// broke off inside a test, remembers it, since it may resume.
pub(super) fn resolve(
    tests: &mut TestList,
    format: &'static str,
    closing: ClosingTotal,
    out: &mut Output,
) {
    let total = closing.map(|(total, _)| total);
    if let Some(total) = total.filter(|total| rejoin(tests, format, total.tests, out)) {
        return tests.infer_passes(total);
    }
    let mut outer = out.outer_run.take_if(|outer| outer.format == format);
    // An inner run names each of its tests, after the test that started it, or none.
    let inner = total.map_or(0, |total| total.tests as usize);
    let before = |inner: usize| tests.len().checked_sub(inner + 1);
    let running = [inner, 0].into_iter().filter_map(before).find(|&at| tests[at].verdict.is_none());
    if let Some(running) = running.filter(|_| total.is_none() || inner != tests.len()) {
        let outer =
            outer.get_or_insert(OuterRun { format, start: out.run_start(), tests: Vec::new() });
        outer.tests = join(&outer.tests, &tests[..=running]);
    }
    let is_recent = |outer: &OuterRun| out.command_runs.len() < outer.start.runs_before + MAX_PARTS;
    if let Some(outer) = outer.filter(is_recent) {
        out.outer_run = Some(outer);
    }
}

/// Puts back together a test run that was split into parts by runs that its own tests started. If
/// the earlier parts' tests and `tests` together number `counted`, adds them to `tests` and
/// discards what was emitted for those parts. Returns whether it did.
pub(super) fn rejoin(tests: &mut TestList, format: &str, counted: u64, out: &mut Output) -> bool {
    let lacks_tests = counted > tests.len() as u64;
    let Some(outer) = out.outer_run.as_ref().filter(|outer| lacks_tests && outer.format == format)
    else {
        return false;
    };
    let joined = join(&outer.tests, tests);
    if joined.len() as u64 != counted || !out.discard_runs_since(outer.start, format) {
        return false;
    }
    out.outer_run = None;
    tests.replace_tests(joined);
    true
}

/// Appends `later` tests to `earlier` ones. A later entry replaces an earlier one of its name that
/// has no verdict.
fn join(earlier: &[Test], later: &[Test]) -> Vec<Test> {
    let mut tests = TestList::default();
    tests.replace_tests(earlier.to_vec());
    for test in later {
        match tests.find(&test.name).filter(|earlier| earlier.verdict.is_none()) {
            Some(earlier) => earlier.clone_from(test),
            None => tests.entries.push(test.clone()),
        }
    }
    tests.entries
}
