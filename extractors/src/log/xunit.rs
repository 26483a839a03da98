//! Parses the output of xUnit.net's console runners. They name failed and skipped tests, and with
//! `-verbose`, all tests.

use super::text_parsing::{Counts, FastSplit, parse_seconds};
use super::{ClosingTotal, Format, Interest, Line, Output, Parser, TestList, Trigger};
use crate::{FailureKind, Totals, Verdict, dotnet_result_parsing};

pub(super) const FORMAT: Format = Format {
    name: "xunit-console",
    runner: "xunit",
    triggers: &[Trigger::Prefix(&["xUnit.net "]), Trigger::Suffix(&["SUMMARY ==="])],
    parser: || Box::<XUnit>::default(),
};

#[derive(Default)]
struct XUnit {
    is_open: bool,
    tests: TestList,
    in_summary: bool,
    /// Whether the message or trace of the test that failed last is being printed.
    in_failure: bool,
    /// The sum of the per-assembly totals in xUnit.net's summary, and the line number of the first.
    closing: ClosingTotal,
}

impl Parser for XUnit {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Output) -> Interest {
        let words = text.trim_start();
        self.in_failure &= words != "Output:" && text.starts_with("      ");
        if self.in_failure
            && let Some(test) = self.tests.just_failed()
        {
            test.failure_text().line(text);
        }
        if words.contains("[xUnit.net ") {
            // These lines are printed under `dotnet test`, which prints the results itself.
        } else if let Some(total) = assembly_total(words).filter(|_| self.in_summary) {
            self.closing.get_or_insert((Totals::default(), number)).0 += total;
        } else if self.closing.is_some() && !opens_run(text) {
            // Other output can fall between the assemblies' lines.
            if words.starts_with("GRAND TOTAL:") {
                self.emit(out);
            }
        } else if opens_run(text) {
            if self.closing.is_some() {
                self.emit(out);
            }
            self.is_open = true;
        } else if words.ends_with("=== TEST EXECUTION SUMMARY ===") {
            (self.is_open, self.in_summary) = (true, true);
        } else if let Some(total) = legacy_total(words).filter(|_| self.is_open) {
            self.closing = Some((total, number));
            self.emit(out);
        } else if self.is_open {
            self.read_result(words, number, out);
        }
        Interest::all_lines_if(self.is_open)
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        if self.is_open {
            if self.closing.is_none() {
                out.cut_off("xUnit.net");
            }
            self.emit(out);
        }
    }
}

impl XUnit {
    fn read_result(&mut self, text: &str, line: u64, out: &mut Output) {
        if let Some((what, _)) = text.strip_prefix('[').and_then(|rest| rest.split_once(']'))
            && (what == "FATAL ERROR" || what.contains(" Cleanup Failure"))
        {
            return out.suite_failure(line, what);
        }
        let Some((name, rest)) = text.cut_last(" [") else { return };
        match rest.split_once(']') {
            Some(("STARTING", "")) => _ = self.tests.add(name, None, line),
            Some(("PASS", "")) => _ = self.tests.end(name, Verdict::Passed, line),
            Some(("FAIL", "")) => {
                // Only an assertion's message has no type before it.
                self.tests
                    .end(name, Verdict::Failed, line)
                    .failure_text()
                    .hint_kind(FailureKind::Assertion);
                self.in_failure = true;
            }
            Some(("SKIP", "")) => _ = self.tests.end(name, Verdict::Skipped, line),
            Some(("FINISHED", time)) => {
                if let Some(test) = self.tests.find(name) {
                    test.verdict.get_or_insert(Verdict::Passed);
                    test.seconds = time.strip_prefix(" Time: ").and_then(parse_seconds);
                }
            }
            _ => {}
        }
    }

    fn emit(&mut self, out: &mut Output) {
        let Self { tests, closing, .. } = std::mem::take(self);
        tests.emit(FORMAT.name, closing, out, dotnet_result_parsing::displayed_result);
    }
}

fn opens_run(text: &str) -> bool {
    let banner = text.cut("xUnit.net ").map(|(_, rest)| rest.to_ascii_lowercase());
    banner.is_some_and(|rest| rest.contains(" runner") && rest.contains("-bit "))
}

/// Parses an assembly's total:
/// `Shop.Tests  Total: 10, Errors: 1, Failed: 3, Skipped: 1, Time: 1.372s`. Its errors belong to no
/// test.
fn assembly_total(text: &str) -> Option<Totals> {
    let counts = Counts::after_labels(&text[text.find(" Total: ")?..]);
    let total = counts.totals(&["Total"], &["Failed"], &["Skipped", "Not Run"]);
    (counts.has(&["Skipped"]) || total.tests == 0).then_some(total)
}

/// Parses the total of xUnit.net 1: `18 total, 0 failed, 0 skipped, took 0.361 seconds`.
fn legacy_total(text: &str) -> Option<Totals> {
    let counts = Counts::before_labels(text);
    (counts.has(&["total"]) && counts.has(&["skipped"]))
        .then(|| counts.totals(&["total"], &["failed"], &["skipped"]))
}
