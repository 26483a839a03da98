//! Parses sbt's test task, and ScalaTest's own runner.
//!
//! sbt's total covers every framework of a project, and so replaces ScalaTest's just before it.
//! Projects are tested in parallel, so totals are added up until they cover the tests named so far.

mod junit_interface;
mod scalatest;
mod scalatest_runner;

use foldhash::HashSet;

use scalatest_runner::{RUN_STARTING, ScalaTest};

use super::text_parsing::{FastSplit, is_dotted_name, joined_case, split_count};
use super::{ClosingTotal, Format, Interest, Line, Output, Parser, TestList, Trigger};
use crate::{Granularity, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "sbt",
    runner: "sbt",
    triggers: &[
        Trigger::Prefix(&["[info] ", "[error] ", "[warn] Test ", "[debug] Test "]),
        Trigger::Prefix(&[RUN_STARTING, "Tests: succeeded "]),
    ],
    parser: || Box::<Scala>::default(),
};

/// The most lines between ScalaTest's total and sbt's for the same project.
const MAX_GAP: u64 = 12;

/// Passes each line to the parser of ScalaTest's own runner, or to sbt's.
#[derive(Default)]
struct Scala {
    scalatest: ScalaTest,
    sbt: Sbt,
}

impl Parser for Scala {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        self.scalatest.line(line, out);
        if !self.scalatest.is_open {
            self.sbt.line(line, out);
        }
        Interest::all_lines_if(self.scalatest.is_open)
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.scalatest.emit(None, out);
        self.sbt.finish(out);
    }
}

#[derive(Default)]
struct Sbt {
    tree: scalatest::Tree,
    tests: TestList,
    /// The sum of the totals so far, and the line of the last.
    closing: ClosingTotal,
    /// ScalaTest's total, which is in that sum until sbt's replaces it.
    provisional: ClosingTotal,
    /// The number of tests that were named before the last total.
    counted: usize,
    /// Whether sbt is listing the classes that failed.
    in_list: bool,
    failed_classes: Vec<String>,
    /// Whether junit-interface or ScalaCheck has named a test since the last total.
    is_sure: bool,
    /// Whether junit-interface's last event is the start of a test.
    is_running: bool,
}

