//! Parses the output of JUnit 3's and 4's own text runners, which name only the failed tests.

use super::failure_list::{FailureList, section_subject};
use super::text_parsing::{Counts, FastSplit, is_dotted_name, join_name, joined_case, split_count};
use super::{ClosingTotal, Format, Interest, Line, Output, Parser, TestList, Trigger};
use crate::{Granularity, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "junit-text",
    runner: "junit",
    triggers: &[Trigger::Prefix(&["JUnit version ", "Time: ", "[junit] Time: ", "[java] Time: "])],
    parser: || Box::<JUnitText>::default(),
};

/// The most lines that may come between `Time:` and the verdict or the list of failures.
const MAX_GAP: u64 = 20;

#[derive(Default)]
struct JUnitText {
    is_open: bool,
    /// The line that gave the run's duration. Other tools print the same total, but not this line.
    timed_at: Option<u64>,
    in_list: bool,
    list: FailureList,
    tests: TestList,
}

impl Parser for JUnitText {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let task =
            ["[junit] ", "[java] "].iter().find_map(|t| line.text.trim_start().strip_prefix(t));
        let text = task.unwrap_or(line.text);
        self.timed_at.take_if(|at| !self.in_list && line.number > *at + MAX_GAP);
        if text.starts_with("JUnit version ") {
            if self.in_list {
                self.emit(None, out);
            }
            self.is_open = true;
        } else if let Some(time) = text.strip_prefix("Time: ").filter(|time| is_number(time)) {
            self.timed_at = Some(line.number);
            self.tests.seconds = time.parse().ok();
        } else if self.timed_at.is_some() {
            self.read_ending(Line { text, ..line }, out);
        }
        Interest::all_lines_if(self.timed_at.is_some())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        if self.is_open || self.in_list {
            self.emit(None, out);
        }
    }
}

impl JUnitText {
    fn read_ending(&mut self, line: Line<'_>, out: &mut Output) {
        if let Some(total) = total(line.text) {
            self.emit(Some((total, line.number)), out);
        } else if matches!(section_subject(line.text), Some("failure" | "error")) {
            self.in_list = true;
            self.list.start_section(Some(Verdict::Failed));
        } else if line.text == "FAILURES!!!" {
            self.list.start_section(None);
        } else if let Some(title) = self.list.entry(line.text) {
            match split_title(title) {
                Some((class, case, message)) => {
                    self.list.add(join_name(class, case), line, &mut self.tests);
                    self.list.describe(message, &mut self.tests);
                }
                None => {
                    out.suite_failure(line.number, &format!("{title} failed outside its tests"))
                }
            }
        } else if !matches!(line.text.trim_start(), "[junit]" | "[java]") {
            self.list.describe(line.text, &mut self.tests);
        }
    }

    fn emit(&mut self, closing: ClosingTotal, out: &mut Output) {
        if closing.is_none() {
            out.cut_off("JUnit");
        }
        std::mem::take(self).tests.emit(FORMAT.name, closing, out, joined_case(Granularity::Suite));
    }
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b'.' | b','))
}

/// Splits `adds(org.example.CartTest)` into the class, the case, and the exception that JUnit 3
/// prints on the same line. A parameter in the case can hold brackets too.
fn split_title(title: &str) -> Option<(&str, &str, &str)> {
    /// The most opening brackets that are tried.
    const MAX_BRACKETS: usize = 64;
    title.match_indices('(').take(MAX_BRACKETS).find_map(|(at, _)| {
        let (class, message) = title[at + 1..].cut(")")?;
        let case = &title[..at];
        let is_closed = case.ends_with(']') || !case.contains('[');
        (is_closed && is_dotted_name(class)).then_some((class, case, message))
    })
}

/// Parses `OK (863 tests)`, or `Tests run: 3,  Failures: 1,  Errors: 1`. Its double spaces tell the
/// latter from Surefire's and Ant's.
fn total(text: &str) -> Option<Totals> {
    if let Some((tests, rest)) = text.strip_prefix("OK (").and_then(split_count) {
        return matches!(rest, " test)" | " tests)").then(|| Totals { tests, ..Totals::default() });
    }
    split_count(text.strip_prefix("Tests run: ")?)?.1.strip_prefix(",  Failures: ")?;
    let total = Counts::after_labels(text).totals(&["Tests run"], &["Failures", "Errors"], &[]);
    // A class that fails as a whole is counted among the failures alone.
    Some(Totals { tests: total.tests.max(total.failed), ..total })
}
