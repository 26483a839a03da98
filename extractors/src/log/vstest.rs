//! Parses the output of `dotnet test`, on VSTest or on Microsoft.Testing.Platform.
//!
//! A solution's projects run at once and share the console, so all that overlap are one run.

use foldhash::HashMap;

use super::suite_headings::{MAX_TITLE_BYTES, truncate_name};
use super::text_parsing::{Counts, FastSplit, parse_seconds, split_duration, split_indent};
use super::{Format, Interest, Line, Output, Parser, Test, TestList, Trigger};
use crate::dotnet_result_parsing::{self, Assembly};
use crate::{DiagnosticKind, Totals, Verdict, target_framework};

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
    ],
    parser: || Box::<DotnetTest>::default(),
};

const TOTAL: &[&str] = &["Total", "Total tests", "total"];
const PASSED: &[&str] = &["Passed", "succeeded"];
const FAILED: &[&str] = &["Failed", "failed"];
const SKIPPED: &[&str] = &["Skipped", "skipped"];

#[derive(Default)]
struct DotnetTest {
    tests: TestList,
    /// The assembly file and target framework that all test projects of this `dotnet test` run have
    /// in common. Either is `None` where the projects differ.
    shared: Option<Assembly>,
    /// The assembly of each test, by its line, where Microsoft.Testing.Platform names it.
    projects: HashMap<u64, Assembly>,
    /// The text read so far of a result line whose test name may contain line breaks, and the
    /// number of its first line.
    partial_name: Option<(String, u64)>,
    /// The numbers of projects that were announced, that began and that ended. Versions differ in
    /// which of these they print.
    announced: u64,
    begun: u64,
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
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Output) -> Interest {
        let words = text.trim_start();
        let starts = |start: &str| words.starts_with(start);
        self.join_name(text, number);
        if let Some((verdict, name, seconds)) = result(text, self.is_open()) {
            self.tests.add(name, Some(verdict), number).seconds = seconds;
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
        }
        if self.ended > 0 && !self.is_open() && !self.in_total {
            self.emit(out);
        }
        Interest::all_lines_if(self.is_open() || self.in_total || !self.tests.is_empty())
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
        self.announced.max(self.begun) > self.ended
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

/// Parses `bin/Shop.Tests.dll (.NETCoreApp,Version=v8.0)` or `bin/Shop.Tests.dll (net8.0|x64)`.
fn parse_assembly(text: &str) -> Option<Assembly> {
    let (path, target) = text.strip_suffix(')')?.cut_last("(")?;
    let framework = match truncate_name(target).split_once('|') {
        Some((framework, _)) => Some(framework.to_owned()),
        None => target_framework::of_full_name(truncate_name(target)),
    };
    Some(Assembly {
        file: Some(
            truncate_name(&dotnet_result_parsing::assembly_file(path.trim_end())?).to_owned(),
        ),
        framework: framework.map(|name| target_framework::with_platform(name, truncate_name(path))),
    })
}

/// Returns the counts in `Passed!  - Failed: 0, Passed: 2, Skipped: 0, Total: 2, Duration: 1 ms`,
/// or in its earlier and later forms.
fn one_line_total(text: &str) -> Option<&str> {
    let counts = match text.split_once('!') {
        Some(("Passed" | "Failed" | "Skipped", rest)) => rest.trim_start().strip_prefix("- ")?,
        _ if text.starts_with("Total tests: ") => text,
        _ => text.strip_prefix("Test summary: ")?,
    };
    let printed = Counts::after_labels(counts);
    (printed.has(SKIPPED) && (printed.has(TOTAL) || text.contains("Unknown"))).then_some(counts)
}

/// Parses a test's result line: `  Passed Shop.CartTests.Adds [150 ms]` or
/// `passed Shop.CartTests.Adds (150ms)`.
fn result(text: &str, is_open: bool) -> Option<(Verdict, &str, Option<f64>)> {
    let (indent, words) = split_indent(text);
    let (word, rest) = words.split_once(' ')?;
    let verdict = match word {
        "Passed" | "passed" | "√" | "✓" => Verdict::Passed,
        "Failed" | "failed" | "X" => Verdict::Failed,
        "Skipped" | "skipped" | "!" => Verdict::Skipped,
        _ => return None,
    };
    if indent == 0 && word.starts_with(char::is_lowercase) {
        let (name, seconds) = split_duration(rest.trim_start_matches("(canceled) "));
        return seconds.map(|_| (verdict, name, seconds));
    }
    let timed = rest.strip_suffix(']').and_then(|rest| rest.cut_last(" ["));
    let timed = timed.and_then(|(name, duration)| match duration.strip_prefix("< ") {
        // Under a millisecond.
        Some(_) => Some((name, 0.0)),
        None => Some((name, parse_seconds(duration)?)),
    });
    let (name, seconds) = timed.map_or((rest, None), |(name, seconds)| (name, Some(seconds)));
    // With no duration it may be a sentence, such as `Failed to load`. Before 16.3 the word is
    // padded, and not indented.
    let is_name = seconds.is_some() || !name.trim_start().split('(').next()?.contains(' ');
    let is_aligned = indent == 2 || indent == 0 && rest.starts_with(' ');
    (is_open && is_aligned && is_name).then_some((verdict, name.trim_start(), seconds))
}
