//! Parses the output of GoogleTest, and of Busted and cmocka, which imitate it.

use super::text_parsing::{FastSplit, parse_seconds, split_count, split_duration};
use super::{
    ClosingTotal, Format, Interest, Line, Output, Parser, Test, TestList, Trigger, nested_runs,
};
use crate::failure::FailureText;
use crate::{FailureKind, Granularity, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "gtest",
    runner: "gtest",
    triggers: &[
        Trigger::Contains(&["===] "]),
        Trigger::Prefix(&["[ RUN      ] ", "[  FAILED  ] "]),
    ],
    parser: || Box::<GoogleTest>::default(),
};

/// The width of the tag between the brackets that start a GoogleTest line, as in `[ RUN      ]`.
const TAG_BYTES: usize = 10;

#[derive(Default)]
struct GoogleTest {
    is_open: bool,
    tests: TestList,
    /// The number of tests in GoogleTest's closing `[==========] N tests ... ran.` line, and that
    /// line's number.
    ran: Option<(u64, u64)>,
    passed: Option<u64>,
    skipped: u64,
    /// Whether Busted's closing list of errors has begun.
    lists_errors: bool,
    has_listed_errors: bool,
    /// The last failure that has been printed since a line with a tag.
    failure: Option<Box<FailureText>>,
    /// The tests and the total of the earlier iterations of `--gtest_repeat`.
    earlier: Option<(Vec<Test>, Totals)>,
}

impl Parser for GoogleTest {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Output) -> Interest {
        match split_tag(text) {
            Some((tag, rest)) => {
                self.read_tagged(tag, rest, number, out);
                self.failure = None;
            }
            None if self.ran.is_some() => {
                if text.starts_with("Repeating all tests (iteration ") && !text.contains(" 1)") {
                    self.repeat();
                }
            }
            None => {
                self.read_failure(text);
                // In CTest's own log, this line is the verdict on a program that died.
                let died = (text == "Test Failed.").then_some((Verdict::Failed, None));
                if let Some(test) = self.tests.running()
                    && let Some((verdict, seconds)) = died.or_else(|| busted_outcome(text))
                {
                    (test.verdict, test.seconds) = (Some(verdict), seconds);
                    if died.is_some() {
                        test.failure_text().set_kind(FailureKind::Crash);
                    }
                }
            }
        }
        Interest::for_run(self.is_open, self.ran.is_none() && self.tests.running().is_some())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.emit(out);
    }
}

impl GoogleTest {
    fn read_tagged(&mut self, tag: &str, rest: &str, line: u64, out: &mut Output) {
        let counted = split_count(rest)
            .filter(|(_, words)| words.starts_with(" test") || words.starts_with(" error"));
        match (tag, counted) {
            ("==========", Some((tests, _)))
                if rest.contains(" ran.") || rest.ends_with(" run.") =>
            {
                self.open_run(out);
                self.ran = Some((tests, line));
                // The run is emitted only when the next one begins, perhaps after other runners'
                // runs.
                nested_runs::rejoin(&mut self.tests, FORMAT.name, tests, out);
                let duration = rest.strip_suffix(" total)").and_then(|rest| rest.cut_last("("));
                self.tests.seconds = duration.and_then(|(_, duration)| parse_seconds(duration));
            }
            ("==========", _) if rest.starts_with("Running ") => {
                if self.earlier.is_none() || !self.tests.is_empty() || self.ran.is_some() {
                    self.emit(out);
                }
                self.is_open = true;
            }
            ("RUN", _) => {
                self.open_run(out);
                let split = rest.rsplit_once(':');
                let ended = split.and_then(|(name, end)| Some((name, busted_outcome(end)?)));
                let name = ended.map_or_else(|| busted_name(rest), |(name, _)| name);
                let test = self.tests.add(name, None, line);
                if let Some((_, (verdict, seconds))) = ended {
                    (test.verdict, test.seconds) = (Some(verdict), seconds);
                }
            }
            ("PASSED", Some((passed, _))) if self.ran.is_some() => self.passed = Some(passed),
            ("SKIPPED", Some((skipped, _))) if self.ran.is_some() => self.skipped = skipped,
            ("ERROR", Some(_)) => self.lists_errors = self.ran.is_some() && !self.has_listed_errors,
            ("ERROR", None) if self.lists_errors => {
                if self.tests.count(Verdict::Failed) == 0 {
                    out.suite_failure(line, &format!("{rest} failed outside any test"));
                }
                (self.lists_errors, self.has_listed_errors) = (false, true);
            }
            ("FAILED", None) if rest.ends_with("TearDownTestSuite") => {
                out.suite_failure(line, &format!("{rest} failed"));
            }
            ("OK" | "FAILED" | "SKIPPED", None) => {
                let (name, seconds) = split_duration(rest);
                // The closing lists give no durations.
                if seconds.is_none() && self.tests.running().is_none() {
                    return;
                }
                let verdict = match tag {
                    "OK" => Verdict::Passed,
                    "FAILED" => Verdict::Failed,
                    _ => Verdict::Skipped,
                };
                let name = name.cut(", where ").map_or(name, |(name, _)| name);
                let failure = self.failure.take();
                self.open_run(out);
                let test = self.tests.end(name, verdict, line);
                (test.seconds, test.failure) = (seconds, failure);
            }
            _ => {}
        }
    }

