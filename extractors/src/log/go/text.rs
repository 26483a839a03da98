//! Parses the plain-text output of `go test`, in which a package is named only by the line that
//! ends it.

use foldhash::HashSet;

use super::gotestsum::Gotestsum;
use super::{Package, PackageEnd, TEXT_FORMAT_NAME, verdict_of};
use crate::log::text_parsing::{FastSplit, parse_seconds, split_duration};
use crate::log::{Format, Interest, Line, Output, Parser, Trigger};
use crate::{DiagnosticKind, Verdict};

pub(in crate::log) const FORMAT: Format = Format {
    name: TEXT_FORMAT_NAME,
    runner: "go",
    triggers: &[
        // Tests and packages
        Trigger::Prefix(&["=== RUN", "PASS", "FAIL", "ok  ", "ok \t", "ok\t", NO_TESTS]),
        Trigger::Suffix(&["s)", "[no test files]"]),
        Trigger::Prefix(&["=== CONT", "=== NAME"]),
        // Crashes and time-outs
        Trigger::Prefix(&["panic: ", "fatal error: ", "signal: ", "running tests:"]),
        // gotestsum
        Trigger::Prefix(&["=== Failed", "=== Skipped", "DONE "]),
    ],
    parser: || Box::<GoTest>::default(),
};

const NO_TESTS: &str = "testing: warning: no tests to run";

#[derive(Default)]
struct GoTest {
    package: Package,
    /// Whether the test program has printed its final `PASS` or `FAIL`.
    has_exited: bool,
    /// Whether gotestsum's summary is being printed, which repeats results.
    in_summary: bool,
    gotestsum: Gotestsum,
    failed_before: HashSet<String>,
    has_uncounted: bool,
    has_ended_package: bool,
    /// Whether the current command has printed `=== RUN`, as `go test -v` does. If so, a package
    /// that names no test has no tests.
    is_verbose: bool,
}

impl Parser for GoTest {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Output) -> Interest {
        self.gotestsum.note_start(out);
        if self.gotestsum.read_total(text, number, out).is_some() {
            self.forget_command();
        } else if self.in_summary || matches!(text, "=== Failed" | "=== Skipped") {
            self.in_summary = true;
            if self.gotestsum.read_result(text, number).is_none() {
                self.gotestsum.read_log(text);
            }
        } else if self.package.is_log(text) {
            self.package.read_output(text, number);
        } else if let Some(name) = text.strip_prefix("=== CONT").or(text.strip_prefix("=== NAME")) {
            name.trim_start().clone_into(&mut self.package.printing);
        } else if let Some(name) = text.strip_prefix("=== RUN") {
            if self.has_exited {
                self.end_nameless(out);
            }
            (self.package.is_verbose, self.is_verbose) = (true, true);
            let name = name.trim_start_matches([':', ' ']);
            self.package.tests.add(name, None, number);
            name.clone_into(&mut self.package.printing);
        } else if let Some((before, verdict, name, seconds)) = result(text) {
            // An indented result is a subtest's, or follows output, or is that of a run which a
            // test started. Without -v, only failures are printed.
            let is_own = !before.starts_with([' ', '\t'])
                || before.trim_ascii().is_empty() && name.contains('/')
                || self.package.tests.running().is_some_and(|test| test.name == name);
            if is_own && (self.package.is_verbose || verdict == Verdict::Failed) {
                self.package.end_test(name, verdict, seconds, number);
            }
        } else if matches!(text, "PASS" | "FAIL") {
            self.package.printing.clear();
            self.has_exited = self.package.tests.last().is_some_and(|test| test.verdict.is_some());
        } else if text.starts_with(NO_TESTS) {
            self.package.is_verbose = true;
        } else if let Some((name, end)) = package_end(text, number) {
            let mut package = self.take_package();
            package.is_verbose |= self.is_verbose && package.tests.is_empty();
            self.has_uncounted |=
                !package.is_verbose && end.was_built && end.verdict != Verdict::Skipped;
            self.has_ended_package = true;
            package.emit(FORMAT.name, name, Some(end), out);
        } else if self.gotestsum.read_result(text, number).is_none() {
            self.package.read_output(text, number);
        }
        if self.package.tests.running().is_some() && !self.package.lists_timed_out {
            return Interest::AllLinesExclusive;
        }
        let is_printing = self.in_summary || !self.package.printing.is_empty();
        Interest::all_lines_if(self.package.lists_timed_out || is_printing)
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.end_run(out);
        if self.has_uncounted {
            let message = "without -v, go test does not count its tests, so the totals hold only the failed ones";
            out.diagnose(DiagnosticKind::Unclear, None, message);
        }
    }

    fn end_command(&mut self, out: &mut Output) -> bool {
        self.end_run(out);
        false
    }
}

impl GoTest {
    fn take_package(&mut self) -> Package {
        let failed = self.package.tests.iter().filter(|t| t.verdict == Some(Verdict::Failed));
        self.failed_before.extend(failed.map(|test| test.name.clone()));
        self.has_exited = false;
        std::mem::take(&mut self.package)
    }

    fn end_run(&mut self, out: &mut Output) {
        // Jobs often search their output for failures, and print those again.
        let is_duplicate = !self.package.is_verbose
            && self.package.tests.iter().all(|test| self.failed_before.contains(&test.name));
        let in_gotestsum = std::mem::take(&mut self.gotestsum).finish(out);
        if !in_gotestsum && !is_duplicate {
            if !self.has_exited || self.has_ended_package {
                out.cut_off("go test");
            }
            self.end_nameless(out);
        }
        self.forget_command();
    }

    fn forget_command(&mut self) {
        let Self { failed_before, has_uncounted, gotestsum, .. } = std::mem::take(self);
        *self = Self { failed_before, has_uncounted, gotestsum, ..Self::default() };
    }

    /// Adds the current package's results to the output with an empty package name. No line names
    /// the package when, for example, a test program is run directly.
    fn end_nameless(&mut self, out: &mut Output) {
        self.take_package().emit(FORMAT.name, "", None, out);
    }
}

/// Parses `--- PASS: TestAdds (0.15s)` into any other output before it on the line, the verdict,
/// the test's name and the duration.
fn result(text: &str) -> Option<(&str, Verdict, &str, Option<f64>)> {
    let (before, rest) = text.strip_suffix(')').and_then(|_| text.cut_last("--- "))?;
    let (word, rest) = rest.split_at_checked("PASS: ".len())?;
    let verdict = verdict_of(word.strip_suffix(": ")?)?;
    let (name, seconds) = split_duration(rest);
    (seconds.is_some() && !name.contains(' ')).then_some((before, verdict, name, seconds))
}

/// Parses the line that ends a package, such as `ok  example.org/shop 0.002s` or
/// `FAIL example.org/shop [build failed]`.
fn package_end(text: &str, line: u64) -> Option<(&str, PackageEnd)> {
    let mut words = text.split_ascii_whitespace().filter(|_| !text.starts_with([' ', '\t']));
    let status = words.next()?;
    let name = words.next()?;
    let after = words.next()?;
    let seconds = parse_seconds(after);
    let has_run = seconds.is_some() || after == "(cached)";
    let was_built = !matches!(after, "[build" | "[setup");
    let verdict = match status {
        "?" | "ok" if text.contains("[no test") => Verdict::Skipped,
        "ok" if has_run => Verdict::Passed,
        "FAIL" if has_run || !was_built => Verdict::Failed,
        _ => return None,
    };
    Some((name, PackageEnd { verdict, seconds, was_built, line }))
}
