//! Helpers for the runners' unit tests: sample tests, selections and temporary projects.

use std::fs;

use failfirst_engine::history::Test;
use tempfile::TempDir;

use super::{RunContext, RunMode, RunSetup, Runner, Selection};

/// A test name full of characters that are special to the shells, filters and files it goes
/// through.
pub(super) const HOSTILE: &str = r#"-x @f !a,b#c %regex[.*] ]] ;${d} 'e' "f" (g|h)&/ \n é"#;

/// Returns a sample [`Test`] for a single case of a suite, in the form that the history records.
pub(super) fn case(suite: &str, case: &str) -> Test {
    Test { name: format!("{suite}::{case}"), case: Some(case.to_owned()), ..self::suite(suite) }
}

/// Returns a sample [`Test`] for a whole suite, in the form that the history records.
pub(super) fn suite(name: &str) -> Test {
    Test { suite: Some(name.to_owned()), ..listed(name) }
}

/// Returns a sample [`Test`] that has only a name, like one that is in the user's `--tests` list
/// but not in the history.
pub(super) fn listed(name: &str) -> Test {
    Test::named(name)
}

/// Returns a [`Selection`] that runs `tests` in the given order, even in a parallel run, and
/// excludes `left_out`.
pub(super) fn selection<'a>(tests: &'a [Test], left_out: &'a [Test]) -> Selection<'a> {
    Selection {
        mode: RunMode::Ordered,
        tests: tests.iter().collect(),
        leading_count: tests.len(),
        left_out: left_out.iter().collect(),
        ..Selection::default()
    }
}

/// Returns a [`Selection`] for a preview: an early run of only these tests, whose result does not
/// count.
pub(super) fn preview(tests: &[Test]) -> Selection<'_> {
    let suspects = tests.iter().collect();
    Selection { mode: RunMode::Preview, only_listed: true, suspects, ..selection(tests, &[]) }
}

/// A temporary project folder, and the words of the user's command.
pub(super) struct Project(pub(super) TempDir, Vec<String>);

impl Project {
    pub(super) fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), Vec::new())
    }

    /// Adds a file to the project.
    pub(super) fn with(self, name: &str, text: &str) -> Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    /// Sets the user's command, which is split at spaces.
    pub(super) fn started_by(self, command: &str) -> Self {
        Self(self.0, command.split(' ').map(str::to_owned).collect())
    }

    fn with_context<T>(&self, action: impl FnOnce(&RunContext<'_>) -> T) -> T {
        let project = self.0.path();
        let out = &project.join("out");
        action(&RunContext { project, out, command: &self.1, order_files: &[] })
    }

    pub(super) fn prepare(&self, runner: &Runner, selection: &Selection<'_>) -> RunSetup {
        self.with_context(|context| runner.prepare(selection, context))
    }

    /// Returns the command line that would be run, with paths relative to the project.
    pub(super) fn command(&self, runner: &Runner, selection: &Selection<'_>) -> String {
        let own: Vec<_> = self.1.iter().map(Into::into).collect();
        let words = self.prepare(runner, selection).applied_to(&own);
        let line = words.join(" ".as_ref()).into_string().unwrap();
        line.replace(&format!("{}/", self.0.path().display()), "")
    }

    /// Returns the sorted names of the test classes, functions or tests that the runner's
    /// `find_units` finds in the project.
    pub(super) fn units(&self, runner: &Runner) -> Vec<String> {
        let found = self.with_context(runner.find_units.unwrap());
        let mut names: Vec<_> = found.into_iter().map(|unit| unit.name).collect();
        names.sort();
        names
    }
}

impl RunSetup {
    /// Returns the text of the file with this name that the setup writes.
    pub(super) fn file(&self, name: &str) -> &str {
        &self.files.iter().find(|(path, _)| path.ends_with(name)).expect(name).1
    }
}
