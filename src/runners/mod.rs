//! An order, in the form that a test runner takes. A new runner is a file here and a line in
//! [`RUNNERS`].
//!
//! No test may be lost. So what is left out is excluded by name, which lets a new test run, and a
//! runner spells a name alike to include and to exclude it: a name that matches nothing leaves its
//! test with the one shard that runs new tests. `plugins/` holds the code that runners are given.

mod batches;
mod ctest;
mod directory;
mod dotnet;
mod go;
mod java;
mod jest;
mod junit5;
mod listing;
mod maven;
mod nextest;
mod nunit;
mod nunit2;
mod pytest;
mod surefire;
#[cfg(test)]
mod testing;
mod units;
mod xml_tree;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

pub use directory::Directory;
pub use listing::read_list;

use crate::history::Test;

/// The runner of this module, which is spared the selections that need no instructions.
macro_rules! runner {
    ($module:ident, $about:literal) => {
        Runner {
            name: stringify!($module),
            about: $about,
            instruct: |selection, folders| {
                selection.all_or_nothing().unwrap_or_else(|| $module::instruct(selection, folders))
            },
        }
    };
}

pub const RUNNERS: &[Runner] = &[
    runner!(surefire, "Maven's Surefire and Failsafe"),
    runner!(junit5, "JUnit 5, under Maven or Gradle"),
    runner!(nunit, "NUnit 3's console"),
    runner!(nunit2, "NUnit 2.6's console"),
    runner!(dotnet, "dotnet test"),
    runner!(ctest, "CTest"),
    runner!(pytest, "pytest"),
    runner!(nextest, "cargo nextest run"),
    runner!(jest, "Jest"),
    runner!(go, "go test"),
];

pub struct Runner {
    /// What `--format` calls it.
    pub name: &'static str,
    pub about: &'static str,
    pub instruct: fn(&Selection<'_>, &Folders<'_>) -> Instructions,
}

/// What a runner is to run. A listed test that the history lacks has only its `name`, as listed.
#[derive(Default)]
pub struct Selection<'a> {
    /// In order.
    pub tests: Vec<&'a Test>,
    /// How many of them make the first batch, for a runner that only filters.
    pub likeliest: usize,
    /// Left out by a budget, or run by another shard.
    pub left_out: Vec<&'a Test>,
    /// Tests in neither list are run elsewhere. Otherwise they run here.
    pub only_listed: bool,
}

pub struct Folders<'a> {
    /// Where the runner will be started. Absolute.
    pub project: &'a Path,
    /// Where the files that it is given go. Absolute.
    pub out: &'a Path,
}

/// How to make a runner follow an order.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Instructions {
    /// The runner is started once for each, with these arguments after the user's own.
    pub runs: Vec<Vec<String>>,
    /// Variables that hold a list of folders, and the folder to add to each. Only old versions of
    /// the runner need them.
    pub search_paths: BTreeMap<&'static str, String>,
    /// To be written first.
    #[serde(skip)]
    pub files: Vec<(PathBuf, String)>,
    /// What the runner cannot be made to do.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Selection<'_> {
    /// No run if there is nothing to run, and the usual run if nothing is known.
    fn all_or_nothing(&self) -> Option<Instructions> {
        match (self.tests.is_empty(), self.only_listed) {
            (true, true) => Some(Instructions::default()),
            (true, false) if self.left_out.is_empty() => Some(Instructions::one_run(Vec::new())),
            _ => None,
        }
    }
}

impl Instructions {
    fn one_run(arguments: Vec<String>) -> Self {
        Self { runs: vec![arguments], ..Self::default() }
    }

    /// The usual run, for a project in which the runner cannot be told more.
    fn as_usual(reason: &str) -> Self {
        let warning = format!("{reason}, so every test runs, in the usual order");
        Self { warnings: vec![warning], ..Self::one_run(Vec::new()) }
    }

    /// Adds a file to `folders.out`, and gives its path.
    fn add_file(&mut self, folders: &Folders<'_>, name: &str, text: impl Into<String>) -> String {
        let path = folders.out.join(name);
        let shown = path.display().to_string();
        self.files.push((path, text.into()));
        shown
    }
}

/// A line for each item.
fn lines<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().fold(String::new(), |text, item| text + item.as_ref() + "\n")
}

/// A regular expression for just this text, in Java's, Go's and Rust's syntax. It holds nothing
/// that a filter's own syntax, or a file's encoding, could take for something else.
fn literal_pattern(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii_alphanumeric() || matches!(c, '_' | ':') {
            pattern.push(c);
        } else {
            pattern += &format!(r"\x{{{:x}}}", u32::from(c));
        }
    }
    pattern
}

fn is_identifier(text: &str) -> bool {
    let is_part = |c: char| c == '_' || c.is_alphanumeric();
    text.chars().all(is_part) && text.starts_with(|c: char| !c.is_numeric())
}

#[cfg(test)]
mod tests {
    use super::testing::{Project, case, selection};
    use super::*;

    #[test]
    fn with_nothing_known_everything_runs_as_usual() {
        for runner in RUNNERS {
            let given = Project::new().instruct(runner.instruct, &Selection::default());
            assert_eq!(given.runs, [[""; 0]], "{}", runner.name);
            assert!(given.files.is_empty() && given.warnings.is_empty(), "{}", runner.name);
        }
    }

    #[test]
    fn an_empty_list_starts_no_runner() {
        let left_out = [case("a.B", "c")];
        let nothing = Selection { only_listed: true, ..selection(&[], 0, &left_out) };
        for runner in RUNNERS {
            let given = Project::new().instruct(runner.instruct, &nothing);
            assert!(given.runs.is_empty(), "{}", runner.name);
        }
    }

    #[test]
    fn ten_thousand_tests_fit_on_a_command_line() {
        let test = |n| case(&format!("org.example.shop.Cart{n}Test"), &format!("TestAddsItem{n}"));
        let tests: Vec<_> = (0..10_000).map(test).collect();
        for (runner, only_listed) in RUNNERS.iter().flat_map(|r| [(r, false), (r, true)]) {
            let half = Selection { only_listed, ..selection(&tests[..5000], 4000, &tests[5000..]) };
            let runs = Project::new().instruct(runner.instruct, &half).runs;
            let longest = runs.iter().map(|run| run.join(" ").len()).max().unwrap();
            assert!(longest < batches::ROOM + 1000, "{}: {longest}", runner.name);
        }
    }
}
