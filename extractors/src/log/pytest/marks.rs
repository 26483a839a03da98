//! The default progress: a row of marks for each file, as in `tests/test_cart.py ..F.s [ 62%]`.

use crate::Totals;
use crate::log::words::{Cut, split_count};

#[derive(Default)]
pub(super) struct Files {
    pub(super) files: Vec<File>,
    /// Tests printed something, which may have hidden or imitated marks.
    pub(super) is_garbled: bool,
    /// A file's row has begun and shows no percentage, so with `-s` its tests may be printing.
    pub(super) is_in_row: bool,
    /// Every mark, with those under no file, and the line of the last.
    pub(super) all: Totals,
    pub(super) last_line: u64,
}

#[derive(Default)]
pub(super) struct File {
    pub(super) path: String,
    pub(super) counts: Totals,
    /// The failures that get a section under `ERRORS`, not `FAILURES`.
    pub(super) errors: u64,
    /// A rerun's `R` was followed by a pass.
    pub(super) is_flaky: bool,
    ends_in_rerun: bool,
}

impl Files {
    /// Takes a line without its percentage.
    pub(super) fn line(&mut self, text: &str, has_percentage: bool, line: u64) {
        let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
        let is_path = |word: &str| {
            let extension = word.rsplit_once('.').map_or("", |(_, extension)| extension);
            !are_marks(word) && !extension.is_empty() && extension.chars().all(char::is_alphabetic)
        };
        // With -s, a test's output can follow its file's name.
        let is_test_file = first.ends_with(".py") && first.contains("test");
        let begins_row = is_path(first) && (is_test_file || are_marks(rest));
        if begins_row && self.files.last().is_none_or(|file| file.path != first) {
            self.files.pop_if(|file| file.counts.tests == 0);
            self.files.push(File { path: first.to_owned(), ..File::default() });
        }
        self.is_in_row |= begins_row && is_test_file;
        self.is_in_row &= !has_percentage && !text.contains("Fatal Python error: ");
        let marks = if begins_row { rest } else { text };
        if !are_marks(marks) {
            self.is_garbled |= !self.files.is_empty();
            return;
        }
        let count = |kinds: &[u8]| marks.bytes().filter(|mark| kinds.contains(mark)).count() as u64;
        let counts =
            Totals { tests: count(b".XFEusx"), failed: count(b"FEu"), skipped: count(b"sx") };
        self.all += counts;
        self.last_line = line;
        if let Some(file) = self.files.last_mut() {
            file.counts += counts;
            file.errors += count(b"E");
            file.is_flaky |= marks.contains("R.") || file.ends_in_rerun && marks.starts_with('.');
            file.ends_in_rerun = marks.ends_with('R');
        }
    }

    pub(super) fn sum(&self) -> Totals {
        self.files.iter().map(|file| file.counts).sum()
    }
}

fn are_marks(text: &str) -> bool {
    text.bytes().all(|byte| {
        matches!(byte, b'.' | b'F' | b'E' | b's' | b'x' | b'X' | b'R' | b',' | b'u' | b'-' | b'y')
    })
}

/// Whether a line is nothing but marks and a percentage, as with `-q`.
pub(super) fn is_row(text: &str) -> bool {
    let marks = without_percentage(text);
    marks.len() < text.len() && !marks.is_empty() && are_marks(marks)
}

/// Removes a closing `[ 62%]` or `[ 10/16]`.
pub(super) fn without_percentage(text: &str) -> &str {
    let progress = text.strip_suffix(']').and_then(|rest| rest.cut_last("["));
    match progress.and_then(|(before, inside)| Some((before, split_count(inside.trim_start())?.1)))
    {
        Some((before, unit)) if unit == "%" || unit.starts_with('/') => {
            if before.is_empty() || before.ends_with(' ') { before.trim_end() } else { text }
        }
        _ => text,
    }
}
