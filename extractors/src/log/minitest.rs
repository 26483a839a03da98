//! Parses the output of Minitest, and of Test::Unit, which prints the same closing total.

use super::text_parsing::{Counts, FastSplit, parse_seconds, split_duration, split_numbered};
use super::{
    ClosingTotal, Format, Interest, Line, Output, Parser, TestList, Trigger, nested_runs,
    suite_headings,
};
use crate::{FailureKind, Granularity, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "minitest",
    runner: "minitest",
    triggers: &[
        // The start of a run
        Trigger::Prefix(&[
            "Run options:",
            "# Running",
            "Loaded suite ",
            "Started with run options ",
        ]),
        // Its end
        Trigger::Prefix(&["Finished "]),
        Trigger::AfterNumber(&[" runs, ", " tests, "]),
    ],
    parser: || Box::<Minitest>::default(),
};

#[derive(Default)]
struct Minitest {
    is_open: bool,
    tests: TestList,
    /// The verdict in a heading such as `1) Failure:`, whose test is named on the next line.
    heading: Option<Verdict>,
    /// The kind of failure in the last heading.
    kind: Option<FailureKind>,
    /// Whether the message or trace of the test that was named last is being printed.
    in_failure: bool,
    /// The latest line that can be the heading of a class, with minitest-reporters.
    class: String,
    /// The number of `Finished in` lines that no total has followed yet. parallel_tests adds a sum
    /// of the totals, which has no such line.
    finished: u64,
    has_emitted: bool,
    /// Whether the last total may have come from a Minitest run that a test started, in which case
    /// more tests of the outer run may follow.
    may_continue: bool,
}

impl Parser for Minitest {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let Line { number, text, after_blank } = line;
        self.in_failure &= !after_blank && !text.starts_with("Finished ") && total(text).is_none();
        if self.in_failure
            && let Some(test) = self.tests.just_failed()
        {
            let failure = test.failure_text();
            if failure.is_empty() && self.kind == Some(FailureKind::Error) {
                failure.exception_line(text);
            } else {
                failure.line(text);
            }
        }
        if let Some(total) = total(text) {
            if self.is_open || self.finished > 0 || !self.has_emitted {
                self.emit(Some((total, number)), out);
            }
        } else if text.starts_with("Finished ") {
            self.finished += 1;
            let duration = text.cut(" in ").and_then(|(_, rest)| rest.split(',').next());
            self.tests.seconds =
                duration.and_then(|duration| parse_seconds(duration.trim_end_matches('.')));
        } else if self.is_open && text.ends_with("Interrupted. Exiting...") {
            out.interrupted("Minitest", number);
            self.read(text, number);
        } else if opens_run(text) {
            self.is_open = true;
        } else if self.is_open || self.may_continue {
            self.read(text, number);
            if after_blank && !text.starts_with(' ') {
                suite_headings::truncate_name(text).clone_into(&mut self.class);
            }
        }
        Interest::for_run(self.is_open || self.may_continue, self.tests.running().is_some())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        if self.is_open {
            out.cut_off("Minitest");
            self.emit(None, out);
        }
    }
}

impl Minitest {
    fn read(&mut self, text: &str, line: u64) {
        if let Some(name) = parse_test_unit_failure(text) {
            let failure = self.tests.merge_mention(&name, Verdict::Failed, line).failure_text();
            failure.hint_kind(kind_of(text));
            failure.line(text.cut("): ").map_or("", |(_, message)| message));
            return;
        }
        if let Some((case, verdict, seconds)) = parse_reporter_line(text) {
            let name = format!("{}#{case}", self.class);
            self.tests.add(&name, Some(verdict), line).seconds = seconds;
            return;
        }
        match split_numbered(text.trim_start()).map_or(text, |(_, rest)| rest) {
            word @ ("Failure:" | "Error:") => {
                (self.heading, self.kind) = (Some(Verdict::Failed), Some(kind_of(word)));
            }
            "Skipped:" => self.heading = Some(Verdict::Skipped),
            _ => match self.heading.zip(listed_name(text)) {
                Some((verdict, (name, file))) => {
                    self.heading = None;
                    let test = self.tests.merge_mention(&name, verdict, line);
                    self.in_failure = verdict == Verdict::Failed && test.failure.is_none();
                    if let Some(kind) = self.kind.filter(|_| self.in_failure) {
                        test.failure_text().set_kind(kind);
                        test.failure_text().set_file(file);
                    }
                }
                None => _ = self.read_verbose(text, line),
            },
        }
    }

