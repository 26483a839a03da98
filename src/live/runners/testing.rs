//! What the runners' unit tests share.

use std::fs;

use failfirst_engine::history::Test;
use tempfile::TempDir;

use super::{Context, Instructions, Purpose, Runner, Selection};

/// Syntax of every shell, filter and file that a name passes through.
pub(super) const HOSTILE: &str = r#"-x @f !a,b#c %regex[.*] ]] ;${d} 'e' "f" (g|h)&/ \n é"#;

pub(super) fn case(suite: &str, case: &str) -> Test {
    Test { name: format!("{suite}::{case}"), case: Some(case.to_owned()), ..self::suite(suite) }
}

pub(super) fn suite(name: &str) -> Test {
    Test { suite: Some(name.to_owned()), ..listed(name) }
}

pub(super) fn listed(name: &str) -> Test {
    Test::named(name)
}

/// These tests in order, all of them leading.
pub(super) fn selection<'a>(tests: &'a [Test], left_out: &'a [Test]) -> Selection<'a> {
    Selection {
        purpose: Purpose::Ordered,
        tests: tests.iter().collect(),
        leading: tests.len(),
        left_out: left_out.iter().collect(),
        ..Selection::default()
    }
}

pub(super) fn preview(tests: &[Test]) -> Selection<'_> {
    let suspects = tests.iter().collect();
    Selection { purpose: Purpose::Preview, only_listed: true, suspects, ..selection(tests, &[]) }
}

pub(super) struct Project(pub(super) TempDir, Vec<String>);

impl Project {
    pub(super) fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), Vec::new())
    }

    pub(super) fn with(self, name: &str, text: &str) -> Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub(super) fn started_by(self, command: &str) -> Self {
        Self(self.0, command.split(' ').map(str::to_owned).collect())
    }

    fn with_context<T>(&self, ask: impl FnOnce(&Context<'_>) -> T) -> T {
        let project = self.0.path();
        ask(&Context { project, out: &project.join("out"), command: &self.1, order_files: &[] })
    }

    pub(super) fn instruct(&self, runner: &Runner, selection: &Selection<'_>) -> Instructions {
        self.with_context(|context| runner.instruct(selection, context))
    }

    /// The whole command, with the project's folder left out of it.
    pub(super) fn command(&self, runner: &Runner, selection: &Selection<'_>) -> String {
        let own: Vec<_> = self.1.iter().map(Into::into).collect();
        let words = self.instruct(runner, selection).applied_to(&own);
        let line = words.join(" ".as_ref()).into_string().unwrap();
        line.replace(&format!("{}/", self.0.path().display()), "")
    }

    /// The names of the units that the runner finds, sorted.
    pub(super) fn units(&self, runner: &Runner) -> Vec<String> {
        let found = self.with_context(runner.find_units.unwrap());
        let mut names: Vec<_> = found.into_iter().map(|unit| unit.name).collect();
        names.sort();
        names
    }
}

impl Instructions {
    pub(super) fn file(&self, name: &str) -> &str {
        &self.files.iter().find(|(path, _)| path.ends_with(name)).expect(name).1
    }
}
