//! RSpec. A test's case is its full description.
//!
//! The default formatter names only failed and pending examples. `--format documentation` prints
//! a tree in which nothing marks a pass, or even the start. So the latest lines that could be that
//! tree are kept, and read only if their end adds up to the total.

use super::outline::{self, Outline};
use super::roster::{Closing, Roster};
use super::words::{self, Cut, Tally, split_count, split_indent};
use super::{Attention, Cue, Format, Line, Parser};
use crate::{Extraction, Granularity, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "rspec",
    runner: "rspec",
    cues: &[
        Cue::Indented,
        Cue::OpensParagraph,
        Cue::Counts(" example"),
        Cue::Starts("Finished in "),
        Cue::Starts("Failure/Error: "),
        Cue::Starts("rspec "),
        Cue::Starts("Randomized with seed "),
    ],
    parser: || Box::<RSpec>::default(),
};

/// Some 100,000 examples. Past it, the older half is dropped.
const MAX_TREE_BYTES: usize = 8 << 20;

/// Marks a line of the tree that may be mere output.
const GLUED: char = '\0';

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Tree,
    /// An error outside any example, printed in the middle of the tree.
    Error,
    Pending,
    Failures,
    Profile,
    Other,
}

#[derive(Default)]
struct RSpec {
    section: Section,
    /// Lines that could be groups and examples.
    tree: String,
    /// The depth of the last of them.
    depth: Option<usize>,
    /// It printed something that only RSpec does.
    has_begun: bool,
    /// Those that the closing lists name.
    listed: Roster,
    /// From `--profile`.
    timed: Vec<(String, Option<f64>)>,
    closing: Closing,
    /// `Finished in` lines that no total has followed. parallel_tests adds a sum, which has none.
    finished: u64,
    has_reported: bool,
    others_counted: Totals,
}

impl Parser for RSpec {
    fn line(
        &mut self,
        Line { number, text, after_blank }: Line<'_>,
        out: &mut Extraction,
    ) -> Attention {
        let (indent, words) = split_indent(text);
        if std::mem::replace(&mut self.others_counted, out.totals) != out.totals && !self.has_begun
        {
            // Another runner has ended, so what was kept was its output.
            self.forget_tree();
        }
        let kept = self.tree.len();
        if words.starts_with("Failure/Error: ") {
            self.has_begun |= self.closing.is_none();
        } else if let Some((total, errors)) = total(words) {
            self.close(total, errors, number, out);
        } else if let Some((_, name)) = words.strip_prefix("rspec ").and_then(|t| t.cut(" # ")) {
            // These are the failures' true names, and come last.
            if self.closing.is_some() {
                self.listed.add(name, Some(Verdict::Failed), number);
            }
        } else if words.starts_with("Finished in ") {
            self.finished += 1;
            self.has_begun |= text.contains(" (files took ");
        } else if text.starts_with("Randomized with seed ") {
            self.forget_tree();
        } else if indent > 0 {
            self.read_indented(indent, words, number);
        } else if !after_blank {
            self.read_glued(text);
        } else if text != "Failed examples:" {
            self.read_heading(text, out);
        }
        let in_tree = self.has_begun && self.section == Section::Tree && self.closing.is_none();
        Attention::every_line_if(in_tree || indent > 0 && self.tree.len() > kept)
    }

    fn finish(mut self: Box<Self>, out: &mut Extraction) {
        self.report(out);
    }
}

impl RSpec {
    fn read_heading(&mut self, text: &str, out: &mut Extraction) {
        if self.closing.is_some() {
            self.report(out);
            self.others_counted = out.totals;
        }
        self.section = match text {
            "Failures:" => Section::Failures,
            _ if text == "Pending:" || text.starts_with("Pending: (Failures listed") => {
                self.has_begun |= text != "Pending:";
                Section::Pending
            }
            _ if text.starts_with("Top ") && text.contains(" slowest examples (") => {
                Section::Profile
            }
            _ if text.starts_with("Top ") && text.contains(" slowest example groups") => {
                Section::Other
            }
            _ if text.starts_with("An error occurred ") => Section::Error,
            // Warnings and the like, after which the group above goes on.
            _ if text.starts_with(['[', '$', '>', '.', '-', '=', '/', '*'])
                || text.ends_with(':')
                || text.contains(": ") =>
            {
                return;
            }
            _ if matches!(self.section, Section::Pending | Section::Failures) && self.has_begun => {
                return;
            }
            _ => {
                self.keep(0, text);
                Section::Tree
            }
        };
    }

    fn read_indented(&mut self, indent: usize, text: &str, line: u64) {
        match self.section {
            Section::Tree if self.closing.is_none() => {
                let fits = indent.is_multiple_of(2)
                    && self.depth.is_some_and(|above| indent / 2 <= above + 1);
                if fits && !outline::is_output(text) {
                    self.has_begun |=
                        text.ends_with(')') && without_status(text).1 != Verdict::Passed;
                    self.keep(indent / 2, text);
                }
            }
            Section::Pending if indent == 2 => {
                // RSpec 2 does not number them.
                let name = split_count(text).and_then(|(_, rest)| rest.strip_prefix(") "));
                self.listed.add(name.unwrap_or(text), Some(Verdict::Skipped), line);
            }
            Section::Profile if indent == 2 => self.timed.push((text.to_owned(), None)),
            Section::Profile => {
                if let Some(((_, seconds), (took, _))) =
                    self.timed.last_mut().zip(text.rsplit_once(' '))
                {
                    *seconds = words::seconds(took);
                }
            }
            _ => {}
        }
    }

