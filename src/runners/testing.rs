//! What the runners' unit tests share.

use std::fs;

use tempfile::TempDir;

use super::{Folders, Instructions, Selection};
use crate::history::Test;

/// Syntax of every shell, filter and file that a name passes through.
pub(super) const HOSTILE: &str = r#"-x @f !a,b#c %regex[.*] ]] ;${d} 'e' "f" (g|h)&/ \n é"#;

pub(super) fn case(suite: &str, case: &str) -> Test {
    Test { name: format!("{suite}::{case}"), case: Some(case.to_owned()), ..self::suite(suite) }
}

pub(super) fn suite(name: &str) -> Test {
    Test { suite: Some(name.to_owned()), ..listed(name) }
}

pub(super) fn listed(name: &str) -> Test {
    Test { name: name.to_owned(), ..Test::default() }
}

pub(super) fn selection<'a>(
    tests: &'a [Test],
    likeliest: usize,
    left_out: &'a [Test],
) -> Selection<'a> {
    let (tests, left_out) = (tests.iter().collect(), left_out.iter().collect());
    Selection { tests, likeliest, left_out, only_listed: false }
}

pub(super) struct Project(pub(super) TempDir);

impl Project {
    pub(super) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(super) fn with(self, name: &str, text: &str) -> Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub(super) fn instruct(
        &self,
        instruct: fn(&Selection<'_>, &Folders<'_>) -> Instructions,
        selection: &Selection<'_>,
    ) -> Instructions {
        instruct(selection, &Folders { project: self.0.path(), out: &self.0.path().join("out") })
    }
}

impl Instructions {
    pub(super) fn file(&self, name: &str) -> &str {
        &self.files.iter().find(|(path, _)| path.ends_with(name)).expect(name).1
    }
}
