//! Parses the output of Python's unittest, and of nose, Django and Trial, which print the same.
//!
//! No line opens a run, and other tools print `... ok` too. So a line that does not name a test in
//! unittest's way is *doubtful*: it counts only if the closing total has room for it.

mod traceback;

use traceback::Block;

use super::text_parsing::{
    Counts, FastSplit, is_dotted_name, parse_seconds, split_count, split_duration,
};
use super::{
    ClosingTotal, Format, Interest, Line, Output, Parser, Test, TestList, Trigger, nested_runs,
};
use crate::{Granularity, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "unittest",
    runner: "unittest",
    triggers: &[
        Trigger::Contains(&[" ... "]),
        Trigger::Suffix(&[" ..."]),
        Trigger::Prefix(&["test", RULE, "Ran ", "Slowest test durations"]),
    ],
    parser: || Box::<Unittest>::default(),
};

const RULE: &str = "======================================================================";
/// The most lines to wait for an expected line. Standard output can fall between two lines that
/// belong together, but not for long.
const MAX_WAIT_LINES: u32 = 8;
/// The most lines kept for one run that end like a result, as in `... ok`, but do not name a test
/// in unittest's way.
const MAX_DOUBTFUL: usize = 100_000;

#[derive(Default)]
struct Unittest {
    tests: TestList,
    is_verbose: bool,
    has_begun: bool,
    doubtful: usize,
    skipped_subtests: u64,
    /// The line that named a test or subtest whose docstring follows on the next line.
    described: Option<String>,
    /// The failures outside any test, with their line numbers.
    outside: Vec<(String, u64)>,
    /// The kind of line that is expected next, and how many more lines to wait for it.
    awaits: Option<(Awaited, u32)>,
    block: Block,
}

/// A kind of line that the parser is waiting for.
#[derive(Clone, Copy, PartialEq)]
enum Awaited {
    /// The name of a failure, after a line of `=` signs.
    Heading,
    /// An entry of the list of slowest tests.
    Duration,
    /// `OK` or `FAILED`, after a line that counted this many tests.
    Status(u64),
}

impl Parser for Unittest {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Output) -> Interest {
        let awaited = self.awaits.map(|(what, _)| what);
        self.awaits = self.awaits.and_then(|(what, left)| Some((what, left.checked_sub(1)?)));
        let mut wait_for = |what: Awaited| self.awaits = Some((what, MAX_WAIT_LINES));
        if text == RULE {
            self.block = Block::Closed;
            wait_for(Awaited::Heading);
        } else if text == "Slowest test durations" {
            wait_for(Awaited::Duration);
        } else if let Some((tests, seconds)) = tests_ran(text) {
            self.tests.seconds = Some(seconds);
            self.awaits = Some((Awaited::Status(tests), u32::MAX));
        } else if let Some(Awaited::Status(tests)) = awaited {
            if let Some(total) = total(text, tests) {
                std::mem::take(self).emit(Some((total, number)), out);
            }
        } else if let Some(name) = heading(text).filter(|_| awaited == Some(Awaited::Heading)) {
            // Unexpected successes share one rule.
            self.awaits = text.starts_with('U').then_some((Awaited::Heading, 1));
            self.read_failure(text, name, number);
        } else if let Some((seconds, name)) = awaited.and_then(|_| duration(text)) {
            wait_for(Awaited::Duration);
            self.tests.find(name).into_iter().for_each(|test| test.seconds = Some(seconds));
        } else {
            if self.block != Block::Closed {
                match self.tests.just_failed() {
                    Some(test) => self.block.line(test, text),
                    None => self.block = Block::Closed,
                }
            }
            self.read_progress(text, number);
        }
        let is_running = self.is_verbose && self.tests.running().is_some();
        Interest::for_run(self.awaits.is_some() || self.block != Block::Closed, is_running)
    }

    fn finish(self: Box<Self>, out: &mut Output) {
        if self.has_begun || matches!(self.awaits, Some((Awaited::Status(_), _))) {
            out.cut_off("unittest");
            self.emit(None, out);
        }
    }
}