    /// An example that prints no line feed has its description glued to its output.
    fn read_glued(&mut self, text: &str) {
        let Some((_, indented)) = text.find("  ").map(|at| text.split_at(at)) else { return };
        let (indent, title) = split_indent(indented);
        if self.section == Section::Tree && self.depth == Some(indent / 2) {
            self.tree.push(GLUED);
            self.keep(indent / 2, title);
        }
    }

    fn forget_tree(&mut self) {
        if self.closing.is_none() {
            self.tree.clear();
            self.depth = None;
        }
    }

    fn keep(&mut self, depth: usize, text: &str) {
        if self.tree.len() > MAX_TREE_BYTES {
            let middle = self.tree.ceil_char_boundary(MAX_TREE_BYTES / 2);
            let cut = self.tree[middle..].find('\n').map_or(self.tree.len(), |at| middle + at + 1);
            self.tree.drain(..cut);
        }
        self.tree.extend(std::iter::repeat_n('\t', depth));
        self.tree.push_str(text.trim_start_matches('\t'));
        self.tree.push('\n');
        self.depth = Some(depth);
    }

    fn close(&mut self, total: Totals, errors: u64, line: u64, out: &mut Extraction) {
        if self.closing.is_some() {
            self.report(out);
        }
        if self.finished == 0 && self.has_reported {
            return;
        }
        if errors > 0 {
            out.suite_failure(line, format!("errors outside any example: {errors}"));
        }
        (self.closing, self.finished) = (Some((total, line)), self.finished.saturating_sub(1));
    }

    fn report(&mut self, out: &mut Extraction) {
        let next = Self { finished: self.finished, has_reported: true, ..Self::default() };
        let Self { tree, listed, timed, closing, has_begun, .. } = std::mem::replace(self, next);
        let Some((total, line)) = closing else {
            if has_begun {
                out.cut_off("RSpec");
                out.note_format(FORMAT.name);
            }
            return;
        };
        let sure = tree.lines().filter(|text| !text.starts_with(GLUED));
        let all = tree.lines().map(|text| text.trim_start_matches(GLUED));
        // A reading that lacks an example may make up for it with what came before the tree.
        let readings = examples(sure, total, line).into_iter().chain(examples(all, total, line));
        let mut tests =
            readings.min_by_key(|&(groups, _)| groups).map_or(listed, |(_, tests)| tests);
        // A profiled example passed if all that did not are named.
        let are_named = tests.count(Verdict::Failed) >= total.failed
            && tests.count(Verdict::Skipped) >= total.skipped;
        let has_room = tests.count(Verdict::Passed) == 0;
        for (name, seconds) in timed {
            // Only if a group is named by a class does a method's name follow with no space.
            let joined = name.replacen(' ', "", 1);
            let name = if tests.find(&joined).is_some() { joined } else { name };
            match tests.find(&name) {
                Some(test) => test.seconds = seconds,
                None if are_named && has_room => {
                    tests.add(&name, Some(Verdict::Passed), line).seconds = seconds
                }
                None => {}
            }
        }
        tests.report(FORMAT.name, closing, out, |name, verdict| {
            TestResult::of_case(name, name, verdict, Granularity::Case)
        });
    }
}

/// How many of the last outermost groups add up to `total`, if any do, and their examples.
fn examples<'a>(
    tree: impl Iterator<Item = &'a str>,
    total: Totals,
    line: u64,
) -> Option<(usize, Roster)> {
    let lines = tree.map(|text| {
        let title = text.trim_start_matches('\t');
        (text.len() - title.len(), title)
    });
    let lines: Vec<(usize, &str)> = lines.collect();
    let is_example =
        |at: usize| lines[at].0 > 0 && lines.get(at + 1).is_none_or(|next| next.0 <= lines[at].0);
    let mut left = total.tests;
    let first = (0..lines.len()).rev().find(|&at| {
        left = left.wrapping_sub(is_example(at).into());
        left == 0 && lines[at].0 == 0
    })?;
    let (mut outline, mut examples) = (Outline::default(), Roster::default());
    for (at, &(depth, text)) in lines.iter().enumerate().skip(first) {
        let (title, verdict) = without_status(text);
        // A method's name follows its class's with no space.
        let is_method = title.starts_with(['#', '.']) || title.starts_with("::");
        let follows_class = depth == 1 && outline.path(1).is_some_and(|class| !class.contains(' '));
        outline.enter_joined(depth, if is_method && follows_class { "" } else { " " }, title);
        if is_example(at) {
            examples.add(outline.path(depth + 1)?, Some(verdict), line);
        }
    }
    let counts = (examples.count(Verdict::Failed), examples.count(Verdict::Skipped));
    (counts == (total.failed, total.skipped))
        .then(|| (lines[first..].iter().filter(|line| line.0 == 0).count(), examples))
}

/// Splits `totals (FAILED - 1)`.
fn without_status(text: &str) -> (&str, Verdict) {
    let before = |status: &str| text.cut_last(status).filter(|_| text.ends_with(')'));
    match (before(" (FAILED - "), before(" (PENDING: ")) {
        (Some((title, _)), _) => (title, Verdict::Failed),
        (_, Some((title, _))) => (title, Verdict::Skipped),
        _ => (text, Verdict::Passed),
    }
}

/// Reads `14 examples, 6 failures, 2 pending, 1 error occurred outside of examples`.
fn total(text: &str) -> Option<(Totals, u64)> {
    let counts = Tally::counts_first(text);
    let (examples, failures) = (["examples", "example"], ["failures", "failure"]);
    let total = Totals {
        tests: counts.sum(&examples),
        failed: counts.sum(&failures),
        skipped: counts.sum(&["pending", "pendings"]),
    };
    let errors = ["error occurred outside of examples", "errors occurred outside of examples"];
    (counts.has(&examples) && counts.has(&failures)).then(|| (total, counts.sum(&errors)))
}
