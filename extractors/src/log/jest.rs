//! Jest: a result for each file, or with `--verbose`, for each test.
//!
//! A test's suite is its file, and its case is its full name: its titles joined by spaces.

use super::outline::{Outline, heading};
use super::roster::Closing;
use super::words::{self, Cut, Tally, split_count, split_duration, split_indent};
use super::{Attention, Cue, Format, Line, Parser};
use crate::{Extraction, Granularity, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "jest",
    runner: "jest",
    cues: &[
        Cue::Starts("PASS "),
        Cue::Starts("FAIL "),
        Cue::Starts("RUNS "),
        Cue::Ends(" total"),
        Cue::Ends("s)"),
        Cue::Starts("Ran all test suites"),
    ],
    parser: || Box::<Jest>::default(),
};

const EXTENSIONS: &[&str] =
    &["js", "jsx", "ts", "tsx", "mjs", "cjs", "mts", "cts", "vue", "coffee", "es6"];

#[derive(Default)]
struct Jest {
    results: Vec<TestResult>,
    /// The file that is being printed.
    file: Option<File>,
    /// Failures are being printed a second time.
    in_summary: bool,
    closing: Closing,
    /// In a terminal, the totals so far are drawn again and again.
    is_live: bool,
}

struct File {
    project: Option<String>,
    path: String,
    failed: bool,
    seconds: Option<f64>,
    outline: Outline,
    in_tree: bool,
    tests: Vec<TestResult>,
    failed_cases: Vec<String>,
    would_not_run: bool,
}

impl Parser for Jest {
    fn line(&mut self, line: Line<'_>, out: &mut Extraction) -> Attention {
        let Line { number, text, .. } = line;
        if let Some(file) = File::read(text) {
            if self.closing.take_if(|_| self.is_live).is_none() && self.closing.is_some() {
                self.report(out);
            }
            self.end_file();
            self.file = Some(file).filter(|_| !self.in_summary);
        } else if let Some(total) = total(text) {
            if self.closing.is_some() && !self.is_live {
                self.report(out);
            }
            self.end_file();
            (self.closing, self.in_summary) = (Some((total, number)), false);
        } else if text.starts_with("Ran all test suites") {
            self.report(out);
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
            Some(file) if file.in_tree && file.outline.depth() + file.tests.len() > 0 => {
                Attention::Sole
            }
            file => Attention::every_line_if(file.is_some() || self.in_summary),
        }
    }

    fn finish(mut self: Box<Self>, out: &mut Extraction) {
        self.report(out);
    }
}

impl Jest {
    fn end_file(&mut self) {
        let Some(file) = self.file.take() else { return };
        if !file.tests.is_empty() {
            self.results.extend(file.tests);
        } else if !file.would_not_run || !file.failed_cases.is_empty() {
            let result = TestResult::of_uncounted_suite(&file.path, file.failed, file.failed_cases);
            self.results.push(TestResult { module: file.project, seconds: file.seconds, ..result });
        }
    }

    fn report(&mut self, out: &mut Extraction) {
        let has_begun = self.file.is_some() || !self.results.is_empty();
        self.end_file();
        let Self { results, closing, .. } = std::mem::take(self);
        if has_begun || closing.is_some() {
            if closing.is_none() {
                out.cut_off("Jest");
            }
            if closing.is_none() && results.iter().all(|result| result.case.is_none()) {
                out.note_format(FORMAT.name);
                results.into_iter().for_each(|file| out.add_uncounted(FORMAT.name, file));
            } else {
                out.add_run(FORMAT.name, results, closing);
            }
        }
    }
}

