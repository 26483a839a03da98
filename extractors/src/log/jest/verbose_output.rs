//! Parses the tree of one file's tests that Jest prints with `--verbose`.
//!
//! A title can hold line breaks, which Jest prints as they are. It writes the whole tree at once,
//! so a line between two tests that is no heading continues the title above it.

use std::mem;

use crate::Verdict;
use crate::log::suite_headings::{HeadingStack, truncate_name};
use crate::log::text_parsing::{parse_seconds, split_count, split_duration, split_indent};

/// The number of lines without a test after which the tree is assumed to have ended.
const MAX_UNMARKED_LINES: usize = 64;

/// The tests of one file, read from Jest's indented tree.
#[derive(Default)]
pub(super) struct Tree {
    pub(super) tests: Vec<Test>,
    headings: HeadingStack,
    /// The lines since the last test that have no verdict mark such as `✓`, with their indentation.
    /// Each is a `describe` heading, or continues a title that has line breaks.
    unmarked: Vec<(usize, String)>,
    has_ended: bool,
}

/// A test in Jest's tree.
pub(super) struct Test {
    /// The titles of the test and its `describe` blocks, joined by spaces.
    pub(super) name: String,
    pub(super) verdict: Verdict,
    pub(super) seconds: Option<f64>,
}

impl Tree {
    /// Returns whether the tree has begun and may continue.
    pub(super) fn is_open(&self) -> bool {
        !self.has_ended
            && (!self.tests.is_empty() || self.unmarked.iter().any(|&(indent, _)| indent >= 2))
    }

    /// Reads a line that follows the file's heading.
    pub(super) fn line(&mut self, text: &str, after_blank: bool) {
        let (indent, words) = split_indent(text);
        let title_may_continue = self.untimed_test().is_some() || !self.unmarked.is_empty();
        if words.starts_with('●') && !self.has_ended {
            // The failures are written with the tree. After a passing file, any output can follow.
            self.continue_title();
        }
        self.has_ended |= after_blank && !title_may_continue
            || words.starts_with('●')
            || words.starts_with("console.")
            || self.unmarked.len() == MAX_UNMARKED_LINES;
        if self.has_ended {
            return;
        }
        if let Some((verdict, title)) = marked(words).filter(|_| indent >= 2) {
            self.add_test(indent / 2 - 1, verdict, title);
        } else if let (end, seconds @ Some(_)) = timed(words)
            && self.untimed_test().is_some()
        {
            // Only a test's last line has a duration.
            self.unmarked.push((0, end.to_owned()));
            self.continue_title();
            self.tests.last_mut().into_iter().for_each(|test| test.seconds = seconds);
        } else if indent >= 2 || title_may_continue {
            self.unmarked.push((indent, truncate_name(words).to_owned()));
        }
    }

    /// Appends the buffered lines that have no verdict mark such as `✓` to the last test's title,
    /// which may contain line breaks. Drops them if a duration has already ended that title.
    fn continue_title(&mut self) {
        let lines = mem::take(&mut self.unmarked);
        if let Some(test) = self.untimed_test() {
            append(&mut test.name, &lines);
        }
    }

    fn untimed_test(&mut self) -> Option<&mut Test> {
        self.tests.last_mut().filter(|test| test.seconds.is_none())
    }

    fn add_test(&mut self, depth: usize, verdict: Verdict, title: &str) {
        self.read_headings(depth);
        // Before 24, skipped tests are only counted.
        let is_count = || matches!(split_count(title), Some((_, " test" | " tests")));
        if verdict == Verdict::Skipped && is_count() {
            return;
        }
        let (title, seconds) = timed(title);
        let name = match self.headings.above(depth) {
            "" => title.to_owned(),
            path => format!("{path} {title}"),
        };
        self.tests.push(Test { name, verdict, seconds });
    }

    /// Finds the `describe` headings that enclose a test at nesting level `depth`, innermost first,
    /// among the lines buffered since the previous test, and records them.
    fn read_headings(&mut self, depth: usize) {
        // Where no heading is needed, the lines are more likely a title of indented code than a
        // heading with line breaks.
        let ends_in_heading = self.unmarked.last().is_some_and(|&(indent, _)| indent == 2 * depth);
        if !ends_in_heading && self.headings.depth() == depth && self.untimed_test().is_some() {
            return self.continue_title();
        }
        let mut headings = Vec::new();
        for level in (0..depth).rev() {
            let is_heading = |(indent, _): &(usize, String)| *indent == 2 * (level + 1);
            let Some(start) = self.unmarked.iter().rposition(is_heading) else { break };
            let mut title = String::new();
            append(&mut title, &self.unmarked.split_off(start));
            headings.push((level, title));
        }
        self.continue_title();
        for (level, title) in headings.iter().rev() {
            self.headings.enter(*level, title);
        }
    }
}

fn append(title: &mut String, lines: &[(usize, String)]) {
    for (_, line) in lines.iter().filter(|(_, line)| !line.is_empty()) {
        title.push_str(if title.is_empty() { "" } else { " " });
        title.push_str(line);
    }
}

/// Splits a line such as `✓ adds` or `○ skipped adds` into the verdict and the title.
fn marked(text: &str) -> Option<(Verdict, &str)> {
    match text.split_once(' ').unwrap_or((text, "")) {
        ("✓" | "√", title) => Some((Verdict::Passed, title)),
        ("✕" | "×", title) => Some((Verdict::Failed, title)),
        ("○" | "✎", rest) => {
            Some((Verdict::Skipped, rest.split_once(' ').map_or(rest, |(_, title)| title)))
        }
        _ => None,
    }
}

/// Splits `adds (4 ms)` into the title and the duration. After a title that ends in a line break,
/// the duration stands alone.
fn timed(text: &str) -> (&str, Option<f64>) {
    let alone = text.strip_prefix('(').and_then(|rest| parse_seconds(rest.strip_suffix(')')?));
    match alone {
        Some(_) => ("", alone),
        None if text.ends_with("s)") => split_duration(text),
        None => (text, None),
    }
}
