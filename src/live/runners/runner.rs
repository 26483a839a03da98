//! The `Runner` type: what failfirst must know about a test runner in order to drive it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use failfirst_engine::history::Test;

use super::{RunContext, RunMode, RunSetup, Selection};

/// The file in which our pytest and Jest plugins report what ran.
pub const OUTCOME_FILE: &str = "outcome.json";

/// A test runner, such as pytest or Surefire, that can be given an order or a filter.
pub struct Runner {
    /// The runner's name in `--format`.
    pub name: &'static str,
    /// The runner's description in `--help`.
    pub description: &'static str,
    /// Returns the unit that a test belongs to: a group of tests that the runner keeps together,
    /// such as a file or a class. Returns `None` if the test's name does not reveal its unit.
    pub unit_of: fn(&Test) -> Option<Test>,
    /// Finds the project's test files, classes or functions without the store, so that every shard
    /// finds the same ones. `None` for a runner whose plugin sees them all, and assigns them to
    /// shards itself.
    pub find_units: Option<fn(&RunContext<'_>) -> Vec<Test>>,
    /// Where the results of a run can be read.
    pub results: ResultSource,
    /// Builds the arguments and files for one start of this runner. [`Runner::prepare`] calls it
    /// for a run that moves or leaves out tests, or whose results are needed.
    pub(super) prepare: fn(&Selection<'_>, &RunContext<'_>) -> RunSetup,
}

/// The test runner that an order is for, and how it is started.
pub struct RunnerOptions {
    pub runner: &'static Runner,
    /// The command that starts the runner. Empty if the user starts it themselves.
    pub command: Vec<String>,
    /// Whether single test cases are reordered, and not whole files or classes.
    pub moves_cases: bool,
    /// Whether the run must give the verdict of the runner's own order. It need not with
    /// `--independent`, or if the user starts the runner.
    pub is_checked: bool,
}

impl RunnerOptions {
    /// Finds the files, classes or functions that the runner would run in a project. Returns `None`
    /// if the runner has no `find_units`.
    pub fn find_units(&self, project: &Path) -> Option<Vec<Test>> {
        let context =
            RunContext { project, out: project, command: &self.command, order_files: &[] };
        Some(self.runner.find_units?(&context))
    }
}

/// Where a run's results can be read, without the user adding any option to their command.
#[derive(Clone, Copy)]
pub enum ResultSource {
    /// Our plugin writes the results to the [`OUTCOME_FILE`]. If the runner's own option stops it
    /// at the first failure, the failures are read from its output instead.
    Plugin,
    /// The runner prints the results. Its output has one of the phrases `if_none_ran` if no test
    /// ran.
    Output { if_none_ran: &'static [&'static str] },
    /// The runner writes report files. The function takes the project's folder and a time, and
    /// returns the reports written since then, or `None` if it cannot tell where they are.
    Reports(fn(&Path, SystemTime) -> Option<Vec<PathBuf>>),
}

impl Runner {
    /// Returns the arguments and files that make this runner run the tests in `selection`. A plain
    /// run of every test in the runner's own order needs none.
    pub fn prepare(&self, selection: &Selection<'_>, context: &RunContext<'_>) -> RunSetup {
        match selection.mode == RunMode::Usual && !selection.leaves_any_out() {
            true => RunSetup::default(),
            false => (self.prepare)(selection, context),
        }
    }

    /// Returns the name of the group, such as a file or a class, that this runner keeps a test in.
    /// If that is unknown, returns the test's own name.
    pub fn unit_name(&self, test: &Test) -> String {
        (self.unit_of)(test).map_or_else(|| test.name.clone(), |unit| unit.name)
    }
}
