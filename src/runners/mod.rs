//! An order, in the form that a test runner takes. A new runner is a file here and a line in
//! [`RUNNERS`].

mod listed;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

pub use listed::Directory;

use crate::history::Test;

pub const RUNNERS: &[Runner] = &[];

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
    /// To be written first.
    #[serde(skip)]
    pub files: Vec<(PathBuf, String)>,
    /// What the runner cannot be made to do.
    #[serde(skip)]
    pub warnings: Vec<String>,
}
