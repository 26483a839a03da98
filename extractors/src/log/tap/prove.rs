//! Parses the output of `prove` and Perl's Test::Harness into a result for each file. Their total
//! counts assertions.

use foldhash::HashMap;

use super::test_point::{TestPoint, plan};
use crate::log::suite_headings::truncate_name;
use crate::log::text_parsing::{FastSplit, parse_seconds, split_count};
use crate::log::{Format, Interest, Line, Output, Parser, Trigger};
use crate::{Granularity, TestResult, Totals, Verdict};

pub(in crate::log) const FORMAT: Format = Format {
    name: "prove",
    runner: "prove",
    triggers: &[
        Trigger::Prefix(&["t/", "./t/", "xt/", "Test Summary Report", "Files="]),
        Trigger::Suffix(&[" .. ok", ".t ... ok", ".... ok", " ..", ".t ...", "....", " CPU)"]),
    ],
    parser: || Box::<Prove>::default(),
};

#[derive(Default)]
struct Prove {
    files: Vec<TestResult>,
    indexes: HashMap<String, usize>,
    /// The file that has been named, and has no verdict yet.
    running: Option<String>,
    /// Whether the running file's own TAP is being printed, as with `--verbose`.
    is_verbose: bool,
    /// Whether a file is named like a Perl test, or timed as by `--timer`.
    is_sure: bool,
    in_summary: bool,
    /// The file of the summary's last entry, and the number of its assertions.
    summarized: Option<(String, u64)>,
}

impl Parser for Prove {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Output) -> Interest {
        if let Some(tests) = total(text) {
            self.emit(Some((tests, number)), out);
        } else if text == "Test Summary Report" {
            self.in_summary = true;
        } else if text.starts_with("Bailout called.") {
            out.interrupted("prove", number);
        } else if self.in_summary {
            self.read_summary(text);
        } else if let Some((file, status)) = split_file(text) {
            self.is_sure |= file.ends_with(".t") || status.ends_with(" CPU)");
            self.running = Some(truncate_name(file).to_owned());
            self.read_status(status);
        } else if self.running.is_some() {
            self.is_verbose |= text.starts_with("TAP version ")
                || plan(text).is_some()
                || TestPoint::parse(text).is_some();
            self.read_status(text);
            // Downloads print a file's name and dots too.
            self.running.take_if(|_| !self.is_sure && !self.is_verbose);
        }
        self.is_verbose &= self.running.is_some();
        let is_open = self.in_summary || self.running.is_some() || !self.files.is_empty();
        Interest::for_run(is_open, self.is_verbose)
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        if self.is_sure {
            out.cut_off("prove");
            self.emit(None, out);
        }
    }
}

impl Prove {
    /// Reads text that may give the running file's verdict.
    fn read_status(&mut self, text: &str) {
        let timed =
            text.strip_prefix("ok ").filter(|time| time.ends_with("ms") || time.ends_with(" CPU)"));
        let seconds = timed.and_then(|time| parse_seconds(time.split('(').next()?));
        let verdict = if text == "ok" || seconds.is_some() {
            Verdict::Passed
        } else if text.starts_with("skipped: ") {
            Verdict::Skipped
        } else if text.starts_with("Dubious, test returned ")
            || text.starts_with("Failed ") && text.ends_with(" subtests")
            || text == "No subtests run"
        {
            Verdict::Failed
        } else {
            return;
        };
        if let Some(file) = self.running.take() {
            let result = TestResult::of_case(&file, "", verdict, Granularity::Suite);
            self.put(TestResult { case: None, seconds, uncounted: true, ..result });
        }
    }

    /// Reads `t/cart.t (Wstat: 512 Tests: 5 Failed: 2)` and the reasons below it. A file is listed
    /// even if it has only passed a to-do test.
    fn read_summary(&mut self, text: &str) {
        let count = |label| Some(split_count(text.cut(label)?.1)?.0);
        let mut failed = 0;
        if let Some((file, _)) = text.cut("(Wstat: ") {
            self.summarized =
                count(" Tests: ").map(|tests| (truncate_name(file.trim()).into(), tests));
            failed = count(" Failed: ").unwrap_or(0);
        } else if text.starts_with("  Non-zero ") || text.starts_with("  Parse errors: ") {
            failed = 1;
        }
        if let Some((file, tests)) = self.summarized.take_if(|_| failed > 0) {
            let counts = Totals { tests: tests.max(failed), failed, skipped: 0 };
            self.put(TestResult::of_suite(file, counts, Granularity::Suite));
        }
    }

    /// Adds a file's result, or replaces its earlier one.
    fn put(&mut self, result: TestResult) {
        let index = *self.indexes.entry(result.suite.clone()).or_insert(self.files.len());
        match self.files.get_mut(index) {
            Some(earlier) => *earlier = result,
            None => self.files.push(result),
        }
    }

    /// Adds the run to the output. `closing` is the number of assertions, and its line.
    fn emit(&mut self, closing: Option<(u64, u64)>, out: &mut Output) {
        let Self { mut files, .. } = std::mem::take(self);
        let named = Totals::of(&files);
        let total = |tests: u64| Totals {
            tests: tests.max(named.tests - named.skipped),
            skipped: 0,
            ..named
        };
        let closing = closing.map(|(tests, line)| (total(tests), line));
        // `--QUIET` names only the failed files.
        let partial = files.iter().all(|file| file.failures > 0)
            && closing.is_some_and(|(total, _)| total.tests > named.tests);
        files.iter_mut().for_each(|file| file.partial = partial);
        out.add_run(FORMAT.name, files, closing, None);
    }
}

/// Splits `[19:29:13] t/cart.t ...... ok` into the file and its status. The time is optional.
fn split_file(text: &str) -> Option<(&str, &str)> {
    let stamped = text.strip_prefix('[').and_then(|rest| rest.get(8..)?.strip_prefix("] "));
    let (file, rest) = stamped.unwrap_or(text).split_once(' ')?;
    let status = rest.strip_prefix("..")?.trim_start_matches('.');
    let (_, extension) = file.rsplit_once('.')?;
    let is_file =
        (1..=4).contains(&extension.len()) && extension.bytes().all(|b| b.is_ascii_lowercase());
    (is_file && (status.is_empty() || status.starts_with(' '))).then(|| (file, status.trim_start()))
}

/// Returns the number of assertions in `Files=3, Tests=7,  0 wallclock secs`.
fn total(text: &str) -> Option<u64> {
    let (_, rest) = split_count(text.strip_prefix("Files=")?)?;
    Some(split_count(rest.strip_prefix(", Tests=")?)?.0)
}
