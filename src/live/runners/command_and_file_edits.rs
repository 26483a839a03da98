//! The changes to the user's command, and the files to write, for one start of a test runner.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::RunContext;

/// How to change the user's command, and which files to write, for one start of a test runner. The
/// default changes nothing.
#[derive(Debug, Default)]
pub struct RunSetup {
    /// Our arguments, which go at the end of the user's command unless `insert_before` is set.
    pub arguments: Vec<String>,
    /// The index of the word in the user's command that our arguments must go before.
    pub(super) insert_before: Option<usize>,
    /// The indices of the words to drop from the user's command.
    pub(super) removed: Vec<usize>,
    /// Environment variables that hold a list of folders, and the folder to add to each.
    pub search_paths: BTreeMap<&'static str, String>,
    /// The path and text of each file to write before the run, and to restore or remove after it.
    pub files: Vec<(PathBuf, String)>,
    /// The path and text of each file that is written for the user, and stays after the run.
    pub lasting_files: Vec<(PathBuf, String)>,
    /// The files that the runner uses to order its next run. A discarded run must not change them.
    pub runner_caches: Vec<PathBuf>,
    /// Where to find the files that the runner reads its order from and then rewrites: each entry
    /// is a folder and a prefix of the files' names.
    pub order_file_prefixes: Vec<(PathBuf, &'static str)>,
    /// Warnings about the parts of the order or the filter that the test runner cannot be made to
    /// follow.
    pub warnings: Vec<String>,
    /// How closely the runner will follow failfirst's order of tests in this run.
    pub reordering: Reordering,
    /// Whether the run is limited to the tests that were named for it, so that no other test runs,
    /// not even a new one.
    pub only_listed: bool,
    /// Whether our arguments make the runner pass if it finds no test, where it might have failed.
    pub allows_no_tests: bool,
    /// Whether our arguments make the run stop at its first failure, where it might have gone on.
    pub stops_early: bool,
}

/// How much of failfirst's order a test runner can follow in one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reordering {
    /// The runner keeps its own order.
    #[default]
    None,
    /// Tests move, but the top-ranked one may have to wait, as for an earlier Maven module.
    Partial,
    /// The top-ranked test runs first.
    Full,
}

impl Reordering {
    /// Returns how closely a build of these Maven or Gradle modules follows a test order. Tests
    /// move only within a module, so with several modules the order is followed only in part.
    pub(super) fn within(modules: &[PathBuf]) -> Self {
        if modules.len() > 1 { Self::Partial } else { Self::Full }
    }
}

impl RunSetup {
    /// Returns a setup that changes nothing, and warns that every test runs for this `reason`.
    pub(super) fn unchanged(reason: &str) -> Self {
        let warning = format!("{reason}, so every test runs, in the usual order");
        Self { warnings: vec![warning], ..Self::default() }
    }

    /// Adds a file to write in `context.out`, and returns its path.
    pub(super) fn add_file(
        &mut self,
        context: &RunContext<'_>,
        name: &str,
        text: impl Into<String>,
    ) -> String {
        let path = context.out.join(name);
        let path_text = path.display().to_string();
        self.files.push((path, text.into()));
        path_text
    }

    /// Returns the text that this setup writes to a file for the run, if it writes that file.
    pub fn text_of(&self, file: &Path) -> Option<&str> {
        self.files.iter().find(|(path, _)| path == file).map(|(_, text)| text.as_str())
    }

    /// Whether this setup adds no argument and writes no file for the run.
    pub fn changes_nothing(&self) -> bool {
        self.arguments.is_empty() && self.files.is_empty()
    }

    /// Returns the user's command with our arguments inserted and the `removed` words dropped.
    pub fn applied_to(&self, command: &[OsString]) -> Vec<OsString> {
        let kept = |indices: Range<usize>| {
            let indices = indices.filter(|index| !self.removed.contains(index));
            indices.map(|index| command[index].clone())
        };
        let cut = self.insert_before.unwrap_or(command.len());
        let ours = self.arguments.iter().map(OsString::from);
        kept(0..cut).chain(ours).chain(kept(cut..command.len())).collect()
    }
}
