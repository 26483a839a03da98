//! Parses the output of `dotnet test`, on VSTest or on Microsoft.Testing.Platform.
//!
//! A solution's projects run at once and share the console, so all that overlap are one run.

mod languages;
mod line_parsers;
mod translation;

use foldhash::HashMap;

use languages::{Language, marks};
use line_parsers::{FAILED, PASSED, SKIPPED, one_line_total, parse_assembly, result};

use super::suite_headings::{MAX_TITLE_BYTES, truncate_name};
use super::text_parsing::{Counts, FastSplit};
use super::{Format, Interest, Line, Output, Parser, Test, TestList, Trigger};
use crate::dotnet_result_parsing::{self, Assembly};
use crate::{DiagnosticKind, FailureKind, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "dotnet",
    runner: "dotnet",
    triggers: &[
        // The start of a run
        Trigger::Prefix(&["Starting test execution", "Test run for ", "Running tests from "]),
        // Results
        Trigger::Prefix(&["failed ", "passed "]),
        // Totals
        Trigger::Prefix(&["Test run summary: ", "Test summary: ", "Total tests: "]),
        Trigger::Prefix(&["Passed!", "Failed!", "Skipped!"]),
        // The terminal logger, which names no assembly
        Trigger::Prefix(&["A total of "]),
        Trigger::Suffix(&[TEST_ERROR]),
        // Other languages
        Trigger::Prefix(&marks(0)),
        Trigger::Suffix(&marks(0)),
        Trigger::Prefix(&marks(1)),
        Trigger::Suffix(&marks(1)),
        Trigger::Prefix(&marks(2)),
    ],
    parser: || Box::<DotnetTest>::default(),
};

/// The code of the build error with which the terminal logger reports a failed test.
const TEST_ERROR: &str = " TESTERROR:";

#[derive(Default)]
struct DotnetTest {
    /// The language of the run, unless it is English.
    language: Option<&'static Language>,
    /// Whether the message or trace of the test that failed last is being printed.
    in_failure: bool,
    /// Whether a line has ended with [`TEST_ERROR`], and the test is yet to be named.
    after_test_error: bool,
    tests: TestList,
    /// The assembly file and target framework that all test projects of this `dotnet test` run have
    /// in common. Either is `None` where the projects differ.
    shared: Option<Assembly>,
    /// The assembly of each test, by its line, where Microsoft.Testing.Platform names it.
    projects: HashMap<u64, Assembly>,
    /// The text read so far of a result line whose test name may contain line breaks, and the
    /// number of its first line.
    partial_name: Option<(String, u64)>,
    /// The numbers of projects that were announced, that began, that counted their files and that
    /// ended. Versions differ in which of these they print.
    announced: u64,
    begun: u64,
    matched: u64,
    ended: u64,
    /// The number of passed tests in the projects' totals read so far. `total` sums their other
    /// counts, and `line` is the line number of the last.
    passed: u64,
    total: Totals,
    line: u64,
    /// Whether a total's counts follow, one per line.
    in_total: bool,
    has_emitted: bool,
}

impl Parser for DotnetTest {
    fn line(&mut self, Line { number, text, after_blank }: Line<'_>, out: &mut Output) -> Interest {
        if self.language.is_none() && self.announced + self.matched == 0 && !text.starts_with(' ') {
            self.language = Language::of(text);
        }
        let translated = self.language.and_then(|language| language.translate(text));
        let text = translated.as_deref().unwrap_or(text);
        let words = text.trim_start();
        let in_failure = std::mem::take(&mut self.in_failure)
            && (text.starts_with(' ') || !after_blank && !text.contains(".dll (net"));
        let error = text.cut(TEST_ERROR).map(|(_, rest)| rest.trim_start());
        let error = error.or(self.after_test_error.then_some(words));
        let starts = |start: &str| words.starts_with(start);
        self.join_name(text, number);
        if let Some((verdict, name, seconds)) = result(text, self.is_open()) {
            self.tests.add(name, Some(verdict), number).seconds = seconds;
            self.in_failure = verdict == Verdict::Failed;
        } else if error.is_some_and(|error| self.read_test_error(error, number)) {
            self.in_failure = true;
        } else if self.in_total {
            let ends = starts("Total time: ") || starts("duration: ");
            self.add_counts(words, number);
            (self.in_total, self.ended) = (!ends, self.ended + u64::from(ends));
        } else if let Some(rest) = words.strip_prefix("Test run for ") {
            self.announced += 1;
            self.share(parse_assembly(rest).unwrap_or_default());
        } else if let Some(project) = text.strip_prefix("  from ").and_then(parse_assembly) {
            if let Some(test) = self.tests.last() {
                self.projects.entry(test.line).or_insert(project);
            }
            self.in_failure = in_failure;
        } else if starts("A total of ") && words.contains(" test files matched") {
            self.matched += 1;
            if self.matched > self.announced {
                self.share(Assembly::default());
            }
        } else if starts("Starting test execution") {
            self.begun += 1;
        } else if let Some(rest) =
            words.strip_prefix("Running tests from ").filter(|rest| rest.contains(".dll"))
        {
            self.share(parse_assembly(rest).unwrap_or_default());
            self.begun = self.begun.max(1);
        } else if starts("Test run summary: ")
            || starts("Total tests: ") && !words.contains("Passed")
        {
            self.in_total = self.is_open() || words.contains('!');
        } else if let Some(counts) = one_line_total(words) {
            // The terminal logger ends with the sum of what may have been printed already.
            if !starts("Test summary: ") {
                self.add_counts(counts, number);
                self.ended += 1;
            } else if !std::mem::take(&mut self.has_emitted) {
                self.add_counts(counts, number);
                self.ended = u64::MAX;
                self.emit(out);
                self.has_emitted = false;
            }
        } else if starts("The active test run was aborted") {
            out.diagnose(DiagnosticKind::Crashed, Some(number), "the test host crashed");
        } else if starts("No test is available in ")
            || starts("No test matches the given ")
            || starts("The following Tests are available")
        {
            self.ended += 1;
        } else if in_failure && !self.in_failure {
            self.read_failure(text);
        }
        if self.ended > 0 && !self.is_open() && !self.in_total {
            self.emit(out);
        }
        Interest::all_lines_if(
            self.is_open() || self.in_total || !self.tests.is_empty() || self.after_test_error,
        )
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        if self.is_open() || self.in_total {
            out.cut_off("dotnet test");
            self.emit(out);
        }
    }
}

