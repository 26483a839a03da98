//! Parses a stream of TAP, as from Node's test runner, tape, node-tap, Bats or Test::More. Its plan
//! is its closing total.

use super::prove;
use super::subtests::Subtests;
use super::test_point::{TestPoint, plan};
use super::yaml_block::YamlBlock;
use crate::log::suite_headings::truncate_name;
use crate::log::text_parsing::split_indent;
use crate::log::{Format, Interest, Line, Output, Parser, Trigger};
use crate::{DiagnosticKind, Granularity, TestResult, Totals};

pub(in crate::log) const FORMAT: Format = Format {
    name: "tap",
    runner: "tap",
    triggers: &[Trigger::Prefix(&["TAP version ", "1..", "ok 1", "not ok 1"])],
    parser: || Box::<Stream>::default(),
};

/// The most lines between a plan and its first test point, in a stream with no version line.
const MAX_GAP: u64 = 1000;

#[derive(Default)]
struct Stream {
    has_version: bool,
    /// The number of tests in a plan that came first, and its line.
    planned: Option<(u64, u64)>,
    /// The number of the last outermost test point, and how many of them were seen.
    number: u64,
    seen: u64,
    /// The log's totals at the first test point.
    totals_before: Totals,
    /// Whether the command ended after test points with no plan.
    has_died: bool,
    tests: Subtests,
    /// The last comment, with which tape names the test that the next assertions belong to.
    comment: String,
    /// The depth and line of the last test point, if it is a leaf and its details may follow.
    described: Option<(usize, u64)>,
    yaml: Option<YamlBlock>,
    /// The parents that node-tap printed before their subtests, which are in braces.
    open_parents: Vec<(usize, TestResult, u64)>,
}

impl Parser for Stream {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let (indent, text) = split_indent(line.text);
        if self.read_yaml(line.text) {
            return Interest::AllLines;
        }
        if self.planned.is_some_and(|(_, at)| !self.is_sure() && line.number > at + MAX_GAP) {
            *self = Self::default();
        }
        let unbraced = text.strip_suffix(" {").filter(|_| self.has_version);
        if line.text.starts_with("TAP version ") {
            self.emit(out);
            self.has_version = true;
        } else if let Some(count) = plan(line.text) {
            self.read_plan(count, line.number, out);
        } else if let Some(point) = TestPoint::parse(unbraced.unwrap_or(text)) {
            if indent.is_multiple_of(4) && self.read_point(indent / 4, point, line.number, out) {
                unbraced.inspect(|_| self.open_braces());
            }
        } else if text.starts_with("Bail out!") && self.is_open() {
            out.diagnose(DiagnosticKind::CutOff, Some(line.number), "a TAP producer bailed out");
            std::mem::take(self).tests.emit(FORMAT.name, out);
        } else if let Some(point) = self.glued_point(line.text) {
            self.read_point(0, point, line.number, out);
        } else if self.is_open() {
            self.read_other(line, out);
        }
        Interest::all_lines_if(self.is_open())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        // A program that prints its plan last may have died, unless another runner counted its tests.
        self.has_died = self.seen > 1 && self.totals_before == out.totals;
        self.emit(out);
    }
}

impl Stream {
    fn is_open(&self) -> bool {
        self.has_version || self.planned.is_some() || !self.tests.leaves.is_empty()
    }

    /// Returns whether the lines so far are TAP. Other tools print plans or test points, but not both.
    fn is_sure(&self) -> bool {
        self.has_version || self.has_died || self.planned.is_some() && !self.tests.leaves.is_empty()
    }

    fn is_complete(&self) -> bool {
        self.planned.is_some_and(|(count, _)| self.number >= count) && self.open_parents.is_empty()
    }

    /// Returns the next test point, if it follows a test's output on the same line.
    fn glued_point(&self, text: &str) -> Option<TestPoint> {
        let is_output = self.seen > 0 && !self.is_complete() && !text.starts_with([' ', '#']);
        let at = text.rfind("ok ").filter(|_| is_output)?;
        let start = text[..at].strip_suffix("not ").map_or(at, str::len);
        TestPoint::parse(&text[start..]).filter(|point| point.number == Some(self.number + 1))
    }

    fn read_plan(&mut self, count: u64, line: u64, out: &mut Output) {
        let is_last = self.planned.is_none() && self.seen > 0 && self.number <= count;
        if !is_last && (self.planned.is_some() || self.seen > 0) {
            self.emit(out);
        }
        self.planned = Some((count, line));
        if is_last || count == 0 {
            // Output can hide the last test points, so the plan ends the stream in any case.
            self.number = count;
            self.emit(out);
        }
    }

