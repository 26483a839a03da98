//! Parses Jest's output into a result for each file, or with `--verbose`, for each test.
//!
//! A test's suite is its file, and its case is its full name: its titles joined by spaces.

mod verbose_output;

use foldhash::{HashMap, HashSet};

use verbose_output::Tree;

use super::result_collector::names_most_passes;
use super::suite_headings::{MAX_TITLE_BYTES, truncate_name};
use super::text_parsing::{Counts, FastSplit, parse_seconds, split_count, split_indent};
use super::{ClosingTotal, Format, Interest, Line, Output, Parser, Trigger};
use crate::failure::FailureText;
use crate::{FailureKind, Granularity, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "jest",
    runner: "jest",
    triggers: &[
        // Files
        Trigger::Prefix(&["PASS ", "FAIL ", "RUNS ", RETRIED]),
        // The end of a run
        Trigger::Prefix(&["Time: ", "Ran all test suites", INTERRUPTED]),
        Trigger::Suffix(&[" total", "s)"]),
    ],
    parser: || Box::<Jest>::default(),
};

/// The prefix that `logErrorsBeforeRetry` prints with a retried test's name, before its file's
/// results.
const RETRIED: &str = "LOGGING RETRY ERRORS  ";
const INTERRUPTED: &str = "Test run was interrupted.";
const EXTENSIONS: &[&str] =
    &["js", "jsx", "ts", "tsx", "mjs", "cjs", "mts", "cts", "vue", "coffee", "es6"];

#[derive(Default)]
struct Jest {
    results: Vec<TestResult>,
    /// The file that is being printed.
    file: Option<File>,
    /// Whether Jest is printing its `Summary of all failing tests`, which repeats failures already
    /// read.
    in_summary: bool,
    /// The names of the tests that Jest says it retried. It prints them before their file's
    /// heading, so they belong to the next file.
    retried: HashSet<String>,
    /// How many files were printed as passed, and how many files Jest counts. Some reporters print
    /// only those that fail.
    passed_files: u64,
    file_total: Totals,
    closing: ClosingTotal,
    seconds: Option<f64>,
    /// Whether Jest runs in a terminal, where it keeps redrawing the totals so far.
    is_live: bool,
}

/// A test file, while its results are being printed.
#[derive(Default)]
struct File {
    project: Option<String>,
    path: String,
    failed: bool,
    seconds: Option<f64>,
    tree: Tree,
    retried: HashSet<String>,
    /// The name and text of each failure.
    failures: Vec<(String, FailureText)>,
    /// Whether the text of the last failure is being printed.
    in_failure: bool,
    /// Whether the next line may continue the last failed test's name, from its `●` heading. It may
    /// until the failure's message begins.
    in_heading: bool,
    would_not_run: bool,
}

impl Parser for Jest {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let Line { number, text, .. } = line;
        self.file_total = total_after("Test Suites: ", text).unwrap_or(self.file_total);
        if let Some(file) = File::read(text) {
            if self.closing.take_if(|_| self.is_live).is_none() && self.closing.is_some() {
                self.emit(out);
            }
            self.end_file();
            let retried = std::mem::take(&mut self.retried);
            self.file = Some(File { retried, ..file }).filter(|_| !self.in_summary);
        } else if let Some(total) = total(text) {
            if self.closing.is_some() && !self.is_live {
                self.emit(out);
            }
            self.end_file();
            (self.closing, self.in_summary) = (Some((total, number)), false);
        } else if let Some(filter) = text.strip_prefix("Ran all test suites") {
            out.job.ran_subset |= filter.starts_with(' ') && !filter.starts_with(" in ");
            self.emit(out);
        } else if let Some(name) = text.trim_start().strip_prefix(RETRIED) {
            self.end_file();
            self.retried.insert(name.to_owned());
        } else if text.starts_with(INTERRUPTED) {
            out.interrupted("Jest", number);
        } else if let Some(time) = text.strip_prefix("Time: ").filter(|_| self.closing.is_some()) {
            self.seconds = time.split(',').next().and_then(parse_seconds);
        } else if text.starts_with(" RUNS ") {
            self.is_live = true;
        } else if text == "Summary of all failing tests" {
            self.end_file();
            self.in_summary = true;
        } else if let Some(file) = &mut self.file {
            file.line(line, out);
        }
        match &self.file {
            // Mocha prints the same tree.
            Some(file) if file.tree.is_open() => Interest::AllLinesExclusive,
            file => Interest::all_lines_if(file.is_some() || self.in_summary),
        }
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.emit(out);
    }
}

impl Jest {
    fn end_file(&mut self) {
        let Some(mut file) = self.file.take() else { return };
        self.passed_files += u64::from(!file.failed);
        // A test gets a heading for each of its errors.
        file.failures.dedup_by(|(later, _), (earlier, _)| later == earlier);
        let File { project, path, failed, seconds, tree, mut retried, failures, .. } = file;
        // Any retried test that is not among the failures has passed.
        failures.iter().for_each(|(case, _)| _ = retried.remove(case));
        if !tree.tests.is_empty() {
            let mut texts: HashMap<_, _> = failures.into_iter().rev().collect();
            for test in tree.tests {
                let mut result = TestResult {
                    module: project.clone(),
                    seconds: test.seconds,
                    flaky: test.verdict == Verdict::Passed && retried.contains(&test.name),
                    ..TestResult::of_case(&path, &test.name, test.verdict, Granularity::Case)
                };
                if test.verdict == Verdict::Failed
                    && let Some(text) = texts.remove(&test.name)
                {
                    text.add_to(&mut result, None);
                }
                self.results.push(result);
            }
        } else if !file.would_not_run || !failures.is_empty() {
            // For a name with line breaks, only the first line is in `retried`.
            let flaky = !retried.is_empty() && !failed;
            let cases = failures.iter().map(|(case, _)| case.clone()).collect();
            let mut result = TestResult::of_uncounted_suite(&path, failed, cases);
            failures.iter().for_each(|(case, text)| text.add_to(&mut result, Some(case)));
            self.results.push(TestResult { module: project, seconds, flaky, ..result });
        }
    }

