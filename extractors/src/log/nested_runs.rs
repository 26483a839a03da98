//! A run that a test starts with the same runner, whose lines look like those of the run around it.
//!
//! Its total closes the outer run too early, and nothing shows that yet: the outer test could as well
//! have crashed. So each part is added as it comes. Where a later total counts exactly the outer
//! parts' tests, all the parts are taken back and the outer ones are added as one run.

use super::Output;
use super::output::Checkpoint;
use super::roster::{Closing, Roster, Test};

/// An outer run is given up after so many more runs, since each of them copies its tests.
const MAX_PARTS: usize = 64;

/// Where the first part of an outer run was added.
#[derive(Clone, Copy)]
pub(super) struct Start {
    checkpoint: Checkpoint,
    /// How many runs the command had before it.
    runs_before: usize,
}

impl Start {
    pub(super) fn here(out: &Output) -> Self {
        Self { checkpoint: out.checkpoint(), runs_before: out.command_runs.len() }
    }

    /// Takes back the parts since, unless another runner's results would go with them.
    pub(super) fn take_back(self, format: &str, out: &mut Output) -> bool {
        let are_own =
            out.command_runs.iter().skip(self.runs_before).all(|run| run.format == format);
        if are_own {
            out.discard_since(self.checkpoint);
        }
        are_own
    }
}

/// The tests so far of a run that broke off inside a test.
pub(super) struct OuterRun {
    format: &'static str,
    start: Start,
    tests: Vec<Test>,
}

/// Takes a run that has ended: the last part of an outer run, an earlier part, or neither.
pub(super) fn resolve(
    roster: &mut Roster,
    format: &'static str,
    closing: Closing,
    out: &mut Output,
) {
    let total = closing.map(|(total, _)| total);
    if let Some(total) = total.filter(|total| rejoin(roster, format, total.tests, out)) {
        return roster.pass_the_rest(total);
    }
    let mut outer = out.outer_run.take_if(|outer| outer.format == format);
    // An inner run names each of its tests, after the test that started it, or none.
    let inner = total.map_or(0, |total| total.tests as usize);
    let before = |inner: usize| roster.tests.len().checked_sub(inner + 1);
    let running =
        [inner, 0].into_iter().filter_map(before).find(|&at| roster.tests[at].verdict.is_none());
    if let Some(running) = running.filter(|_| total.is_none() || inner != roster.tests.len()) {
        let outer =
            outer.get_or_insert(OuterRun { format, start: Start::here(out), tests: Vec::new() });
        outer.tests = outer.joined(&roster.tests[..=running]);
    }
    if let Some(outer) =
        outer.filter(|outer| out.command_runs.len() < outer.start.runs_before + MAX_PARTS)
    {
        out.outer_run = Some(outer);
    }
}

/// Gives `roster` the tests of an outer run's earlier parts, if that makes the `counted` tests.
pub(super) fn rejoin(roster: &mut Roster, format: &str, counted: u64, out: &mut Output) -> bool {
    let lacks_tests = counted > roster.tests.len() as u64;
    let Some(outer) = out.outer_run.as_ref().filter(|outer| lacks_tests && outer.format == format)
    else {
        return false;
    };
    let tests = outer.joined(&roster.tests);
    if tests.len() as u64 != counted || !outer.start.take_back(format, out) {
        return false;
    }
    out.outer_run = None;
    roster.replace_tests(tests);
    true
}

impl OuterRun {
    /// Its tests and the `later` ones, of which some are the verdicts of tests that had none.
    fn joined(&self, later: &[Test]) -> Vec<Test> {
        let mut roster = Roster::default();
        roster.replace_tests(self.tests.clone());
        for test in later {
            match roster.find(&test.name).filter(|earlier| earlier.verdict.is_none()) {
                Some(earlier) => earlier.clone_from(test),
                None => roster.tests.push(test.clone()),
            }
        }
        roster.tests
    }
}
