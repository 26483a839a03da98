//! The tree of one file's tests that `--verbose` prints.
//!
//! A title can hold line breaks, which Jest prints as they are. It writes the whole tree at once, so
//! a line between two tests that is no heading continues the title above it.

use std::mem;

use crate::Verdict;
use crate::log::outline::{Outline, heading};
use crate::log::words::{self, split_count, split_duration, split_indent};

/// So many lines with no test among them are not part of the tree.
const MAX_UNMARKED_LINES: usize = 64;

#[derive(Default)]
pub(super) struct Tree {
    pub(super) tests: Vec<Test>,
    outline: Outline,
    /// The lines since the last test, with their indentation.
    unmarked: Vec<(usize, String)>,
    has_ended: bool,
}

pub(super) struct Test {
    /// All its titles, joined by spaces.
    pub(super) name: String,
    pub(super) verdict: Verdict,
    pub(super) seconds: Option<f64>,
}

impl Tree {
    /// Whether it has begun and may go on.
    pub(super) fn is_open(&self) -> bool {
        !self.has_ended
            && (!self.tests.is_empty() || self.unmarked.iter().any(|&(indent, _)| indent >= 2))
    }

    pub(super) fn line(&mut self, text: &str, after_blank: bool) {
        let (indent, words) = split_indent(text);
        let title_may_go_on = self.untimed_test().is_some() || !self.unmarked.is_empty();
        if words.starts_with('●') && !self.has_ended {
            // The failures are written with the tree. After a passing file, any output can follow.
            self.continue_title();
        }
        self.has_ended |= after_blank && !title_may_go_on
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
        } else if indent >= 2 || title_may_go_on {
            self.unmarked.push((indent, heading(words).to_owned()));
        }
    }

    /// Takes the unmarked lines as the rest of the last test's title, unless a duration has ended that.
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
        if verdict == Verdict::Skipped
            && matches!(split_count(title), Some((_, " test" | " tests")))
        {
            return;
        }
        let (title, seconds) = timed(title);
        let name = match self.outline.above(depth) {
            "" => title.to_owned(),
            path => format!("{path} {title}"),
        };
        self.tests.push(Test { name, verdict, seconds });
    }

    /// Finds the headings above a test at `depth` among the unmarked lines, innermost first.
    fn read_headings(&mut self, depth: usize) {
        // A title of indented code is likelier than a heading with line breaks where none is needed.
        let ends_in_heading = self.unmarked.last().is_some_and(|&(indent, _)| indent == 2 * depth);
        if !ends_in_heading && self.outline.depth() == depth && self.untimed_test().is_some() {
            return self.continue_title();
        }
        let mut headings = Vec::new();
        for level in (0..depth).rev() {
            let Some(start) =
                self.unmarked.iter().rposition(|&(indent, _)| indent == 2 * (level + 1))
            else {
                break;
            };
            let mut title = String::new();
            append(&mut title, &self.unmarked.split_off(start));
            headings.push((level, title));
        }
        self.continue_title();
        for (level, title) in headings.iter().rev() {
            self.outline.enter(*level, title);
        }
    }
}

fn append(title: &mut String, lines: &[(usize, String)]) {
    for (_, line) in lines.iter().filter(|(_, line)| !line.is_empty()) {
        title.push_str(if title.is_empty() { "" } else { " " });
        title.push_str(line);
    }
}

/// Splits `✓ adds` or `○ skipped adds`.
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

/// Splits `adds (4 ms)`. After a title that ends in a line break, the duration stands alone.
fn timed(text: &str) -> (&str, Option<f64>) {
    let alone = text.strip_prefix('(').and_then(|rest| words::seconds(rest.strip_suffix(')')?));
    match alone {
        Some(_) => ("", alone),
        None if text.ends_with("s)") => split_duration(text),
        None => (text, None),
    }
}