    fn emit(&mut self, out: &mut Output) {
        let has_begun = self.file.is_some() || !self.results.is_empty();
        self.end_file();
        let Self { mut results, passed_files, file_total, closing, seconds, .. } =
            std::mem::take(self);
        let partial = !names_most_passes(passed_files, file_total);
        results.iter_mut().for_each(|result| result.partial = partial);
        if has_begun || closing.is_some() {
            if closing.is_none() {
                out.cut_off("Jest");
            }
            if closing.is_none() && results.iter().all(|result| result.case.is_none()) {
                out.note_format(FORMAT.name);
                results.into_iter().for_each(|file| out.add_uncounted(FORMAT.name, file));
            } else {
                out.add_run(FORMAT.name, results, closing, seconds);
            }
        }
    }
}

impl File {
    /// Parses a file's heading: `PASS project test/cart.test.js (5.8 s)`. A test's output may come
    /// before it on the same line.
    fn read(text: &str) -> Option<Self> {
        let at = text.find("PASS ").or_else(|| text.find("FAIL "))?;
        let before = &text[..at];
        let (status, rest) = text[at..].split_at(4);
        if before.len() > 1 && before.ends_with(' ') {
            return None;
        }
        let details = rest.strip_suffix(')').and_then(|rest| rest.cut_last(" ("));
        let (names, details) = details.unwrap_or((rest, ""));
        let (project, path) = split_project(names)?;
        path.rsplit_once('.').filter(|(_, extension)| EXTENSIONS.contains(extension))?;
        // Vitest and nextest print other text between the status and the file.
        if project.contains(['>', '[', '|']) {
            return None;
        }
        let project = truncate_name(project.trim());
        Some(Self {
            project: (!project.is_empty()).then(|| project.to_owned()),
            path: truncate_name(path.trim_start_matches("./")).replace('\\', "/"),
            failed: status == "FAIL",
            seconds: details.split(", ").next().and_then(parse_seconds),
            ..Self::default()
        })
    }

    fn line(&mut self, Line { number, text, after_blank }: Line<'_>, out: &mut Output) {
        let (indent, words) = split_indent(text);
        self.tree.line(text, after_blank);
        let was_in_heading = std::mem::take(&mut self.in_heading);
        self.in_failure &= indent >= 4 || was_in_heading;
        if let (2, Some(title)) = (indent, words.strip_prefix("● ")) {
            self.in_failure = false;
            if title == "Test suite failed to run" {
                self.would_not_run = true;
                out.suite_failure(number, &format!("{} failed to run", self.path));
            } else if self.failed && title != "Console" && !title.starts_with("Cannot log after") {
                let mut text = FailureText::default();
                text.set_file(&self.path);
                // Jest leaves out the type of a plain `Error`.
                text.hint_kind(FailureKind::Error);
                self.failures.push((title.replace(" › ", " "), text));
                (self.in_heading, self.in_failure) = (true, true);
            }
        } else if let Some((case, failure)) = self.failures.last_mut().filter(|_| self.in_failure) {
            // The message under it is indented by four or more.
            self.in_heading = was_in_heading
                && indent < 4
                && !text.starts_with("Test Suites: ")
                && case.len() < MAX_TITLE_BYTES;
            if self.in_heading {
                case.push(' ');
                case.push_str(&words.replace(" › ", " "));
            } else if indent >= 4 {
                failure.line(text);
            }
        }
    }
}

/// Splits `project test/cart.test.js` into the project and the path. A folder before the last space
/// is part of a path with spaces, as in `test/big cart.test.js`, unless it is an npm package's
/// scope, such as `@shop/`.
fn split_project(names: &str) -> Option<(&str, &str)> {
    let (project, file) = names.rsplit_once(' ')?;
    let folder = project.find('/').filter(|_| !file.contains('/') && !project.contains(['@', '>']));
    match folder.and_then(|slash| project[..slash].rfind(' ')) {
        Some(space) => Some((&names[..space], &names[space + 1..])),
        None => Some((project, file)),
    }
}

/// Parses Jest's total, after any tool's prefix:
/// `Tests: 5 failed, 1 skipped, 1 todo, 7 passed, 14 total`.
fn total(text: &str) -> Option<Totals> {
    if text.ends_with("s)") { legacy_total(text) } else { total_after("Tests:  ", text) }
}

fn total_after(label: &str, text: &str) -> Option<Totals> {
    let counts =
        Counts::before_labels(text.strip_suffix(" total").and_then(|_| text.cut(label))?.1);
    counts.has(&["total"]).then(|| counts.totals(&["total"], &["failed"], &["skipped", "todo"]))
}

/// Parses the total of Jest before 16:
/// `2 tests failed, 3 tests passed (5 total in 2 test suites, run time 0.9s)`.
fn legacy_total(text: &str) -> Option<Totals> {
    let (counts, rest) = text.trim_start_matches([' ', '›']).cut(" passed (")?;
    let (tests, _) = split_count(rest).filter(|(_, rest)| rest.starts_with(" total"))?;
    let counts = Counts::before_labels(counts);
    let failed = counts.sum(&["test failed", "tests failed"]);
    let skipped = tests.saturating_sub(failed + counts.sum(&["test", "tests"]));
    Some(Totals { tests, failed, skipped })
}