impl Sbt {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Output) {
        let Some((level, text)) = text.cut("] ") else { return };
        let is_error = level.ends_with("error");
        if let Some(total) = total(text) {
            let is_near =
                |(own, at): &mut (Totals, u64)| number <= *at + MAX_GAP && own.tests <= total.tests;
            match (self.provisional.take_if(is_near), &mut self.closing) {
                (Some((own, _)), Some((sum, _))) => {
                    sum.tests -= own.tests;
                    sum.failed -= own.failed;
                    sum.skipped -= own.skipped;
                }
                _ => self.emit_if_counted(out),
            }
            self.add_total(total, number);
        } else if let Some(total) = scalatest::total(text) {
            self.emit_if_counted(out);
            self.add_total(total, number);
            self.provisional = Some((total, number));
        } else if is_error && matches!(text, "Failed tests:" | "Error during tests:") {
            self.in_list = self.closing.is_some();
        } else if self.in_list
            && is_error
            && text.starts_with(['\t', ' '])
            && is_dotted_name(text.trim())
        {
            self.failed_classes.push(text.trim().to_owned());
        } else {
            self.in_list = false;
            self.read_test(text, number, is_error, out);
        }
    }

    fn finish(mut self, out: &mut Output) {
        let later = &self.tests[self.counted..];
        // Other tasks print lists under headings too.
        let is_class = |name: &str| {
            ["Test\0", "Tests\0", "Spec\0", "Suite\0"].iter().any(|end| name.contains(end))
        };
        if self.is_sure || later.iter().any(|test| is_class(&test.name)) {
            out.cut_off("sbt");
            if let Some(test) = self.tests.last_mut().filter(|_| self.is_running) {
                test.verdict = None;
            }
            self.closing.take_if(|(total, _)| total.tests < self.tests.len() as u64);
            self.emit(out);
        } else if self.closing.is_some() {
            self.tests.entries.truncate(self.counted);
            self.emit(out);
        }
    }

    fn read_test(&mut self, text: &str, line: u64, is_error: bool, out: &mut Output) {
        // A line that may name a test belongs to the next run.
        if text.trim_start().starts_with(['-', '+', '!']) || text.starts_with("Test ") {
            self.emit_if_counted(out);
        }
        if text.starts_with("Test run ") {
            self.is_running = false;
        } else if junit_interface::read(text, line, &mut self.tests).is_some() {
            self.is_sure = true;
            self.is_running = text.ends_with(" started");
        } else if junit_interface::read_property(text, line, &mut self.tests).is_some() {
            self.is_sure = true;
        } else if !is_error {
            self.tree.line(text, line, true, &mut self.tests, out);
        } else if let Some(failure) = self.tests.last_mut().and_then(|test| test.failure.as_mut())
            && text.trim_start().starts_with("at ")
        {
            failure.line(text);
        }
    }

    fn add_total(&mut self, total: Totals, line: u64) {
        let mut sum = self.closing.map(|(sum, _)| sum).unwrap_or_default();
        sum += total;
        self.closing = Some((sum, line));
        self.provisional = None;
        self.counted = self.tests.len();
        self.tree = scalatest::Tree::default();
        self.is_sure = false;
        self.is_running = false;
    }

    /// Ends the run if its totals cover all the tests that were named.
    fn emit_if_counted(&mut self, out: &mut Output) {
        let named = self.tests.len();
        if self.counted == named && self.closing.is_some_and(|(sum, _)| sum.tests >= named as u64) {
            self.emit(out);
        }
    }

    fn emit(&mut self, out: &mut Output) {
        let next = Self { tree: std::mem::take(&mut self.tree), ..Self::default() };
        let Self { mut tests, closing, failed_classes, .. } = std::mem::replace(self, next);
        // sbt's list is all that names the failures of other frameworks.
        let failed = tests.iter().filter(|test| test.verdict == Some(Verdict::Failed));
        let simple = |name: &str| name.split('\0').next()?.rsplit('.').next().map(str::to_owned);
        let named: HashSet<_> = failed.map(|test| simple(&test.name)).collect();
        if closing.is_some_and(|(total, _)| tests.count(Verdict::Failed) < total.failed) {
            for class in failed_classes.iter().filter(|class| !named.contains(&simple(class))) {
                tests.add(class, Some(Verdict::Failed), 0);
            }
        }
        tests.emit(FORMAT.name, closing, out, |name, verdict| {
            if name.contains('\0') {
                return joined_case(Granularity::Suite)(name, verdict);
            }
            let class = TestResult::of_uncounted_suite(name, true, Vec::new());
            TestResult { granularity: Granularity::Suite, ..class }
        });
    }
}

/// Parses `Failed: Total 9, Failed 2, Errors 0, Passed 6, Skipped 1, Ignored 3`. Its `Total` leaves
/// out the ignored, cancelled and pending tests.
fn total(text: &str) -> Option<Totals> {
    let counts =
        ["Passed: ", "Failed: ", "Error: "].iter().find_map(|word| text.strip_prefix(word))?;
    let (ran, rest) = split_count(counts.trim_start_matches([':', ' ']).strip_prefix("Total ")?)?;
    let count = |label| count_after(rest, label);
    let not_run = count("Ignored ") + count("Canceled ") + count("Pending ");
    let failed = count("Failed ") + count("Errors ");
    Some(Totals { tests: ran + not_run, failed, skipped: count("Skipped ") + not_run })
}

/// Returns the number after `label`, or 0 if there is none.
fn count_after(text: &str, label: &str) -> u64 {
    text.cut(label).and_then(|(_, rest)| split_count(rest)).map_or(0, |(count, _)| count)
}
