//! Parses the tree of RSpec's `--format documentation`, in which nothing marks a pass, or even the
//! start.
//!
//! The latest lines that could be that tree are buffered. They are used only if the last of them
//! add up to the total and agree with the closing lists.

use foldhash::HashSet;

use crate::log::TestList;
use crate::log::suite_headings::{self, HeadingStack};
use crate::log::text_parsing::{FastSplit, split_indent};
use crate::{Totals, Verdict};

/// The size of the buffer, about 100,000 examples. Beyond it, the older half is dropped.
const MAX_BYTES: usize = 8 << 20;
/// The character put before a buffered title that followed other output on its line, and so may be
/// a test's own output and not an RSpec example.
const GLUED: char = '\0';

/// A buffer of the lines that could be RSpec's tree of examples.
#[derive(Default)]
pub(super) struct Tree {
    /// One title per line, with a tab for each level.
    lines: String,
    /// The depth of the last title.
    depth: Option<usize>,
}

impl Tree {
    /// Drops what came before RSpec's run. A last heading with nothing under it may be its first.
    pub(super) fn clear(&mut self) {
        self.depth = self.depth.filter(|&depth| depth == 0);
        let heading = self.depth.and_then(|_| self.lines.split_inclusive('\n').next_back());
        self.lines.drain(..self.lines.len() - heading.map_or(0, str::len));
    }

    pub(super) fn add_heading(&mut self, title: &str) {
        self.add(0, title);
    }

    /// Buffers an indented line if it fits the tree, and returns whether it did.
    pub(super) fn add_indented(&mut self, indent: usize, title: &str) -> bool {
        let fits = indent.is_multiple_of(2)
            && self.depth.is_some_and(|above| indent / 2 <= above + 1)
            && !suite_headings::is_output(title);
        if fits {
            self.add(indent / 2, title);
        }
        fits
    }

    /// Buffers an example's description from an unindented line, where it follows the output of an
    /// example that printed no line feed.
    pub(super) fn add_glued(&mut self, text: &str) {
        let (rest_of_title, verdict) = without_status(text);
        if verdict != Verdict::Passed && !text.contains("  ") && self.lines.pop().is_some() {
            // The line ends a description with line breaks, of which only the first line is kept.
            self.lines.push_str(&text[rest_of_title.len()..]);
            return self.lines.push('\n');
        }
        let (indent, title) = split_indent(text.find("  ").map_or("", |at| &text[at..]));
        if indent > 0 && self.depth == Some(indent / 2) {
            self.lines.push(GLUED);
            self.add(indent / 2, title);
        }
    }

    fn add(&mut self, depth: usize, title: &str) {
        if self.lines.len() > MAX_BYTES {
            let older = memchr::memrchr(b'\n', &self.lines.as_bytes()[..MAX_BYTES / 2]);
            self.lines.drain(..older.map_or(self.lines.len(), |end| end + 1));
        }
        self.lines.extend(std::iter::repeat_n('\t', depth));
        self.lines.push_str(title.trim_start_matches('\t'));
        self.lines.push('\n');
        self.depth = Some(depth);
    }

    /// Returns the buffered examples, if they add up to `total` and include the `listed` failures.
    pub(super) fn examples(&self, total: Totals, line: u64, listed: &TestList) -> Option<TestList> {
        let sure = self.lines.lines().filter(|text| !text.starts_with(GLUED));
        let all = self.lines.lines().map(|text| text.trim_start_matches(GLUED));
        // Prefer the parse with the fewest groups: one that lacks an example may make up for it
        // with lines from before the tree.
        let readings =
            last_groups(sure, total, line).into_iter().chain(last_groups(all, total, line));
        let (_, examples) = readings.min_by_key(|&(groups, _)| groups)?;
        // Whether a space precedes a method's name is a guess.
        let names: HashSet<String> =
            examples.iter().map(|test| test.name.replace(' ', "")).collect();
        let mut failed = listed.iter().filter(|test| test.verdict == Some(Verdict::Failed));
        failed.all(|test| names.contains(&test.name.replace(' ', ""))).then_some(examples)
    }
}

/// Finds the last top-level example groups in `lines` whose examples add up to RSpec's `total`, and
/// returns the number of those groups and their examples.
fn last_groups<'a>(
    lines: impl Iterator<Item = &'a str>,
    total: Totals,
    line: u64,
) -> Option<(usize, TestList)> {
    let with_depth = |text: &'a str| {
        let title = text.trim_start_matches('\t');
        (text.len() - title.len(), title)
    };
    let lines: Vec<(usize, &str)> = lines.map(with_depth).collect();
    let is_example =
        |at: usize| lines[at].0 > 0 && lines.get(at + 1).is_none_or(|next| next.0 <= lines[at].0);
    let mut counted = 0;
    let first = (0..lines.len()).rev().find(|&at| {
        counted += u64::from(is_example(at));
        counted == total.tests && lines[at].0 == 0
    })?;
    let mut headings = HeadingStack::default();
    let mut examples = TestList::default();
    for (at, &(depth, text)) in lines.iter().enumerate().skip(first) {
        let (title, verdict) = without_status(text);
        // A method's name follows its class's with no space.
        let is_method = title.starts_with(['#', '.']) || title.starts_with("::");
        let follows_class =
            depth == 1 && headings.path(1).is_some_and(|class| !class.contains(' '));
        headings.enter_joined(depth, if is_method && follows_class { "" } else { " " }, title);
        if is_example(at) {
            examples.add(headings.path(depth + 1)?, Some(verdict), line);
        }
    }
    let groups = lines[first..].iter().filter(|&&(depth, _)| depth == 0).count();
    (examples.totals() == total).then_some((groups, examples))
}

/// Splits a line such as `totals (FAILED - 1)` into the title and the verdict.
pub(super) fn without_status(text: &str) -> (&str, Verdict) {
    let before = |status: &str| Some(text.strip_suffix(')')?.cut_last(status)?.0);
    match (before(" (FAILED - "), before(" (PENDING: ")) {
        (Some(title), _) => (title, Verdict::Failed),
        (_, Some(title)) => (title, Verdict::Skipped),
        _ => (text, Verdict::Passed),
    }
}

/// Returns whether an unindented line after a blank one looks like a warning or other output, and
/// not the title of a new example group. The group above it then continues.
pub(super) fn is_warning(text: &str) -> bool {
    let label = text.cut(": ").map_or("", |(label, _)| label);
    let labels = ["WARN", "Warn", "warn", "DEPRECAT", "Deprecat", "NOTE", "ERROR", "Error"];
    matches!(
        text.as_bytes(),
        [b'[' | b'$' | b'>' | b'-' | b'=' | b'*', ..] | [b'.', b'.', ..] | [.., b':']
    ) || label.contains(".rb:")
        || !label.is_empty() && labels.iter().any(|word| label.contains(word))
}