    /// Reads `CartTest#test_adds = 0.15 s = .`, in the middle of which a test can print.
    fn read_verbose(&mut self, text: &str, line: u64) -> Option<()> {
        let ending = text.cut_last(" s = ").and_then(|(before, mark)| {
            let verdict = match mark {
                "." => Verdict::Passed,
                "F" | "E" => Verdict::Failed,
                "S" => Verdict::Skipped,
                _ => return None,
            };
            // The duration is printed to the hundredth, and may be glued to output.
            let start = before.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            Some((start, verdict, parse_seconds(&text[start.len()..before.len() + 2])))
        });
        let start = ending.map_or(text, |(start, ..)| start);
        let name = start.strip_suffix(" = ").or_else(|| Some(start.cut(" =")?.0));
        if let Some(name) = name.filter(|name| name.contains("#test_") && !name.starts_with(' ')) {
            self.tests.add(name, None, line);
        }
        let ((_, verdict, seconds), test) = ending.zip(self.tests.running())?;
        (test.verdict, test.seconds) = (Some(verdict), seconds);
        Some(())
    }

    fn emit(&mut self, closing: ClosingTotal, out: &mut Output) {
        let finished = self.finished.saturating_sub(1);
        let next = Self { finished, has_emitted: true, ..Self::default() };
        let Self { mut tests, .. } = std::mem::replace(self, next);
        nested_runs::resolve(&mut tests, FORMAT.name, closing, out);
        self.may_continue = closing.is_some() && out.outer_run.is_some();
        if let Some((total, _)) = closing {
            tests.infer_passes(total);
        }
        tests.emit(FORMAT.name, closing, out, |name, verdict| {
            let split = name.find("#test_").or_else(|| name.find('#'));
            let (suite, case) = split.map_or(("", name), |at| (&name[..at], &name[at + 1..]));
            TestResult::of_case(suite, case, verdict, Granularity::Case)
        });
    }
}

/// Returns the kind of failure under a heading that starts with `Failure` or `Error`.
fn kind_of(heading: &str) -> FailureKind {
    if heading.starts_with("Error") { FailureKind::Error } else { FailureKind::Assertion }
}

fn opens_run(text: &str) -> bool {
    text.starts_with("Run options: ") && text.contains("--seed ")
        || matches!(text, "# Running:" | "# Running tests:")
        || text.starts_with("Loaded suite ")
        || text.starts_with("Started with run options ")
}

/// Parses a failed or skipped test's name: `CartTest#test_adds [test/cart_test.rb:6]:`, or before
/// Minitest 5.0, `test_adds(CartTest):`. Returns the file too, or an empty string.
fn listed_name(text: &str) -> Option<(String, &str)> {
    let name = text.strip_suffix(':')?;
    let located = name.strip_suffix(']').and_then(|rest| rest.cut_last(" ["));
    let located = located.and_then(|(name, source)| Some((name, source.rsplit_once(':')?.0)));
    let (name, file) = located.unwrap_or((name, ""));
    // The place is the assertion's, which can be in a helper.
    let file = if ["_test.rb", "_spec.rb"].iter().any(|end| file.ends_with(end))
        || file.contains("/test_") && !file.contains("helper")
    {
        file
    } else {
        ""
    };
    match name.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
        Some((case, suite)) if case.starts_with("test") => Some((format!("{suite}#{case}"), file)),
        _ => name.contains('#').then(|| (name.to_owned(), file)),
    }
}

/// Reads Test::Unit's `Failure: test_adds(CartTest)`, which a message can follow.
fn parse_test_unit_failure(text: &str) -> Option<String> {
    let ("Failure" | "Error", rest) = text.cut(": test")? else { return None };
    let name =
        rest.cut("): ").map(|(name, _)| name).or(rest.trim_end_matches(':').strip_suffix(')'))?;
    name.cut_last("(").map(|(case, suite)| format!("{suite}#test{case}"))
}

/// Reads minitest-reporters' `  test_adds     PASS (0.15s)`.
fn parse_reporter_line(text: &str) -> Option<(&str, Verdict, Option<f64>)> {
    use Verdict::{Failed, Passed, Skipped};
    let (text, seconds @ Some(_)) = split_duration(text.strip_prefix("  ")?) else { return None };
    let verdicts = [("PASS", Passed), ("FAIL", Failed), ("ERROR", Failed), ("SKIP", Skipped)];
    let (word, verdict) = verdicts.into_iter().find(|(word, _)| text.ends_with(word))?;
    Some((text.strip_suffix(word)?.trim_end(), verdict, seconds))
}

/// Parses Minitest's total: `10 runs, 5 assertions, 2 failures, 2 errors, 1 skips`.
fn total(text: &str) -> Option<Totals> {
    let counts = Counts::before_labels(text);
    let skips = ["skips", "pendings", "omissions"];
    (counts.has(&["assertions"]) && counts.has(&["errors"]))
        .then(|| counts.totals(&["runs", "tests"], &["failures", "errors"], &skips))
}