impl Unittest {
    fn read_progress(&mut self, mut text: &str, line: u64) {
        // Before 3.11, a test with a failed subtest gets no outcome, and the next one shares its
        // line.
        while let Some((before, rest)) =
            text.cut(" ... ").or_else(|| Some((text.strip_suffix(" ...")?, "")))
        {
            // Package managers print thousands of such lines, and `Unpacking (shop.tar) ... done`
            // has the shape of a name.
            if outcome(rest).is_none() && self.described.is_none() && !before.contains("est") {
                break;
            }
            let described = self.described.take();
            let before =
                described.as_deref().filter(|_| printed_name(before).is_none()).unwrap_or(before);
            let name = match printed_name(before) {
                Some(name) if before.starts_with("  ") && !before.ends_with(name) => {
                    return self.read_subtest(name, rest, line);
                }
                Some(name) => name,
                // nose prints a docstring instead of the name. Lines that start with `test ` are
                // Cargo's.
                None if outcome(rest).is_some() && !before.starts_with("test ") => {
                    self.doubtful += 1;
                    if self.doubtful <= MAX_DOUBTFUL {
                        self.tests.add(before, outcome(rest), line);
                    }
                    return;
                }
                None => break,
            };
            if is_outside_test(name) {
                self.has_begun = true;
                return;
            }
            (self.has_begun, self.is_verbose) = (true, true);
            self.tests.add(name, None, line);
            text = rest;
        }
        if let Some(test) = self.tests.running() {
            test.verdict = outcome(text);
        }
        // xmlrunner indents every name. unittest indents a subtest's, which has more text after it.
        let words = text.strip_prefix("  ").unwrap_or(text);
        if words.starts_with("test") && words.ends_with([')', ']']) {
            let is_name = test_name(words).is_some_and(|name| name == words || words != text);
            self.described = is_name.then(|| text.to_owned());
        }
    }

    fn read_subtest(&mut self, name: &str, rest: &str, line: u64) {
        if let Some(verdict) = outcome(rest) {
            // The test goes on after a skipped subtest, and gets no outcome of its own.
            self.skipped_subtests += u64::from(verdict == Verdict::Skipped);
            self.tests.merge_mention(name, verdict.max(Verdict::Passed), line);
        }
    }

    fn read_failure(&mut self, text: &str, heading: &str, line: u64) {
        self.has_begun = true;
        let name = test_name(heading).unwrap_or(heading);
        if is_outside_test(heading) {
            self.outside.push((heading.to_owned(), line));
        } else {
            self.block = Block::open(self.tests.merge_mention(name, Verdict::Failed, line), text);
        }
    }

    fn emit(mut self, closing: ClosingTotal, out: &mut Output) {
        self.tests.retain(|test| !is_outside_test(&test.name));
        nested_runs::resolve(&mut self.tests, FORMAT.name, closing, out);
        // Drop doubtful lines, earliest first, until the rest fit the total.
        let is_doubtful = |test: &Test| test_name(&test.name).is_none();
        let first_sure = self.tests.iter().position(|test| !is_doubtful(test));
        let mut excess = match closing {
            Some((total, _)) => self.tests.len().saturating_sub(total.tests as usize),
            None => first_sure.unwrap_or(0),
        };
        let names_each = self.is_verbose
            || closing.is_some_and(|(total, _)| self.tests.len() as u64 == total.tests);
        self.tests.retain(|test| {
            let is_dropped = is_doubtful(test)
                && test.verdict != Some(Verdict::Failed)
                && (excess > 0 || !names_each);
            excess = excess.saturating_sub(is_dropped.into());
            !is_dropped
        });
        if let Some((mut total, _)) = closing {
            // The total counts each failed subtest and fixture, but the closing list names every
            // failed test.
            if self.tests.count(Verdict::Failed) + self.outside.len() as u64 > 0 {
                total.failed = total.failed.min(self.tests.count(Verdict::Failed));
            }
            total.skipped = total.skipped.saturating_sub(self.skipped_subtests);
            self.tests.infer_passes(total);
        }
        for (name, line) in self.outside {
            out.suite_failure(line, &format!("{name} failed outside any test"));
        }
        self.tests.emit(FORMAT.name, closing, out, result);
    }
}

/// Returns the test name that `text` starts with: `test_adds (tests.CartTest)`, or nose's
/// `tests.test_adds(1, 2)`. Any text after it describes a subtest.
fn test_name(text: &str) -> Option<&str> {
    if let Some((method, rest)) = text.cut(" (")
        && let Some((class, _)) = rest.split_once(')')
        && !method.contains(' ')
        && class.contains('.')
        && class.split('.').all(|part| is_dotted_name(part) || part == "<locals>")
    {
        return Some(&text[..method.len() + class.len() + " ()".len()]);
    }
    let path = text.split('(').next()?;
    (path.contains('.') && path.contains("est") && is_dotted_name(path)).then_some(text)
}