    /// Adds a test point, unless it is out of sequence. Returns whether it did.
    fn read_point(&mut self, depth: usize, point: TestPoint, line: u64, out: &mut Output) -> bool {
        let TestPoint { number, mut result, has_dash } = point;
        if self.is_complete() || depth == 0 && number == Some(1) && self.seen > 0 {
            self.emit(out);
        }
        if !self.is_open() && number != Some(1) {
            return false;
        }
        if depth == 0 {
            let number = number.unwrap_or(self.number + 1);
            if number <= self.number {
                return false;
            }
            self.number = number;
            if self.seen == 0 {
                self.totals_before = out.totals;
            }
            self.seen += 1;
        }
        if self.has_version && !has_dash && !self.comment.is_empty() {
            result.suite.clone_from(&self.comment);
            result.granularity = Granularity::Suite;
        }
        self.described = self.tests.add(depth, result, line).then_some((depth, line));
        true
    }

    fn read_other(&mut self, line: Line<'_>, out: &mut Output) {
        let (indent, text) = split_indent(line.text);
        if let Some(comment) = text.strip_prefix('#').map(str::trim) {
            if comment.starts_with("Subtest") || comment.starts_with("Looks like you ") {
                self.described = None;
            } else if self.has_version {
                truncate_name(comment).clone_into(&mut self.comment);
            } else if let Some(failure) = self.described.and(self.tests.last_failure()) {
                failure.line(comment);
            }
        } else if text == "---" && indent > 0 {
            self.yaml = Some(YamlBlock::new(indent));
        } else if text == "{" && self.described.is_some_and(|(depth, _)| indent == 4 * depth) {
            // node-tap prints the brace here only after a failure's YAML.
            if self.has_version && self.tests.leaves.last().is_some_and(|l| l.failure.is_some()) {
                self.open_braces();
            }
        } else if text == "}" {
            if let Some((depth, parent, line)) = self.open_parents.pop_if(|p| 4 * p.0 == indent) {
                self.tests.add(depth, parent, line);
                self.described = None;
            }
        } else if self.is_complete() && (line.after_blank || self.tests.last_failure().is_none()) {
            self.emit(out);
        }
    }

    /// Sets the last test point aside until the subtests that follow it have ended.
    fn open_braces(&mut self) {
        if let Some((depth, line)) = self.described.take() {
            self.open_parents
                .extend(self.tests.leaves.pop().map(|leaf| (depth, leaf.result, line)));
        }
    }

    /// Reads a line if a YAML block is open, and returns whether the block takes it.
    fn read_yaml(&mut self, line: &str) -> bool {
        let Some(yaml) = &mut self.yaml else { return false };
        let (indent, text) = split_indent(line);
        let is_end = indent == yaml.indent && text == "...";
        let is_tap = || plan(text).is_some() || TestPoint::parse(text).is_some();
        if is_end || indent < yaml.indent && is_tap() {
            self.end_yaml();
            return is_end;
        }
        if indent >= yaml.indent {
            yaml.line(line);
        }
        true
    }

    fn end_yaml(&mut self) {
        let Some(yaml) = self.yaml.take().filter(|_| self.described.is_some()) else { return };
        let leaves = &mut self.tests.leaves;
        if leaves.pop_if(|leaf| yaml.is_suite && leaf.result.failures == 0).is_some() {
            self.described = None;
        } else if let Some(leaf) = leaves.last_mut() {
            yaml.apply_to(leaf);
        }
    }

    fn emit(&mut self, out: &mut Output) {
        self.end_yaml();
        let stream = std::mem::take(self);
        // A job that has run `prove` may print a failed file's output afterwards.
        let is_reprint = !stream.has_version
            && out.totals.failed > 0
            && out.formats.iter().any(|f| f == prove::FORMAT.name);
        if !stream.is_sure() || is_reprint {
            return;
        }
        match stream.planned.filter(|_| stream.is_complete()) {
            None => out.cut_off("a TAP producer"),
            Some((count, line)) if count != stream.seen => {
                let message = format!("the plan has {count} tests, but {} are shown", stream.seen);
                out.diagnose(DiagnosticKind::TotalsDiffer, Some(line), &message);
            }
            Some(_) => {}
        }
        stream.tests.emit(FORMAT.name, out);
    }
}
