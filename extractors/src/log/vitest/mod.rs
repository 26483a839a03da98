//! Parses Vitest's output into a result for each file, or with the verbose reporter, for each case.
//! The dot reporter names only the failed cases.
//!
//! A test's suite is its file, and its case is its titles joined by ` > `, as in Vitest's XML. Its
//! module is its project.

mod lines;

use foldhash::HashMap;

use super::text_parsing::{FastSplit, split_indent};
use super::{ClosingTotal, Format, Interest, Line, Output, Parser, Trigger};
use crate::failure::FailureText;
use crate::{FailureKind, TestResult, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "vitest",
    runner: "vitest",
    triggers: &[Trigger::Prefix(&["RUN  v", "DEV  v", "Test Files  "])],
    parser: || Box::<Vitest>::default(),
};

#[derive(Default)]
struct Vitest {
    is_open: bool,
    /// Whether `cat` prints the run. A diff's `+ Received` looks like the echo of a later command.
    is_in_file: bool,
    files: Vec<TestResult>,
    cases: Vec<TestResult>,
    section: Section,
    /// The errors in the list of failed tests, each with the tests that it failed.
    errors: Vec<(Vec<TestResult>, FailureText)>,
    /// Whether the last error is still being printed.
    in_error: bool,
}

/// The part of a run's output that is being printed.
#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Results,
    FailedSuites,
    FailedTests,
    UnhandledErrors,
    Totals,
}

impl Parser for Vitest {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let (indent, text) = split_indent(line.text);
        if is_banner(text) {
            self.emit(None, out);
            self.is_open = true;
            self.is_in_file = out.duplicates.prints_a_file;
        } else if text.starts_with("Test Files  ") {
            self.section = Section::Totals;
        } else if self.section == Section::Totals {
            if let Some((total, is_short)) = text.strip_prefix("Tests  ").and_then(lines::total) {
                if is_short {
                    out.interrupted("Vitest", line.number);
                }
                self.emit(Some((total, line.number)), out);
            }
        } else if text.starts_with("No test files found") || text == "BENCH  Summary" {
            *self = Self::default();
        } else if text.starts_with('⎯') {
            self.read_rule(text, line.number, out);
        } else if self.section != Section::Results {
            self.read_error(line, out);
        } else if let Some(result) = (indent <= 1).then(|| lines::result(text)).flatten() {
            if result.case.is_some() { &mut self.cases } else { &mut self.files }.push(result);
        }
        Interest::all_lines_if(self.is_open || self.section == Section::Totals)
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.emit(None, out);
    }
}

impl Vitest {
    /// Reads a horizontal rule, which ends an error and may name the next section.
    fn read_rule(&mut self, text: &str, line: u64, out: &mut Output) {
        self.in_error = false;
        let title = text.trim_matches(['⎯', ' ']);
        if title.starts_with("Failed Suites") {
            self.section = Section::FailedSuites;
        } else if title.starts_with("Failed Tests") {
            self.section = Section::FailedTests;
        } else if title == "Unhandled Errors" {
            self.section = Section::UnhandledErrors;
            out.suite_failure(line, "Vitest caught errors outside its tests");
        }
    }

    fn read_error(&mut self, line: Line<'_>, out: &mut Output) {
        let text = line.text.trim_start();
        match (text.strip_prefix("FAIL  "), self.section) {
            (Some(name), Section::FailedSuites) => {
                let name = name.cut(" [ ").map_or(name, |(file, _)| file).trim_start();
                out.suite_failure(line.number, &format!("{name} failed outside its tests"));
            }
            (Some(name), Section::FailedTests) => {
                let Some(test) = lines::named(name, Verdict::Failed) else { return };
                // Tests that failed alike are listed together above their error.
                match self.errors.last_mut().filter(|(_, error)| self.in_error && error.is_empty())
                {
                    Some((tests, _)) => tests.push(test),
                    None => self.errors.push((vec![test], FailureText::default())),
                }
                self.in_error = true;
            }
            _ => {
                let Some((_, error)) = self.errors.last_mut().filter(|_| self.in_error) else {
                    return;
                };
                match text.strip_prefix("❯ ").map(|frame| (frame, frame.rsplit_once(' '))) {
                    Some((_, Some((function, place)))) => {
                        error.line(&format!("at {function} ({place})"))
                    }
                    Some((place, None)) => error.line(&format!("at {place}")),
                    None if text.starts_with("TestTimeoutError: ") => {
                        error.set_kind(FailureKind::Timeout);
                        error.line(text);
                    }
                    None => error.line(line.text),
                }
            }
        }
    }

    fn emit(&mut self, closing: ClosingTotal, out: &mut Output) {
        let Self { is_open, is_in_file, mut files, cases, errors, .. } = std::mem::take(self);
        match closing {
            None if is_open => out.cut_off("Vitest"),
            None => return,
            Some(_) => {}
        }
        // A file that fails to load has no tests.
        files.retain(|file| file.count > 0);
        let mut results = if cases.is_empty() { files } else { cases };
        let partial = results.is_empty() && closing.is_none_or(|(total, _)| total.passed() > 0);
        add_errors(&mut results, errors, partial);
        out.duplicates.prints_a_file |= is_in_file;
        out.add_run(FORMAT.name, results, closing, None);
    }
}

/// Adds each listed failure to the result of its case or file, or else as a result of its own.
fn add_errors(
    results: &mut Vec<TestResult>,
    errors: Vec<(Vec<TestResult>, FailureText)>,
    partial: bool,
) {
    let key = |test: &TestResult| (test.module.clone(), test.suite.clone(), test.case.clone());
    let failed = results.iter().enumerate().filter(|(_, result)| result.failures > 0);
    let mut indexes: HashMap<_, _> = failed.map(|(index, result)| (key(result), index)).collect();
    for (tests, error) in errors {
        for test in tests {
            let file = indexes.get(&(test.module.clone(), test.suite.clone(), None)).copied();
            // A test is listed once for each of its errors.
            let listed = indexes.get(&key(&test)).copied();
            let index = listed.or(file).unwrap_or(results.len());
            indexes.insert(key(&test), index);
            match results.get_mut(index) {
                Some(file) if file.case.is_none() && listed.is_none() => {
                    error.add_to(file, test.case.as_deref());
                    file.failed_cases.extend(test.case);
                }
                Some(case) if case.case.is_some() && case.failure_details.is_empty() => {
                    error.add_to(case, None);
                }
                Some(_) => {}
                None => {
                    results.push(TestResult { partial, ..test });
                    error.add_to(&mut results[index], None);
                }
            }
        }
    }
}

/// Returns whether a line starts a run, as `RUN  v3.2.4 /shop` does.
fn is_banner(text: &str) -> bool {
    let version = text.strip_prefix("RUN  v").or_else(|| text.strip_prefix("DEV  v"));
    version.is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
}
