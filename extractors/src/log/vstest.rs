//! `dotnet test`, on VSTest or on Microsoft.Testing.Platform.
//!
//! A solution's projects run at once and share the console, so all that overlap are one run.

use foldhash::HashMap;

use super::outline::{MAX_TITLE_BYTES, heading};
use super::roster::Roster;
use super::words::{self, Cut, Tally, split_duration};
use super::{Attention, Cue, Format, Line, Output, Parser};
use crate::{DiagnosticKind, TestResult, Totals, Verdict, dotnet, target_framework};

pub(super) const FORMAT: Format = Format {
    name: "dotnet",
    runner: "dotnet",
    cues: &[
        Cue::Starts("Starting test execution"),
        Cue::Starts("Test run for "),
        Cue::Starts("Running tests from "),
        Cue::Starts("Test run summary: "),
        Cue::Starts("Test summary: "),
        Cue::Starts("Total tests: "),
        Cue::Starts("Passed!"),
        Cue::Starts("Failed!"),
        Cue::Starts("Skipped!"),
        Cue::Starts("failed "),
        Cue::Starts("passed "),
    ],
    parser: || Box::<DotnetTest>::default(),
};

const TOTAL: &[&str] = &["Total", "Total tests", "total"];
const PASSED: &[&str] = &["Passed", "succeeded"];
const FAILED: &[&str] = &["Failed", "failed"];
const SKIPPED: &[&str] = &["Skipped", "skipped"];

#[derive(Default)]
struct DotnetTest {
    tests: Roster,
    /// What the projects of this run have in common.
    shared: Option<Project>,
    /// The project of each test, by its line, where Microsoft.Testing.Platform names it.
    projects: HashMap<u64, Project>,
    /// The lines so far of a result whose name may have line breaks, and the number of the first.
    unended: Option<(String, u64)>,
    /// Projects that were announced, that began and that ended. Versions differ in what they print.
    announced: u64,
    begun: u64,
    ended: u64,
    /// The parts of the total so far, and the line of the last.
    passed: u64,
    total: Totals,
    line: u64,
    /// A total's counts follow, one a line.
    in_total: bool,
    has_reported: bool,
}

#[derive(Clone, Default)]
struct Project {
    assembly: Option<String>,
    framework: Option<String>,
}

impl Parser for DotnetTest {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Output) -> Attention {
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
            self.share(Project::read(rest).unwrap_or_default());
        } else if let Some(project) = text.strip_prefix("  from ").and_then(Project::read) {
            if let Some(test) = self.tests.tests.last() {
                self.projects.entry(test.line).or_insert(project);
            }
        } else if starts("Starting test execution") {
            self.begun += 1;
        } else if let Some(rest) =
            words.strip_prefix("Running tests from ").filter(|rest| rest.contains(".dll"))
        {
            self.share(Project::read(rest).unwrap_or_default());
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
            } else if !std::mem::take(&mut self.has_reported) {
                self.add_counts(counts, number);
                self.ended = u64::MAX;
                self.report(out);
                self.has_reported = false;
            }
        } else if starts("The active test run was aborted") {
            out.diagnose(DiagnosticKind::Crashed, Some(number), "the test host crashed".to_owned());
        } else if starts("No test is available in ")
            || starts("No test matches the given ")
            || starts("The following Tests are available")
        {
            self.ended += 1;
        }
        if self.ended > 0 && !self.is_open() && !self.in_total {
            self.report(out);
        }
        Attention::every_line_if(self.is_open() || self.in_total || !self.tests.is_empty())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        if self.is_open() || self.in_total {
            out.cut_off("dotnet test");
            self.report(out);
        }
    }
}

impl DotnetTest {
    fn is_open(&self) -> bool {
        self.announced.max(self.begun) > self.ended
    }

    fn share(&mut self, project: Project) {
        let shared = self.shared.get_or_insert_with(|| project.clone());
        shared.assembly.take_if(|assembly| project.assembly.as_ref() != Some(assembly));
        shared.framework.take_if(|framework| project.framework.as_ref() != Some(framework));
    }

