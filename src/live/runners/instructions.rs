//! How to start a runner once.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use super::Context;

/// How to change the user's command. By default, not at all.
#[derive(Debug, Default)]
pub struct Instructions {
    /// They follow the user's own.
    pub arguments: Vec<String>,
    /// The place of the user's word that they go before instead.
    pub(super) before: Option<usize>,
    /// The places of the user's words to leave out.
    pub(super) removed: Vec<usize>,
    /// Variables that hold a list of folders, and the folder to add to each.
    pub search_paths: BTreeMap<&'static str, String>,
    /// To be written first, and taken back after the run.
    pub files: Vec<(PathBuf, String)>,
    /// Files for the user, which stay.
    pub lasting_files: Vec<(PathBuf, String)>,
    /// Files by which the runner orders its next run. A run that does not count must not change them.
    pub runner_caches: Vec<PathBuf>,
    /// Folders, and how the names begin of the files in them that the runner reads its order from and
    /// then writes.
    pub order_file_prefixes: Vec<(PathBuf, &'static str)>,
    /// What the runner cannot be made to do.
    pub warnings: Vec<String>,
    pub reach: Reach,
    /// Whether no test runs but those that were named.
    pub only_listed: bool,
    /// Whether the runner is told to pass if it finds no test, where it might have failed.
    pub allows_no_tests: bool,
    /// Whether the run ends at its first failure, where it might have gone on.
    pub stops_early: bool,
}

/// How much of an order one run can follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// The runner keeps its own order.
    #[default]
    None,
    /// Tests move, but the first may have to wait, as for an earlier Maven module.
    Partial,
    /// The first test runs first.
    Whole,
}

impl Instructions {
    /// The usual run, for a project in which the runner cannot be told more.
    pub(super) fn as_usual(reason: &str) -> Self {
        let warning = format!("{reason}, so every test runs, in the usual order");
        Self { warnings: vec![warning], ..Self::default() }
    }

    /// Adds a file to `context.out`, and returns its path.
    pub(super) fn add_file(
        &mut self,
        context: &Context<'_>,
        name: &str,
        text: impl Into<String>,
    ) -> String {
        let path = context.out.join(name);
        let shown = path.display().to_string();
        self.files.push((path, text.into()));
        shown
    }

    /// Whether the runner does just what the user's command alone would have it do.
    pub fn changes_nothing(&self) -> bool {
        self.arguments.is_empty() && self.files.is_empty()
    }

    /// Returns the user's command with these changes.
    pub fn applied_to(&self, command: &[OsString]) -> Vec<OsString> {
        let kept = |places: std::ops::Range<usize>| {
            places.filter(|place| !self.removed.contains(place)).map(|place| command[place].clone())
        };
        let cut = self.before.unwrap_or(command.len());
        let ours = self.arguments.iter().map(OsString::from);
        kept(0..cut).chain(ours).chain(kept(cut..command.len())).collect()
    }
}