/// Returns the test's name in the text that precedes ` ... `.
fn printed_name(text: &str) -> Option<&str> {
    test_name(without_output(text.trim_start()))
}

/// Strips from the front of a test's name any other output that was printed before it on the same
/// line.
fn without_output(text: &str) -> &str {
    let Some((front, class)) = text.cut_last(" (").filter(|_| !text.starts_with("test")) else {
        return text;
    };
    let word = front.rsplit(' ').next().unwrap_or(front);
    match word.cut("test_").filter(|_| class.ends_with(')')) {
        Some((output, _)) if !output.contains(['.', '_']) || output.ends_with("..") => {
            &text[front.len() - word.len() + output.len()..]
        }
        _ => text,
    }
}

/// Returns whether a failure is that of a fixture, or of a module that would not load.
fn is_outside_test(name: &str) -> bool {
    let starts = ["setUpClass (", "setUpModule (", "tearDownClass (", "tearDownModule ("];
    starts.iter().chain(&["test suite for <", "Failure: "]).any(|start| name.starts_with(start))
        || name.contains("(unittest.loader.")
}

/// Builds a result whose suite and case match the JUnit reports of nose, xmlrunner and pytest.
fn result(name: &str, verdict: Verdict) -> TestResult {
    let (suite, case) = match (test_name(name), name.cut(" (")) {
        (None, _) => ("", name),
        (_, Some((method, class))) if !method.contains('(') => {
            let class = class.trim_end_matches(')');
            // From 3.11 the method is repeated.
            (class.strip_suffix(method).and_then(|c| c.strip_suffix('.')).unwrap_or(class), method)
        }
        _ => {
            let dot = name[..name.find('(').unwrap_or(name.len())].rfind('.').unwrap_or(0);
            (&name[..dot], &name[dot + 1..])
        }
    };
    TestResult::of_case(suite, case, verdict, Granularity::Case)
}

fn outcome(text: &str) -> Option<Verdict> {
    // Django and nose's timer add a duration.
    match split_duration(text).0 {
        "ok" => Some(Verdict::Passed),
        "FAIL" | "ERROR" | "unexpected success" => Some(Verdict::Failed),
        "expected failure" | "SKIP" | "skipped" => Some(Verdict::Skipped),
        text => {
            let starts = ["skipped '", "skipped \"", "skipped u'", "SKIP: ", "KNOWNFAIL"];
            starts.iter().any(|start| text.starts_with(start)).then_some(Verdict::Skipped)
        }
    }
}

fn heading(text: &str) -> Option<&str> {
    let (word, name) = text.cut(": ")?;
    // xmlrunner prints `FAIL [0.001s]: name`.
    let word = word.cut(" [").map_or(word, |(word, _)| word);
    matches!(word, "FAIL" | "ERROR" | "UNEXPECTED SUCCESS").then_some(name)
}

/// Parses an entry of the list of slowest tests: `0.150s     test_adds (tests.CartTest)`.
fn duration(text: &str) -> Option<(f64, &str)> {
    let (seconds, name) = text.split_once(' ')?;
    Some((parse_seconds(seconds)?, name.trim_start()))
}

fn tests_ran(text: &str) -> Option<(u64, f64)> {
    let (tests, rest) = split_count(text.strip_prefix("Ran ")?)?;
    let duration = rest.strip_prefix(" tests in ").or_else(|| rest.strip_prefix(" test in "))?;
    parse_seconds(duration).map(|seconds| (tests, seconds))
}

/// Parses unittest's closing status: `OK` or `FAILED (failures=1, skipped=2)`.
fn total(text: &str, tests: u64) -> Option<Totals> {
    let (status, counts) = match text.cut(" (") {
        Some((status, rest)) => (status, rest.split_once(')')?.0),
        None => (text, ""),
    };
    let counts = Counts::after_labels(counts);
    let mut failed = counts.sum(&["failures", "errors"]);
    let skips = ["skipped", "expected failures", "SKIP", "KNOWNFAIL", "skips", "expectedFailures"];
    match status {
        "OK" | "PASSED" | "NO TESTS RAN" => {}
        // Before Python 3.4, unexpected successes did not fail a run.
        "FAILED" if text.ends_with(')') => failed += counts.sum(&["unexpected successes"]),
        _ => return None,
    }
    Some(Totals { tests, failed, skipped: counts.sum(&skips) })
}
