//! Parses pytest's default progress output: a row of characters for each file, as in
//! `tests/test_cart.py ..F.s [ 62%]`.

use crate::Totals;
use crate::log::text_parsing::{FastSplit, parse_seconds, split_count};

/// The counts of a pytest session's tests by file, read from progress rows such as
/// `tests/test_cart.py ..F.s`.
#[derive(Default)]
pub(super) struct ProgressRows {
    pub(super) files: Vec<FileRow>,
    /// Whether tests printed something, which may have hidden or imitated progress characters.
    pub(super) is_garbled: bool,
    /// Whether a file's row has begun and shows no percentage yet, so that with `-s` its tests may
    /// be printing.
    pub(super) is_in_row: bool,
    /// The counts of all progress characters, including those under no file.
    pub(super) all: Totals,
    /// The line of the last progress character.
    pub(super) last_line: u64,
}

/// The counts in one file's progress row.
#[derive(Default)]
pub(super) struct FileRow {
    pub(super) path: String,
    pub(super) counts: Totals,
    /// The number of failures that get a section under `ERRORS`, not `FAILURES`.
    pub(super) errors: u64,
    /// Whether a test of the file passed when it was rerun, which pytest shows as `R` followed by
    /// `.`.
    pub(super) is_flaky: bool,
    ends_in_rerun: bool,
}

impl ProgressRows {
    /// Reads a progress line whose percentage has been removed.
    pub(super) fn line(&mut self, text: &str, has_percentage: bool, line: u64) {
        let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
        let is_path = |word: &str| {
            let extension = word.rsplit_once('.').map_or("", |(_, extension)| extension);
            !is_progress(word)
                && !extension.is_empty()
                && extension.chars().all(char::is_alphabetic)
        };
        // With -s, a test's output can follow its file's name.
        let is_test_file = first.ends_with(".py") && first.contains("test");
        let begins_row = is_path(first) && (is_test_file || is_progress(rest));
        if begins_row && self.files.last().is_none_or(|file| file.path != first) {
            self.files.pop_if(|file| file.counts.tests == 0);
            self.files.push(FileRow { path: first.to_owned(), ..FileRow::default() });
        }
        self.is_in_row |= begins_row && is_test_file;
        self.is_in_row &= !has_percentage && !text.contains("Fatal Python error: ");
        let progress = if begins_row { rest } else { text };
        if !is_progress(progress) {
            self.is_garbled |= !self.files.is_empty();
            return;
        }
        let count =
            |kinds: &[u8]| progress.bytes().filter(|mark| kinds.contains(mark)).count() as u64;
        let counts =
            Totals { tests: count(b".XFEusx"), failed: count(b"FEu"), skipped: count(b"sx") };
        self.all += counts;
        self.last_line = line;
        if let Some(file) = self.files.last_mut() {
            file.counts += counts;
            file.errors += count(b"E");
            file.is_flaky |=
                progress.contains("R.") || file.ends_in_rerun && progress.starts_with('.');
            file.ends_in_rerun = progress.ends_with('R');
        }
    }

    /// Returns the sum of the counts of all files.
    pub(super) fn sum(&self) -> Totals {
        self.files.iter().map(|file| file.counts).sum()
    }
}

fn is_progress(text: &str) -> bool {
    text.bytes().all(|byte| {
        matches!(byte, b'.' | b'F' | b'E' | b's' | b'x' | b'X' | b'R' | b',' | b'u' | b'-' | b'y')
    })
}

/// Returns whether a line is only progress characters and a percentage, as with `-q`.
pub(super) fn is_row(text: &str) -> bool {
    let progress = without_percentage(text);
    progress.len() < text.len() && !progress.is_empty() && is_progress(progress)
}

/// Removes a closing `[ 62%]` or `[ 10/16]`, or the duration that `console_output_style=times`
/// prints instead.
pub(super) fn without_percentage(text: &str) -> &str {
    if text.ends_with(['s', 'm'])
        && let Some((before, duration)) = text.cut_last("  ")
        && parse_seconds(duration).is_some()
    {
        return before.trim_end();
    }
    let progress = text.strip_suffix(']').and_then(|rest| rest.cut_last("["));
    match progress.and_then(|(before, inside)| Some((before, split_count(inside.trim_start())?.1)))
    {
        Some((before, unit)) if unit == "%" || unit.starts_with('/') => {
            if before.is_empty() || before.ends_with(' ') { before.trim_end() } else { text }
        }
        _ => text,
    }
}
