//! RSpec. A test's case is its full description.
//!
//! The default formatter names only failed and pending examples, in its closing lists.

mod tree;

use tree::Tree;

use super::roster::{Closing, Roster};
use super::words::{self, Cut, Tally, split_indent, split_numbered};
use super::{Attention, Cue, Format, Line, Output, Parser, reruns};
use crate::{Granularity, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "rspec",
    runner: "rspec",
    cues: &[
        Cue::Indented,
        Cue::OpensParagraph,
        Cue::Counts(" example"),
        Cue::Starts("Finished in "),
        Cue::Starts("Failure/Error: "),
        Cue::Starts(ERROR),
        Cue::Starts("rspec "),
        Cue::Starts(INTERRUPTED),
        Cue::Starts(RETRY),
        Cue::Starts("Run options: include "),
        Cue::Holds("(FAILED - "),
        Cue::Holds("(PENDING: "),
        Cue::Starts("Randomized with seed "),
    ],
    parser: || Box::<RSpec>::default(),
};

const ERROR: &str = "An error occurred ";
const INTERRUPTED: &str = "RSpec is shutting down and will print the summary report";
/// rspec-retry's last line about an attempt.
const RETRY: &str = "RSpec::Retry: ";

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Tree,
    /// An error outside any example, printed in the middle of the tree.
    Error,
    /// The error of an attempt that rspec-retry prints in the middle of the tree.
    Attempt,
    Pending,
    Failures,
    Profile,
    Other,
}

#[derive(Default)]
struct RSpec {
    section: Section,
    tree: Tree,
    /// It printed something that only RSpec does.
    has_begun: bool,
    /// Those that the closing lists name.
    listed: Roster,
    /// From `--profile`.
    timed: Vec<(String, Option<f64>)>,
    closing: Closing,
    seconds: Option<f64>,
    /// `Finished in` lines that no total has followed. parallel_tests adds a sum, which has none.
    finished: u64,
    has_reported: bool,
    /// It runs only the examples that failed before, as `--only-failures` asks.
    is_rerun: bool,
    /// The log's totals at the last line, which change when another runner ends.
    others_counted: Totals,
}

impl Parser for RSpec {
    fn line(
        &mut self,
        Line { number, text, after_blank }: Line<'_>,
        out: &mut Output,
    ) -> Attention {
        let (indent, words) = split_indent(text);
        let another_ended = std::mem::replace(&mut self.others_counted, out.totals) != out.totals;
        let is_start =
            another_ended && !self.has_begun || text.starts_with("Randomized with seed ");
        if is_start && self.closing.is_none() {
            self.tree.clear();
        }
        let mut is_example = false;
        if words.starts_with("Failure/Error: ") {
            self.has_begun |= self.closing.is_none();
        } else if let Some((total, errors)) = total(words) {
            self.close(total, errors, number, out);
        } else if let Some((_, name)) = words.strip_prefix("rspec ").and_then(|t| t.cut(" # ")) {
            // These are the failures' true names, and come last.
            if self.closing.is_some() {
                self.listed.add(name, Some(Verdict::Failed), number);
            }
        } else if is_failure_filter(words) {
            self.begin_next_run(out);
            self.is_rerun = true;
        } else if text.starts_with(INTERRUPTED) {
            out.interrupted("RSpec", number);
        } else if text.starts_with(RETRY) {
            if self.section == Section::Attempt {
                self.section = Section::Tree;
            }
        } else if let Some(took) = words.strip_prefix("Finished in ") {
            self.seconds = words::seconds(took.cut(" (").map_or(took, |(took, _)| took));
            self.finished += 1;
            self.has_begun |= text.contains(" (files took ");
        } else if indent > 0 && after_blank && self.closing.is_some() {
            // An indented paragraph after the total is another runner's, whose runs come after this one.
            self.begin_next_run(out);
        } else if indent > 0 && self.section == Section::Tree {
            is_example = self.closing.is_none() && self.tree.add_indented(indent, words);
            self.has_begun |= is_example && tree::without_status(words).1 != Verdict::Passed;
        } else if indent > 0 {
            self.read_listed(indent, words, number);
        } else if !after_blank && !text.starts_with(ERROR) {
            if self.section == Section::Tree {
                self.tree.add_glued(text);
                self.has_begun |=
                    self.closing.is_none() && tree::without_status(text).1 != Verdict::Passed;
            }
        } else if text != "Failed examples:" && !text.starts_with("Randomized with seed ") {
            self.read_heading(text, out);
        }
        let in_tree = self.has_begun && self.section == Section::Tree && self.closing.is_none();
        Attention::every_line_if(in_tree || is_example)
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.report(out);
    }
}

