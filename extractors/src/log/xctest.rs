//! Parses XCTest's output, from `xcodebuild` or `swift test`, and as xcpretty or xcbeautify rewrite
//! it. A test's suite is its class, with the module if that is printed.

use super::suite_headings::truncate_name;
use super::text_parsing::{
    FastSplit, is_dotted_name, join_name, joined_case, split_count, split_duration, split_mark,
};
use super::{ClosingTotal, Format, Interest, Line, Output, Parser, TestList, Trigger};
use crate::Verdict::{self, Failed, Passed, Skipped};
use crate::failure::FailureText;
use crate::{FailureKind, Granularity, Totals};

pub(super) const FORMAT: Format = Format {
    name: "xctest",
    runner: "xctest",
    triggers: &[Trigger::Prefix(&["Test Suite ", "Test case '", "** TEST "])],
    parser: || Box::<XcTest>::default(),
};

/// The marks of xcpretty and xcbeautify, and xcpretty's with `--no-utf`.
const MARKS: &[(char, Verdict)] = &[
    ('✓', Passed),
    ('✔', Passed),
    ('.', Passed),
    ('✗', Failed),
    ('✖', Failed),
    ('x', Failed),
    ('⊘', Skipped),
];

#[derive(Default)]
struct XcTest {
    is_open: bool,
    /// Whether the last suite to start or end is inside the outermost one. Each prints a total.
    in_inner_suite: bool,
    /// Whether the tests run in parallel, so that no total is printed.
    is_parallel: bool,
    /// Whether xcodebuild has printed its verdict, which can overtake the results.
    has_verdict: bool,
    /// The last heading that names a class.
    class: String,
    tests: TestList,
}

impl Parser for XcTest {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let Line { number, text, .. } = line;
        if let Some(suite) = text.strip_prefix("Test Suite ") {
            self.read_suite(suite);
        } else if let Some((_, case)) = text.cut("Test Case '").or_else(|| text.cut("Test case '"))
        {
            self.read_case(case, number);
        } else if text.starts_with("** TEST ") {
            self.has_verdict = !text.contains(" BUILD ");
        } else if !self.is_open {
        } else if let Some(total) = total(text.trim_start()).filter(|_| !self.in_inner_suite) {
            self.emit(Some((total, number)), out);
        } else if text.starts_with("Restarting after unexpected exit") {
            if let Some(test) = self.tests.running() {
                test.verdict = Some(Failed);
                test.failure_text().set_kind(FailureKind::Crash);
            }
        } else if let Some((verdict, rest)) =
            text.strip_prefix("    ").and_then(|t| split_mark(t, MARKS))
        {
            self.read_pretty(verdict, rest, number);
        } else if let Some(rest) = text.strip_prefix("    \u{fffd}") {
            // Travis can break a character in two. Only a pass has a duration.
            self.read_pretty(Passed, rest.trim_start_matches(['\u{fffd}', ' ']), number);
        } else if let Some(test) = self.tests.running() {
            let error =
                text.cut(": error: ").and_then(|(place, rest)| Some((place, rest.cut(" : ")?.1)));
            if let Some((place, message)) = error.filter(|_| test.failure.is_none()) {
                describe(test.failure_text(), message);
                test.failure_text().set_file(place.split(':').next().unwrap_or(place));
            }
        } else if is_dotted_name(text) && !text.starts_with(char::is_lowercase) {
            truncate_name(text).clone_into(&mut self.class);
        }
        // Mocha prints ticks like xcpretty's.
        let has_begun = self.is_open && !self.tests.is_empty();
        Interest::for_run(self.is_open, has_begun && !self.has_verdict)
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        if self.is_open {
            if !(self.is_parallel && self.has_verdict) {
                out.cut_off("XCTest");
            }
            self.emit(None, out);
        }
    }
}

impl XcTest {
    /// Reads `'CartTests' started at 2024-03-01`, or xcpretty's `ShopTests.xctest started`.
    fn read_suite(&mut self, text: &str) {
        if let Some((name, event)) = text.strip_prefix('\'').and_then(|rest| rest.cut("' ")) {
            let has_started = event.starts_with("started");
            self.in_inner_suite = has_started || !matches!(name, "All tests" | "Selected tests");
            self.is_open |= has_started;
            self.has_verdict &= !has_started;
            truncate_name(name).clone_into(&mut self.class);
        } else {
            self.is_open |= text.ends_with("test started");
        }
    }