    /// Reads a line that may start a failure, as `cart_test.cc:9: Failure` does, or continue one.
    fn read_failure(&mut self, text: &str) {
        if let Some(place) = text.strip_suffix(": Failure") {
            let failure = self.failure.insert(Box::default());
            failure.hint_kind(FailureKind::Assertion);
            // An exception's place is `unknown file`.
            match place.rsplit_once(':') {
                Some((file, _)) if !file.contains(' ') => failure.set_file(file),
                Some(_) => {}
                None => failure.hint_kind(FailureKind::Error),
            }
        } else if let Some(failure) = &mut self.failure {
            if text.ends_with(" thrown in SetUp().") || text.ends_with(" thrown in TearDown().") {
                failure.set_kind(FailureKind::Setup);
            }
            failure.message_line(text);
        }
    }

    /// Opens a run, emitting the previous one if it has closed. With `--gtest_brief` there is no
    /// opening line, so any line after a closed run starts the next.
    fn open_run(&mut self, out: &mut Output) {
        if self.ran.is_some() {
            self.emit(out);
        }
        self.is_open = true;
    }

    /// Saves the tests and total of the `--gtest_repeat` iteration that has ended, and keeps the
    /// run open for the next iteration.
    fn repeat(&mut self) {
        let Some((total, _)) = self.closing() else { return };
        let (mut tests, mut sum) = self.earlier.take().unwrap_or_default();
        tests.append(&mut self.tests.entries);
        sum += total;
        *self = Self { is_open: true, earlier: Some((tests, sum)), ..Self::default() };
    }

    fn closing(&self) -> ClosingTotal {
        let (tests, line) = self.ran?;
        let skipped = self.skipped.max(self.tests.count(Verdict::Skipped));
        let failed = tests.saturating_sub(self.passed? + skipped);
        Some((Totals { tests, failed, skipped }, line))
    }

    fn emit(&mut self, out: &mut Output) {
        let mut closing = self.closing();
        let Self { is_open: true, mut tests, earlier, .. } = std::mem::take(self) else { return };
        let has_repeats = earlier.is_some();
        if let Some((earlier_tests, sum)) = earlier {
            let all = earlier_tests.into_iter().chain(tests.entries.drain(..)).collect();
            tests.replace_tests(all);
            closing.iter_mut().for_each(|(total, _)| *total += sum);
        }
        nested_runs::resolve(&mut tests, FORMAT.name, closing, out);
        if closing.is_none() {
            out.cut_off("GoogleTest");
        }
        let first = out.results.len();
        tests.emit(FORMAT.name, closing, out, |name, verdict| {
            let parts = name.split_once('.').filter(|_| !name.contains(' '));
            let (suite, case) = parts.unwrap_or(("", name));
            TestResult::of_case(suite, case, verdict, Granularity::Case)
        });
        if has_repeats {
            out.merge_repeats(first, true, |_| true);
        }
    }
}

/// Splits a GoogleTest line such as `[ RUN      ] name` into the tag and the rest. A test's output
/// may come before the tag on the same line.
fn split_tag(text: &str) -> Option<(&str, &str)> {
    memchr::memchr_iter(b'[', text.as_bytes()).find_map(|at| {
        let (tag, rest) = text[at + 1..].split_at_checked(TAG_BYTES)?;
        let rest = rest.strip_prefix("] ")?;
        let tag = tag.trim();
        matches!(tag, "==========" | "RUN" | "OK" | "FAILED" | "SKIPPED" | "PASSED" | "ERROR")
            .then_some((tag, rest))
    })
}

/// Returns the test's name from Busted's `RUN` line, where a colon and the test's output follow it.
fn busted_name(text: &str) -> &str {
    text.strip_suffix(':').or_else(|| Some(text.cut(": ")?.0)).unwrap_or(text)
}

/// Parses Busted's verdict and duration, such as `47.86 ms OK`.
fn busted_outcome(text: &str) -> Option<(Verdict, Option<f64>)> {
    let (duration, word) = text.trim_start().rsplit_once(' ').unwrap_or(("", text.trim_start()));
    let verdict = match word {
        "OK" if !duration.is_empty() => Verdict::Passed,
        "SKIP" if !duration.is_empty() => Verdict::Skipped,
        "FAIL" | "ERR" => Verdict::Failed,
        _ => return None,
    };
    let seconds = parse_seconds(duration);
    (seconds.is_some() || duration.is_empty() && text.starts_with(' '))
        .then_some((verdict, seconds))
}