impl DotnetTest {
    fn is_open(&self) -> bool {
        self.announced.max(self.begun).max(self.matched) > self.ended
    }

    /// Reads a line under a failed test.
    fn read_failure(&mut self, text: &str) {
        let Some(test) = self.tests.just_failed() else { return };
        let file = line_parsers::own_file(text, truncate_name(&test.name));
        let failure = test.failure_text();
        file.into_iter().for_each(|file| failure.set_file(file));
        let words = text.trim_start();
        if words == "Stack Trace:" {
            // Only an assertion's message has no type before it.
            failure.hint_kind(FailureKind::Assertion);
        }
        self.in_failure = words != "Standard Output Messages:";
        if self.in_failure && words != "Error Message:" {
            failure.line(text);
        }
    }

    /// Reads what follows the terminal logger's [`TEST_ERROR`], and returns whether it names a
    /// test. With a console logger too, the test has been printed already.
    fn read_test_error(&mut self, text: &str, line: u64) -> bool {
        if self.has_emitted || self.announced + self.matched > 0 {
            return false;
        }
        let error = line_parsers::logged_error(text);
        self.after_test_error = error.is_none();
        let Some((name, seconds, message)) = error else { return false };
        self.language = self.language.or_else(|| Language::of_error(text));
        let test = self.tests.add(name, Some(Verdict::Failed), line);
        test.seconds = Some(seconds);
        test.failure_text().line(message);
        self.begun = self.begun.max(1);
        true
    }

    /// Records a test project's assembly, and clears the run's common file name or target framework
    /// if this project's differs.
    fn share(&mut self, project: Assembly) {
        let shared = self.shared.get_or_insert_with(|| project.clone());
        shared.file.take_if(|file| project.file.as_ref() != Some(file));
        shared.framework.take_if(|framework| project.framework.as_ref() != Some(framework));
    }

    /// Adds a test whose name has line breaks, once a line ends with its duration.
    fn join_name(&mut self, text: &str, line: u64) {
        let start = self.partial_name.take();
        if ["  Passed ", "  Failed ", "  Skipped "].iter().any(|word| text.starts_with(word)) {
            let is_timed = matches!(result(text, true), Some((_, _, Some(_))));
            self.partial_name = (!is_timed && self.is_open()).then(|| (text.to_owned(), line));
        } else if let Some((start, first_line)) =
            start.filter(|(start, _)| start.len() < MAX_TITLE_BYTES && text != "  Error Message:")
        {
            let joined = format!("{start} {}", text.trim_start());
            let Some((verdict, name, seconds @ Some(_))) = result(&joined, true) else {
                self.partial_name = Some((joined, first_line));
                return;
            };
            // A first line of one word may already have been added as a whole name.
            let test = match self.tests.last_mut().filter(|test| test.line == first_line) {
                Some(test) => test,
                None => self.tests.add(name, Some(verdict), first_line),
            };
            name.clone_into(&mut test.name);
            test.seconds = seconds;
            self.in_failure = verdict == Verdict::Failed;
        }
    }

    fn add_counts(&mut self, text: &str, line: u64) {
        let counts = Counts::after_labels(text);
        self.passed += counts.sum(PASSED);
        self.total.failed += counts.sum(FAILED);
        self.total.skipped += counts.sum(SKIPPED);
        // After a crash the number of tests is `Unknown`, so the parts are added up.
        self.total.tests = self.passed + self.total.failed + self.total.skipped;
        self.line = line;
    }

    fn emit(&mut self, out: &mut Output) {
        let run = std::mem::replace(self, Self { has_emitted: true, ..Self::default() });
        let named = run.tests.len() as u64;
        // Totals of only some of the projects would hide the others' results.
        let covers = !run.is_open() && !run.in_total || run.total.tests > named;
        let closing = (run.line > 0 && covers).then_some((run.total, run.line));
        let shared = run.shared.unwrap_or_default();
        let project_of = |test: &Test| run.projects.get(&test.line).unwrap_or(&shared);
        let projects: Vec<&Assembly> = run.tests.iter().map(project_of).collect();
        // Every test has a verdict, so the results line up with the projects.
        let mut projects = projects.into_iter();
        run.tests.emit(FORMAT.name, closing, out, |name, verdict| {
            projects
                .next()
                .unwrap_or(&shared)
                .label(dotnet_result_parsing::displayed_result(name, verdict))
        });
    }
}
