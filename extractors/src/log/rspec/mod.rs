//! Parses RSpec's output. A test's case is its full description.
//!
//! The default formatter names only failed and pending examples, in its closing lists.
//! `documentation_format` reads the passing ones from the documentation formatter.

mod documentation_format;
mod failures;

use documentation_format::Tree;
use failures::Failures;

use super::text_parsing::{
    Counts, FastSplit, parse_seconds, split_count, split_indent, split_numbered,
};
use super::{
    ClosingTotal, Format, Interest, Line, Output, Parser, TestList, Trigger, failed_test_reruns,
};
use crate::{Granularity, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "rspec",
    runner: "rspec",
    triggers: &[
        // The start of a run
        Trigger::Prefix(&["Run options: include ", "Randomized with seed "]),
        // The tree, and what breaks into it
        Trigger::Indented,
        Trigger::ParagraphStart,
        Trigger::Contains(&["(FAILED - ", "(PENDING: "]),
        Trigger::Prefix(&[ERROR, INTERRUPTED, RETRY]),
        // The closing lists and the total
        Trigger::Prefix(&["Failure/Error: ", "Finished in ", "rspec "]),
        Trigger::AfterNumber(&[" example"]),
    ],
    parser: || Box::<RSpec>::default(),
};

const ERROR: &str = "An error occurred ";
const INTERRUPTED: &str = "RSpec is shutting down and will print the summary report";
/// The prefix of rspec-retry's last line about an attempt.
const RETRY: &str = "RSpec::Retry: ";

/// The section of RSpec's output that is being printed.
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
    /// Whether something has been printed that only RSpec prints.
    has_begun: bool,
    /// The examples that the closing lists name.
    listed: TestList,
    failures: Failures,
    /// The examples that `--profile` lists, with their durations.
    timed: Vec<(String, Option<f64>)>,
    closing: ClosingTotal,
    seconds: Option<f64>,
    /// The number of `Finished in` lines that no total has followed yet. parallel_tests adds a sum
    /// of the totals, which has no such line.
    finished: u64,
    has_emitted: bool,
    /// Whether the run has only the examples that failed before, as `--only-failures` asks.
    is_rerun: bool,
    /// The test totals of the whole log when this parser last read a line. A change shows that
    /// another runner's run has ended since.
    others_counted: Totals,
}

impl Parser for RSpec {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let Line { number, text, after_blank } = line;
        let (indent, words) = split_indent(text);
        let another_ended = std::mem::replace(&mut self.others_counted, out.totals) != out.totals;
        let is_start =
            another_ended && !self.has_begun || text.starts_with("Randomized with seed ");
        if is_start && self.closing.is_none() {
            self.tree.clear();
        }
        let in_failure = self.section == Section::Failures
            && self.closing.is_none()
            && self.failures.line(text, after_blank);
        let mut is_example = false;
        let filter = inclusion_filter(words);
        // Many projects always include `focus`, which does nothing unless an example has it, and
        // always exclude some tags.
        out.job.ran_subset |= filter.is_some_and(|filter| !filter.contains("focus"));
        if words.starts_with("Failure/Error: ") {
            self.has_begun |= self.closing.is_none();
        } else if let Some((total, errors)) = total(words) {
            self.close(total, errors, number, out);
        } else if let Some((location, name)) =
            words.strip_prefix("rspec ").and_then(|t| t.cut(" # "))
        {
            // These are the failures' true names, and come last.
            if self.closing.is_some() {
                let failure = self.failures.take(location, name);
                self.listed.add(name, Some(Verdict::Failed), number).failure = Some(failure);
            }
        } else if filter.is_some_and(is_failure_filter) {
            self.begin_next_run(out);
            self.is_rerun = true;
        } else if text.starts_with(INTERRUPTED) {
            out.interrupted("RSpec", number);
        } else if text.starts_with(RETRY) {
            if self.section == Section::Attempt {
                self.section = Section::Tree;
            }
        } else if let Some(duration) = words.strip_prefix("Finished in ") {
            self.seconds =
                parse_seconds(duration.cut(" (").map_or(duration, |(duration, _)| duration));
            self.finished += 1;
            self.has_begun |= text.contains(" (files took ");
        } else if indent > 0 && after_blank && self.closing.is_some() {
            // An indented paragraph after the total is another runner's, whose runs come after this
            // one.
            self.begin_next_run(out);
        } else if indent > 0 && self.section == Section::Tree {
            is_example = self.closing.is_none() && self.tree.add_indented(indent, words);
            self.has_begun |=
                is_example && documentation_format::without_status(words).1 != Verdict::Passed;
        } else if indent > 0 {
            self.read_listed(indent, words, number);
        } else if !after_blank && !text.starts_with(ERROR) {
            if self.section == Section::Tree {
                self.tree.add_glued(text);
                self.has_begun |= self.closing.is_none()
                    && documentation_format::without_status(text).1 != Verdict::Passed;
            }
        } else if text != "Failed examples:" && !text.starts_with("Randomized with seed ") {
            self.read_heading(text, out);
        }
        let in_tree = self.has_begun && self.section == Section::Tree && self.closing.is_none();
        Interest::all_lines_if(in_tree || is_example || in_failure)
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.emit(out);
    }
}

