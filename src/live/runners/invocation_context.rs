//! The folders and the command line that a test runner will be started with.

use std::path::{Path, PathBuf};

/// Where and how a test runner will be started.
pub struct RunContext<'a> {
    /// The working folder, as an absolute path.
    pub project: &'a Path,
    /// The folder for our plugin and filter files, as an absolute path.
    pub out: &'a Path,
    /// The words of the user's command that starts the test runner. Empty if they start it
    /// themselves.
    pub command: &'a [String],
    /// The files that earlier runs read their order from, for a runner that picks those files'
    /// names itself, as Surefire does.
    pub order_files: &'a [PathBuf],
}

impl RunContext<'_> {
    /// Whether the user's command has this option, alone or followed by `=` and a value.
    pub(super) fn has_option(&self, option: &str) -> bool {
        self.command.iter().any(|word| word.split('=').next() == Some(option))
    }

    /// Returns the index in the command of the first `--` or `-args` after the runner's `program`.
    /// Our arguments must go before it, since the runner does not read what follows as options.
    pub(super) fn end_of_options(&self, program: &str) -> Option<usize> {
        let is_program = |word: &String| {
            let name = Path::new(word).file_stem().unwrap_or_default();
            name.to_string_lossy().trim_start_matches("cargo-") == program
        };
        let start = self.command.iter().position(is_program)?;
        (start..self.command.len()).find(|&index| ["--", "-args"].contains(&&*self.command[index]))
    }
}