impl RSpec {
    /// Adds the run before this line, if it has closed.
    fn begin_next_run(&mut self, out: &mut Output) {
        if self.closing.is_some() {
            self.report(out);
            self.others_counted = out.totals;
        }
    }

    fn read_heading(&mut self, text: &str, out: &mut Output) {
        self.begin_next_run(out);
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
            _ if text.starts_with(ERROR) => Section::Error,
            _ if self.section == Section::Tree && text.contains(" Try error in ") => {
                Section::Attempt
            }
            _ if self.section == Section::Attempt || tree::is_warning(text) => return,
            _ if matches!(self.section, Section::Pending | Section::Failures) && self.has_begun => {
                return;
            }
            _ => {
                self.tree.add_heading(text);
                Section::Tree
            }
        };
    }

    fn read_listed(&mut self, indent: usize, text: &str, line: u64) {
        match self.section {
            Section::Pending if indent == 2 => {
                // RSpec 2 does not number them.
                let name = split_numbered(text).map_or(text, |(_, name)| name);
                self.listed.add(name, Some(Verdict::Skipped), line);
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

    fn close(&mut self, total: Totals, errors: u64, line: u64, out: &mut Output) {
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

    fn report(&mut self, out: &mut Output) {
        let next = Self { finished: self.finished, has_reported: true, ..Self::default() };
        let Self { tree, listed, timed, closing, seconds, has_begun, is_rerun, .. } =
            std::mem::replace(self, next);
        let Some((total, line)) = closing else {
            if has_begun {
                out.cut_off("RSpec");
                out.note_format(FORMAT.name);
            }
            return;
        };
        let mut tests = tree.examples(total, line, &listed).unwrap_or(listed);
        // A profiled example passed if all that did not are named.
        let are_named = tests.names_all_but_passes(total);
        let has_room = tests.count(Verdict::Passed) == 0;
        tests.names_some_passes = has_room;
        tests.seconds = seconds;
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
        let start = out.checkpoint();
        tests.report(FORMAT.name, closing, out, |name, verdict| {
            TestResult::of_case(name, name, verdict, Granularity::Case)
        });
        reruns::track(reruns::Run { format: FORMAT.name, folder: "", start, is_rerun }, out);
    }
}

/// Reads `Run options: include {:last_run_status=>"failed"}`. Where there is an `exclude` too, each
/// has a line of its own.
fn is_failure_filter(text: &str) -> bool {
    let filter = text.strip_prefix("Run options: ").unwrap_or(text);
    filter.starts_with("include {")
        && filter.contains("last_run_status")
        && filter.contains("\"failed\"")
}

/// Reads `14 examples, 6 failures, 2 pending, 1 error occurred outside of examples`.
fn total(text: &str) -> Option<(Totals, u64)> {
    let counts = Tally::counts_first(text);
    let examples = ["examples", "example"];
    let failures = ["failures", "failure"];
    let total = Totals {
        tests: counts.sum(&examples),
        failed: counts.sum(&failures),
        skipped: counts.sum(&["pending", "pendings"]),
    };
    let errors = ["error occurred outside of examples", "errors occurred outside of examples"];
    (counts.has(&examples) && counts.has(&failures)).then(|| (total, counts.sum(&errors)))
}
