//! The usual output. A package is named only by the line that ends it.

use foldhash::HashSet;

use super::{End, Package, gotestsum};
use crate::log::roster::Roster;
use crate::log::words::{self, Cut, split_duration};
use crate::log::{Attention, Cue, Format, Line, Parser};
use crate::{DiagnosticKind, Extraction, Verdict};

pub(in crate::log) const FORMAT: Format = Format {
    name: "go",
    runner: "go",
    cues: &[
        Cue::Starts("=== RUN "),
        Cue::Ends("s)"),
        Cue::Starts("PASS"),
        Cue::Starts("FAIL"),
        Cue::Starts("ok  "),
        Cue::Starts("ok \t"),
        Cue::Starts("ok\t"),
        Cue::Ends("[no test files]"),
        Cue::Starts(NO_TESTS),
        Cue::Starts("panic: "),
        Cue::Starts("fatal error: "),
        Cue::Starts("running tests:"),
        Cue::Starts("=== Failed"),
        Cue::Starts("=== Skipped"),
        Cue::Starts("DONE "),
    ],
    parser: || Box::<GoTest>::default(),
};

const NO_TESTS: &str = "testing: warning: no tests to run";

#[derive(Default)]
struct GoTest {
    package: Package,
    /// The test program printed its `PASS` or `FAIL`.
    has_exited: bool,
    /// Inside gotestsum's summary, which prints results again.
    in_summary: bool,
    by_gotestsum: Roster,
    failed_before: HashSet<String>,
    has_uncounted: bool,
    has_packages: bool,
    /// The command has named a test as it began, so a package that names none has none.
    is_verbose: bool,
}

impl Parser for GoTest {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Extraction) -> Attention {
        if let Some(total) = gotestsum::total(text) {
            // In its standard formats, gotestsum passes on the usual output too.
            if !self.has_packages {
                gotestsum::report(
                    std::mem::take(&mut self.by_gotestsum),
                    Some((total, number)),
                    out,
                );
            }
            self.forget_command();
        } else if self.in_summary || matches!(text, "=== Failed" | "=== Skipped") {
            self.in_summary = true;
            gotestsum::read_result(text, number, &mut self.by_gotestsum);
        } else if let Some(name) = text.strip_prefix("=== RUN ") {
            if self.has_exited {
                self.end_nameless(out);
            }
            (self.package.is_verbose, self.is_verbose) = (true, true);
            self.package.tests.add(name.trim_start(), None, number);
        } else if let Some((verdict, name, seconds)) = result(text) {
            // Without -v, only failures are printed.
            if self.package.is_verbose || verdict == Verdict::Failed {
                self.package.tests.end(name, verdict, number).seconds = seconds;
            }
        } else if matches!(text, "PASS" | "FAIL") {
            self.has_exited = !self.package.tests.is_empty();
        } else if text.starts_with(NO_TESTS) {
            self.package.is_verbose = true;
        } else if let Some((name, end)) = package_end(text, number) {
            let mut package = self.take_package();
            package.is_verbose |= self.is_verbose && package.tests.is_empty();
            self.has_packages = true;
            self.has_uncounted |=
                !package.is_verbose && end.was_built && end.verdict != Verdict::Skipped;
            package.report(FORMAT.name, name, Some(end), out);
        } else if gotestsum::read_result(text, number, &mut self.by_gotestsum).is_none() {
            self.package.read_output(text, number);
        }
        Attention::every_line_if(self.package.lists_overdue)
    }

    fn finish(mut self: Box<Self>, out: &mut Extraction) {
        self.end_run(out);
        if self.has_uncounted {
            let message = "without -v, go test does not count its tests, so the totals hold only the failed ones";
            out.diagnose(DiagnosticKind::Unclear, None, message.to_owned());
        }
    }

    fn end_step(&mut self, out: &mut Extraction) -> bool {
        self.end_run(out);
        false
    }
}

impl GoTest {
    fn take_package(&mut self) -> Package {
        let failed = self.package.tests.tests.iter().filter(|t| t.verdict == Some(Verdict::Failed));
        self.failed_before.extend(failed.map(|test| test.name.clone()));
        self.has_exited = false;
        std::mem::take(&mut self.package)
    }

    fn end_run(&mut self, out: &mut Extraction) {
        // Jobs often search their output for failures, and print those again.
        let is_reprint = !self.package.is_verbose
            && self.package.tests.tests.iter().all(|test| self.failed_before.contains(&test.name));
        if !self.by_gotestsum.is_empty() && !self.has_packages {
            out.cut_off("gotestsum");
            gotestsum::report(std::mem::take(&mut self.by_gotestsum), None, out);
        } else if !is_reprint {
            if !self.has_exited || self.has_packages {
                out.cut_off("go test");
            }
            self.end_nameless(out);
        }
        self.forget_command();
    }

    fn forget_command(&mut self) {
        let Self { failed_before, has_uncounted, .. } = std::mem::take(self);
        *self = Self { failed_before, has_uncounted, ..Self::default() };
    }

    /// A test program that is run directly names no package.
    fn end_nameless(&mut self, out: &mut Extraction) {
        self.take_package().report(FORMAT.name, "", None, out);
    }
}

/// Reads `--- PASS: TestAdds (0.15s)`, to the front of which output can be glued.
fn result(text: &str) -> Option<(Verdict, &str, Option<f64>)> {
    let (before, rest) = text.cut_last("--- ")?;
    let (word, rest) = rest.split_at_checked("PASS: ".len())?;
    let verdict = match word {
        "PASS: " => Verdict::Passed,
        "FAIL: " => Verdict::Failed,
        "SKIP: " => Verdict::Skipped,
        _ => return None,
    };
    let (name, seconds) = split_duration(rest);
    // An indented result is a subtest's, or that of a run which a test started.
    let is_own =
        !before.starts_with([' ', '\t']) || before.trim_ascii().is_empty() && name.contains('/');
    (is_own && seconds.is_some() && !name.contains(' ')).then_some((verdict, name, seconds))
}

/// Reads `ok  example.org/shop 0.002s`, `FAIL example.org/shop [build failed]` and the like.
fn package_end(text: &str, line: u64) -> Option<(&str, End)> {
    let mut words = text.split_ascii_whitespace().filter(|_| !text.starts_with([' ', '\t']));
    let (status, name, after) = (words.next()?, words.next()?, words.next()?);
    let seconds = words::seconds(after);
    let has_run = seconds.is_some() || after == "(cached)";
    let was_built = !matches!(after, "[build" | "[setup");
    let verdict = match status {
        "?" | "ok" if text.contains("[no test") => Verdict::Skipped,
        "ok" if has_run => Verdict::Passed,
        "FAIL" if has_run || !was_built => Verdict::Failed,
        _ => return None,
    };
    Some((name, End { verdict, seconds, was_built, line }))
}
