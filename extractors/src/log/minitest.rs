//! Minitest, and Test::Unit, which closes as it does.

use super::outline;
use super::roster::{Closing, Roster};
use super::words::{self, Cut, Tally, split_numbered};
use super::{Attention, Cue, Format, Line, Output, Parser, nested_runs};
use crate::{Granularity, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "minitest",
    runner: "minitest",
    cues: &[
        Cue::Starts("Run options:"),
        Cue::Starts("# Running"),
        Cue::Starts("Loaded suite "),
        Cue::Starts("Started with run options "),
        Cue::Starts("Finished "),
        Cue::Counts(" runs, "),
        Cue::Counts(" tests, "),
    ],
    parser: || Box::<Minitest>::default(),
};

#[derive(Default)]
struct Minitest {
    is_open: bool,
    tests: Roster,
    /// A heading such as `1) Failure:`, whose test is named on the next line.
    heading: Option<Verdict>,
    /// The latest line that can be the heading of a class, with minitest-reporters.
    class: String,
    /// `Finished in` lines that no total has followed. parallel_tests adds a sum, which has none.
    finished: u64,
    has_reported: bool,
    /// The last total may have been that of a run which a test started.
    may_go_on: bool,
}

impl Parser for Minitest {
    fn line(
        &mut self,
        Line { number, text, after_blank }: Line<'_>,
        out: &mut Output,
    ) -> Attention {
        if let Some(total) = total(text) {
            if self.is_open || self.finished > 0 || !self.has_reported {
                self.report(Some((total, number)), out);
            }
        } else if text.starts_with("Finished ") {
            self.finished += 1;
            let took = text.cut(" in ").and_then(|(_, rest)| rest.split(',').next());
            self.tests.seconds = took.and_then(|took| words::seconds(took.trim_end_matches('.')));
        } else if self.is_open && text.ends_with("Interrupted. Exiting...") {
            out.interrupted("Minitest", number);
            self.read(text, number);
        } else if opens_run(text) {
            self.is_open = true;
        } else if self.is_open || self.may_go_on {
            self.read(text, number);
            if after_blank && !text.starts_with(' ') {
                outline::heading(text).clone_into(&mut self.class);
            }
        }
        Attention::of_run(self.is_open || self.may_go_on, self.tests.running().is_some())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        if self.is_open {
            out.cut_off("Minitest");
            self.report(None, out);
        }
    }
}

impl Minitest {
    fn read(&mut self, text: &str, line: u64) {
        if let Some(name) = test_unit_fault(text) {
            self.tests.mention(&name, Verdict::Failed, line);
            return;
        }
        if let Some((case, verdict, seconds)) = reported(text) {
            self.tests.add(&format!("{}#{case}", self.class), Some(verdict), line).seconds =
                seconds;
            return;
        }
        match split_numbered(text.trim_start()).map_or(text, |(_, rest)| rest) {
            "Failure:" | "Error:" => self.heading = Some(Verdict::Failed),
            "Skipped:" => self.heading = Some(Verdict::Skipped),
            _ => match self.heading.zip(listed_name(text)) {
                Some((verdict, name)) => {
                    self.heading = None;
                    self.tests.mention(&name, verdict, line);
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
            // It is printed to the hundredth, perhaps glued to output.
            let start = before.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            Some((start, verdict, words::seconds(&text[start.len()..before.len() + 2])))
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

    fn report(&mut self, closing: Closing, out: &mut Output) {
        let next = Self {
            finished: self.finished.saturating_sub(1),
            has_reported: true,
            ..Self::default()
        };
        let Self { mut tests, .. } = std::mem::replace(self, next);
        nested_runs::resolve(&mut tests, FORMAT.name, closing, out);
        self.may_go_on = closing.is_some() && out.outer_run.is_some();
        if let Some((total, _)) = closing {
            tests.pass_the_rest(total);
        }
        tests.report(FORMAT.name, closing, out, |name, verdict| {
            let split = name.find("#test_").or_else(|| name.find('#'));
            let (suite, case) = split.map_or(("", name), |at| (&name[..at], &name[at + 1..]));
            TestResult::of_case(suite, case, verdict, Granularity::Case)
        });
    }
}

fn opens_run(text: &str) -> bool {
    text.starts_with("Run options: ") && text.contains("--seed ")
        || matches!(text, "# Running:" | "# Running tests:")
        || text.starts_with("Loaded suite ")
        || text.starts_with("Started with run options ")
}

/// Reads `CartTest#test_adds [test/cart_test.rb:6]:`, or before 5.0, `test_adds(CartTest):`.
fn listed_name(text: &str) -> Option<String> {
    let name = text.strip_suffix(':')?;
    let located = name.strip_suffix(']').and_then(|rest| rest.cut_last(" ["));
    let name = located.filter(|(_, place)| place.contains(':')).map_or(name, |(name, _)| name);
    match name.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
        Some((case, suite)) if case.starts_with("test") => Some(format!("{suite}#{case}")),
        _ => name.contains('#').then(|| name.to_owned()),
    }
}

/// Reads Test::Unit's `Failure: test_adds(CartTest)`, which a message can follow.
fn test_unit_fault(text: &str) -> Option<String> {
    let ("Failure" | "Error", rest) = text.cut(": test")? else { return None };
    let name =
        rest.cut("): ").map(|(name, _)| name).or(rest.trim_end_matches(':').strip_suffix(')'))?;
    name.cut_last("(").map(|(case, suite)| format!("{suite}#test{case}"))
}

/// Reads minitest-reporters' `  test_adds     PASS (0.15s)`.
fn reported(text: &str) -> Option<(&str, Verdict, Option<f64>)> {
    let (text, seconds @ Some(_)) = words::split_duration(text.strip_prefix("  ")?) else {
        return None;
    };
    let verdicts = [
        ("PASS", Verdict::Passed),
        ("FAIL", Verdict::Failed),
        ("ERROR", Verdict::Failed),
        ("SKIP", Verdict::Skipped),
    ];
    verdicts
        .iter()
        .find_map(|&(word, verdict)| Some((text.strip_suffix(word)?.trim_end(), verdict, seconds)))
}

/// Reads `10 runs, 5 assertions, 2 failures, 2 errors, 1 skips`.
fn total(text: &str) -> Option<Totals> {
    let counts = Tally::counts_first(text);
    (counts.has(&["assertions"]) && counts.has(&["errors"])).then(|| Totals {
        tests: counts.sum(&["runs", "tests"]),
        failed: counts.sum(&["failures", "errors"]),
        skipped: counts.sum(&["skips", "pendings", "omissions"]),
    })
}