    /// Adds a test whose name has line breaks, once a line ends with its duration.
    fn join_name(&mut self, text: &str, line: u64) {
        let start = self.unended.take();
        if ["  Passed ", "  Failed ", "  Skipped "].iter().any(|word| text.starts_with(word)) {
            let is_timed = matches!(result(text, true), Some((_, _, Some(_))));
            self.unended = (!is_timed && self.is_open()).then(|| (text.to_owned(), line));
        } else if let Some((start, first_line)) =
            start.filter(|(start, _)| start.len() < MAX_TITLE_BYTES && text != "  Error Message:")
        {
            let joined = format!("{start} {}", text.trim_start());
            let Some((verdict, name, seconds @ Some(_))) = result(&joined, true) else {
                self.unended = Some((joined, first_line));
                return;
            };
            // A first line of one word was taken for a whole name.
            let test = match self.tests.tests.last_mut().filter(|test| test.line == first_line) {
                Some(test) => test,
                None => self.tests.add(name, Some(verdict), first_line),
            };
            name.clone_into(&mut test.name);
            test.seconds = seconds;
        }
    }

    fn add_counts(&mut self, text: &str, line: u64) {
        let counts = Tally::words_first(text);
        self.passed += counts.sum(PASSED);
        self.total.failed += counts.sum(FAILED);
        self.total.skipped += counts.sum(SKIPPED);
        // After a crash the number of tests is `Unknown`, so the parts are added up.
        self.total.tests = self.passed + self.total.failed + self.total.skipped;
        self.line = line;
    }

    fn report(&mut self, out: &mut Output) {
        let run = std::mem::replace(self, Self { has_reported: true, ..Self::default() });
        let named = run.tests.tests.len() as u64;
        // Totals of only some of the projects would hide the others' results.
        let covers = !run.is_open() && !run.in_total || run.total.tests > named;
        let closing = (run.line > 0 && covers).then_some((run.total, run.line));
        let shared = run.shared.unwrap_or_default();
        let projects: Vec<&Project> = run
            .tests
            .tests
            .iter()
            .map(|test| run.projects.get(&test.line).unwrap_or(&shared))
            .collect();
        // Every test has a verdict, and so a result.
        let mut projects = projects.into_iter();
        run.tests.report(FORMAT.name, closing, out, |name, verdict| {
            let Project { assembly, framework } = projects.next().unwrap_or(&shared).clone();
            TestResult {
                module: assembly,
                environment: framework,
                ..dotnet::displayed_result(name, verdict)
            }
        });
    }
}

impl Project {
    /// Reads `bin/Shop.Tests.dll (.NETCoreApp,Version=v8.0)` or `bin/Shop.Tests.dll (net8.0|x64)`.
    fn read(text: &str) -> Option<Self> {
        let (path, target) = text.strip_suffix(')')?.cut_last("(")?;
        let framework = match heading(target).split_once('|') {
            Some((framework, _)) => Some(framework.to_owned()),
            None => target_framework::of_full_name(heading(target)),
        };
        Some(Self {
            assembly: Some(heading(&dotnet::assembly(path.trim_end())?).to_owned()),
            framework: framework.map(|name| target_framework::with_platform(name, heading(path))),
        })
    }
}

/// The counts in `Passed!  - Failed: 0, Passed: 2, Skipped: 0, Total: 2, Duration: 1 ms` and in
/// its earlier and later forms.
fn one_line_total(text: &str) -> Option<&str> {
    let counts = match text.split_once('!') {
        Some(("Passed" | "Failed" | "Skipped", rest)) => rest.trim_start().strip_prefix("- ")?,
        _ => text
            .strip_prefix("Test summary: ")
            .or(Some(text).filter(|t| t.starts_with("Total tests: ")))?,
    };
    let tally = Tally::words_first(counts);
    (tally.has(SKIPPED) && (tally.has(TOTAL) || text.contains("Unknown"))).then_some(counts)
}

/// Reads `  Passed Shop.CartTests.Adds [150 ms]` or `passed Shop.CartTests.Adds (150ms)`.
fn result(text: &str, is_open: bool) -> Option<(Verdict, &str, Option<f64>)> {
    let (indent, words) = words::split_indent(text);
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
    let timed = timed.and_then(|(name, took)| match took.strip_prefix("< ") {
        // Under a millisecond.
        Some(_) => Some((name, 0.0)),
        None => Some((name, words::seconds(took)?)),
    });
    let (name, seconds) = timed.map_or((rest, None), |(name, seconds)| (name, Some(seconds)));
    // With no duration it may be a sentence, such as `Failed to load`. Before 16.3 the word is
    // padded, and not indented.
    let is_name = seconds.is_some() || !name.trim_start().split('(').next()?.contains(' ');
    let is_placed = indent == 2 || indent == 0 && rest.starts_with(' ');
    (is_open && is_placed && is_name).then_some((verdict, name.trim_start(), seconds))
}