    /// Reads `-[Shop.CartTests testAdds]' passed (0.001 seconds).` On Linux and in a parallel run,
    /// the name is `CartTests.testAdds`.
    fn read_case(&mut self, text: &str, line: u64) -> Option<()> {
        let (name, event) = text.cut("' ")?;
        let (class, case) = match name.strip_prefix("-[") {
            Some(method) => method.strip_suffix(']')?.split_once(' ')?,
            None => name.trim_end_matches("()").rsplit_once(['.', '/'])?,
        };
        let name = join_name(class, case);
        let verdict = match event.split([' ', '.']).next()? {
            "started" => None,
            "passed" => Some(Passed),
            "failed" => Some(Failed),
            "exceeded" if !event.contains("enforcement is disabled") => Some(Failed),
            "skipped" => Some(Skipped),
            _ => return None,
        };
        self.is_open = true;
        self.is_parallel |= event.contains(" on '");
        let (_, seconds) = split_duration(event.trim_end_matches('.'));
        match verdict {
            Some(verdict) if event.starts_with("exceeded") => {
                self.tests.end(&name, verdict, line).failure_text().set_kind(FailureKind::Timeout);
            }
            Some(verdict) => self.tests.end(&name, verdict, line).seconds = seconds,
            None => {
                // `-retry-tests-on-failure` starts a failed test again at once.
                if let Some(last) = self.tests.last_mut().filter(|last| last.name == name) {
                    last.retried = last.verdict == Some(Failed) && event.contains("(Iteration ");
                }
                self.tests.add(&name, None, line);
            }
        }
        Some(())
    }

    /// Reads `testAdds (0.001 seconds)`, or `testAdds, message` for each failed assertion.
    fn read_pretty(&mut self, verdict: Verdict, text: &str, line: u64) {
        let (case, seconds) = split_duration(text);
        let (case, message) = case.cut(", ").filter(|_| verdict == Failed).unwrap_or((case, ""));
        let name = join_name(&self.class, case);
        let is_repeat =
            self.tests.last().is_some_and(|test| test.name == name && test.verdict == Some(Failed));
        if !is_repeat && !case.contains(' ') && (seconds.is_some() || !message.is_empty()) {
            let test = self.tests.add(&name, Some(verdict), line);
            test.seconds = seconds;
            if verdict == Failed {
                describe(test.failure_text(), message);
            }
        }
    }

    fn emit(&mut self, closing: ClosingTotal, out: &mut Output) {
        let Self { tests, .. } = std::mem::take(self);
        // The total counts failed assertions, and after a crash, may lack the earlier tests.
        let named = tests.totals();
        let corrected = |printed: Totals| Totals {
            tests: printed.tests.max(named.tests),
            failed: if named.failed > 0 { named.failed } else { printed.failed.min(printed.tests) },
            skipped: printed.skipped.max(named.skipped),
        };
        let closing = closing.map(|(printed, line)| (corrected(printed), line));
        tests.emit(FORMAT.name, closing, out, joined_case(Granularity::Case));
    }
}

fn describe(failure: &mut FailureText, message: &str) {
    failure.line(message);
    failure.set_kind(if message.contains("Exceeded timeout of ") {
        FailureKind::Timeout
    } else if message.contains("caught error") || message.contains("threw error") {
        FailureKind::Error
    } else {
        FailureKind::Assertion
    });
}

/// Parses `Executed 5 tests, with 1 test skipped and 2 failures (0 unexpected) in 0.1 seconds`.
fn total(text: &str) -> Option<Totals> {
    let (tests, rest) = split_count(text.strip_prefix("Executed ")?)?;
    let (_, counts) = rest.cut(", with ")?;
    let (skips, failures) = counts.cut(" skipped and ").unwrap_or(("0", counts));
    Some(Totals { tests, failed: split_count(failures)?.0, skipped: split_count(skips)?.0 })
}