impl RSpec {
    /// Emits the current run, if it has printed its total.
    fn begin_next_run(&mut self, out: &mut Output) {
        if self.closing.is_some() {
            self.emit(out);
            self.others_counted = out.totals;
        }
    }

    fn read_heading(&mut self, text: &str, out: &mut Output) {
        self.begin_next_run(out);
        let is_profile = text.starts_with("Top ");
        let in_list = matches!(self.section, Section::Pending | Section::Failures);
        self.section = match text {
            "Failures:" => Section::Failures,
            _ if text == "Pending:" || text.starts_with("Pending: (Failures listed") => {
                self.has_begun |= text != "Pending:";
                Section::Pending
            }
            _ if is_profile && text.contains(" slowest examples (") => Section::Profile,
            _ if is_profile && text.contains(" slowest example groups") => Section::Other,
            _ if text.starts_with(ERROR) => Section::Error,
            _ if self.section == Section::Tree && text.contains(" Try error in ") => {
                Section::Attempt
            }
            _ if self.section == Section::Attempt || documentation_format::is_warning(text) => {
                return;
            }
            _ if in_list && self.has_begun => return,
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
                if let Some(((_, seconds), (duration, _))) =
                    self.timed.last_mut().zip(text.rsplit_once(' '))
                {
                    *seconds = parse_seconds(duration);
                }
            }
            _ => {}
        }
    }

    fn close(&mut self, total: Totals, errors: u64, line: u64, out: &mut Output) {
        if self.closing.is_some() {
            self.emit(out);
        }
        if self.finished == 0 && self.has_emitted {
            return;
        }
        if errors > 0 {
            out.suite_failure(line, &format!("errors outside any example: {errors}"));
        }
        (self.closing, self.finished) = (Some((total, line)), self.finished.saturating_sub(1));
    }

    fn emit(&mut self, out: &mut Output) {
        let next = Self { finished: self.finished, has_emitted: true, ..Self::default() };
        let Self { tree, listed, timed, closing, seconds, has_begun, is_rerun, .. } =
            std::mem::replace(self, next);
        let Some((total, line)) = closing else {
            if has_begun {
                out.cut_off("RSpec");
                out.note_format(FORMAT.name);
            }
            return;
        };
        let mut tests = match tree.examples(total, line, &listed) {
            Some(mut examples) => {
                failures::move_to_tree(listed, &mut examples);
                examples
            }
            None => listed,
        };
        // A profiled example passed if all failed and pending ones are named.
        let are_named = tests.names_all_but_passes(total);
        let has_room = tests.count(Verdict::Passed) == 0;
        tests.names_some_passes = has_room;
        tests.seconds = seconds;
        for (name, seconds) in timed {
            // A method's name follows its group's with no space only if the group is named by a
            // class.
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
        tests.emit(FORMAT.name, closing, out, |name, verdict| {
            TestResult::of_case(name, name, verdict, Granularity::Case)
        });
        failed_test_reruns::track(FORMAT.name, "", start, is_rerun, out);
    }
}

/// Returns the filter of a line such as `Run options: include {:focus=>true}`. If there is an
/// `exclude` too, each has a line of its own.
fn inclusion_filter(text: &str) -> Option<&str> {
    text.strip_prefix("Run options: ").unwrap_or(text).strip_prefix("include {")
}

/// Returns whether a filter runs only earlier failures: `:last_run_status=>"failed"`.
fn is_failure_filter(filter: &str) -> bool {
    filter.contains("last_run_status") && filter.contains("\"failed\"")
}

/// Parses RSpec's total and its count of errors:
/// `14 examples, 6 failures, 2 pending, 1 error occurred outside of examples`.
fn total(text: &str) -> Option<(Totals, u64)> {
    // Nearly every line of a log comes here, and few start with a count.
    split_count(text)?;
    let counts = Counts::before_labels(text);
    let examples = ["examples", "example"];
    let failures = ["failures", "failure"];
    let total = counts.totals(&examples, &failures, &["pending", "pendings"]);
    let errors = ["error occurred outside of examples", "errors occurred outside of examples"];
    (counts.has(&examples) && counts.has(&failures)).then(|| (total, counts.sum(&errors)))
}