impl File {
    /// Reads `PASS project test/cart.test.js (5.8 s)`. A test's output can be glued to the front.
    fn read(text: &str) -> Option<Self> {
        let at = text.find("PASS ").or_else(|| text.find("FAIL "))?;
        let (before, (status, rest)) = (&text[..at], text[at..].split_at(4));
        if before.len() > 1 && before.ends_with(' ') {
            return None;
        }
        let details = rest.strip_suffix(')').and_then(|rest| rest.cut_last(" ("));
        let (names, details) = details.unwrap_or((rest, ""));
        let (project, path) = names.rsplit_once(' ')?;
        path.rsplit_once('.').filter(|(_, extension)| EXTENSIONS.contains(extension))?;
        // Vitest and nextest print other things between.
        if project.contains(['>', '[', '|']) {
            return None;
        }
        Some(Self {
            project: Some(heading(project.trim()))
                .filter(|name| !name.is_empty())
                .map(str::to_owned),
            path: heading(path.trim_start_matches("./")).replace('\\', "/"),
            failed: status == "FAIL",
            seconds: details.split(", ").next().and_then(words::seconds),
            outline: Outline::default(),
            in_tree: true,
            tests: Vec::new(),
            failed_cases: Vec::new(),
            would_not_run: false,
        })
    }

    fn line(&mut self, Line { number, text, after_blank }: Line<'_>, out: &mut Extraction) {
        let (indent, words) = split_indent(text);
        self.in_tree &= !after_blank && !words.starts_with('●');
        if let (2, Some(title)) = (indent, words.strip_prefix("● ")) {
            if title == "Test suite failed to run" {
                self.would_not_run = true;
                out.suite_failure(number, format!("{} failed to run", self.path));
            } else if self.failed && title != "Console" && !title.starts_with("Cannot log after") {
                // A test gets a heading for each of its errors.
                let case = title.replace(" › ", " ");
                if self.failed_cases.last() != Some(&case) {
                    self.failed_cases.push(case);
                }
            }
        } else if self.in_tree && indent >= 2 {
            self.read_tree(indent / 2 - 1, words);
        }
    }

    fn read_tree(&mut self, depth: usize, text: &str) {
        let (verdict, title) = match text.split_once(' ') {
            Some(("✓" | "√", title)) => (Verdict::Passed, title),
            Some(("✕" | "×", title)) => (Verdict::Failed, title),
            Some(("○" | "✎", rest)) => {
                let title = rest.split_once(' ').map_or(rest, |(_, title)| title);
                // Before 24, skipped tests are only counted.
                if matches!(split_count(title), Some((_, " test" | " tests"))) {
                    return;
                }
                (Verdict::Skipped, title)
            }
            _ => return self.outline.enter(depth, text),
        };
        let (title, seconds) =
            if title.ends_with("s)") { split_duration(title) } else { (title, None) };
        let case = match self.outline.above(depth) {
            "" => title.to_owned(),
            path => format!("{path} {title}"),
        };
        let result = TestResult::of_case(&self.path, &case, verdict, Granularity::Case);
        self.tests.push(TestResult { module: self.project.clone(), seconds, ..result });
    }
}

/// Reads `Tests: 5 failed, 1 skipped, 1 todo, 7 passed, 14 total`, after any tool's prefix.
fn total(text: &str) -> Option<Totals> {
    if text.ends_with("s)") {
        return early_total(text);
    }
    let counts = Tally::counts_first(text.strip_suffix(" total").and(text.cut("Tests:  "))?.1);
    counts.has(&["total"]).then(|| Totals {
        tests: counts.sum(&["total"]),
        failed: counts.sum(&["failed"]),
        skipped: counts.sum(&["skipped", "todo"]),
    })
}

/// Before 16: `2 tests failed, 3 tests passed (5 total in 2 test suites, run time 0.9s)`.
fn early_total(text: &str) -> Option<Totals> {
    let (counts, rest) = text.trim_start_matches([' ', '›']).cut(" passed (")?;
    let (tests, _) = split_count(rest).filter(|(_, rest)| rest.starts_with(" total"))?;
    let counts = Tally::counts_first(counts);
    let failed = counts.sum(&["test failed", "tests failed"]);
    Some(Totals {
        tests,
        failed,
        skipped: tests.saturating_sub(failed + counts.sum(&["test", "tests"])),
    })
}
