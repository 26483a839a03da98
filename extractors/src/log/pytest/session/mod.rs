//! Reads one pytest session, section by section.
//!
//! A [`Session`] first records what each section prints: `progress` reads the lines printed while
//! tests run, `failures` the tracebacks, and this module the other closing sections. When the session ends, `results` combines those
//! records, and `rootdir` makes their paths relative to pytest's root folder.

mod failures;
mod progress;
mod results;
mod rootdir;

use foldhash::{HashMap, HashSet};

use super::node_id;
use super::outcomes::{OUTCOMES, subtest_outcome};
use super::progress_rows::ProgressRows;
use crate::Verdict;
use crate::log::suite_headings::truncate_name;
use crate::log::text_parsing::{FastSplit, parse_seconds};
use crate::log::{ClosingTotal, Line, TestList};

const SEPARATORS: [char; 2] = ['/', '\\'];

/// The section of pytest's output that is being printed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Section {
    #[default]
    Progress,
    /// Tracebacks and captured output, which can hold anything.
    Failures,
    Durations,
    Summary,
    /// The report of the plugin `flaky`.
    Retries,
    Other,
}

/// Everything that one run of pytest has printed so far.
#[derive(Default)]
pub(super) struct Session {
    pub(super) has_heading: bool,
    pub(super) section: Section,
    pub(super) closing: ClosingTotal,
    /// Whether the session's command has ended while the log continues.
    pub(super) has_exited: bool,
    pub(super) seconds: Option<f64>,
    /// The session's `rootdir`, or empty if it prints none.
    root: String,
    /// The folder into which the session wrote its JUnit report.
    report_folder: Option<String>,
    /// Whether the session runs only the tests that failed before, as `--last-failed` asks.
    is_last_failed: bool,
    /// The line that says that the session was interrupted.
    interruption: Option<u64>,
    /// The line that says that pytest or a worker died.
    crash: Option<u64>,
    has_progress: bool,
    reached_100: bool,
    is_verbose: bool,
    tests: TestList,
    /// The tests whose latest attempt failed, and that will be tried again.
    rerun: HashSet<String>,
    /// The length of `tests` when the latest `RERUN` or `RETRY` outcome was read. If it has not
    /// changed, another such outcome is for the same test.
    rerun_at: Option<usize>,
    /// The outcome on the running test's line, if other text followed it. It counts unless pytest
    /// prints another, which shows that it was the test's own output.
    unsure_outcome: Option<&'static str>,
    /// The tests with a failed subtest, each with its line.
    failed_subtests: Vec<(String, u64)>,
    /// The functions that the plugin `flaky` ran again. It names no file or class.
    retried_functions: HashSet<String>,
    rows: ProgressRows,
    /// Whether the entries of the current section are failures.
    lists_failures: bool,
    /// The sections under `FAILURES` and `ERRORS`.
    reports: Vec<failures::Report>,
    /// Whether the last of `reports` is being printed.
    in_report: bool,
    /// The files that could not be collected, each with its line.
    uncollected: Vec<(String, u64)>,
    /// The durations from `--durations`, by node id: the sum of each test's set-up, call and
    /// tear-down seconds, and the number of the first line that lists it.
    durations: HashMap<String, (f64, u64)>,
}

/// Returns whether a title is that of a section that pytest prints after the tests, such as
/// `FAILURES`. With `-q`, that can be the first sign of a session.
pub(super) fn is_closing_section(title: &str) -> bool {
    matches!(title, "FAILURES" | "ERRORS" | "short test summary info") || lists_durations(title)
}

/// Returns the title of a pytest section heading that has no `=` signs around it. With version 1.4
/// of the `py` library, a title that fills the line gets only a leading space.
pub(super) fn unruled_title(text: &str) -> Option<&str> {
    const FILLS_LINE: usize = 76;
    text.strip_prefix(' ').filter(|words| words.len() >= FILLS_LINE && !words.starts_with(' '))
}

fn lists_durations(title: &str) -> bool {
    title.starts_with("slowest ") && title.ends_with("durations")
}

/// Returns whether a line such as `!!! KeyboardInterrupt !!!` shows an interruption. Stopping at a
/// failure, as `-x` asks, is not one.
pub(super) fn is_interruption(text: &str) -> bool {
    let reasons = ["KeyboardInterrupt", "Interrupted: ", "Exit: ", "session-timeout: "];
    text.starts_with('!')
        && text.ends_with('!')
        && reasons.iter().any(|reason| text.contains(reason))
        && !text.contains("stopping after ")
}

/// Returns the folder in `rootdir: /home/ci/shop, configfile: tox.ini`.
fn root_folder(text: &str) -> Option<&str> {
    text.strip_prefix("rootdir: ")?.split(", ").next().map(truncate_name)
}

/// Returns the folder in `--- generated xml file: /home/ci/report.xml ---`.
fn report_folder(text: &str) -> Option<&str> {
    let path = text.trim_start_matches('-').strip_prefix(" generated xml file: ")?;
    let path = path.cut_last(" -").map_or(path, |(path, _)| path);
    path.rsplit_once(SEPARATORS).map(|(folder, _)| folder)
}

/// Returns whether a line such as `run-last-failure: rerun previous 2 failures` says that only
/// failed tests run. If `first` follows, all tests run.
fn announces_last_failed(text: &str) -> bool {
    text.starts_with("run-last-failure: rerun previous ") && !text.contains(" first")
}

impl Session {
    pub(super) fn new(has_heading: bool) -> Self {
        Self { has_heading, ..Self::default() }
    }

    /// Returns whether the log shows the session's heading or progress, and not only its end.
    pub(super) fn shows_start(&self) -> bool {
        self.has_heading || self.has_progress
    }

    /// Returns the last component of the session's `rootdir`.
    fn package(&self) -> Option<String> {
        self.root.rsplit(SEPARATORS).find(|part| !part.is_empty()).map(str::to_owned)
    }

    /// Returns whether a test is running: `-v` has named it, or its file's progress row is open.
    pub(super) fn is_in_test(&mut self) -> bool {
        let is_running = self.tests.running().is_some() || self.rows.is_in_row && !self.is_verbose;
        self.has_heading && self.section == Section::Progress && is_running
    }

    /// Switches to the section with this title, if pytest has one.
    pub(super) fn enter(&mut self, title: &str) {
        let section = match title {
            "FAILURES" | "ERRORS" | "PASSES" | "XFAILURES" | "XPASSES" => Section::Failures,
            "short test summary info" => Section::Summary,
            _ if lists_durations(title) => Section::Durations,
            _ if title.contains("warning") && title.contains(" summary") => Section::Other,
            // A test can print a heading of its own.
            _ => return,
        };
        self.accept_unsure_outcome();
        // An interruption is reported last, so an earlier one was a test's own output.
        self.interruption = None;
        self.in_report = false;
        (self.section, self.lists_failures) = (section, matches!(title, "FAILURES" | "ERRORS"));
    }

    /// Reads a line of the current section.
    pub(super) fn line(&mut self, Line { number, text, .. }: Line<'_>) {
        if let Some(folder) = report_folder(text) {
            self.report_folder = Some(folder.to_owned());
        }
        match self.section {
            _ if is_interruption(text) => self.interruption = Some(number),
            _ if text == "===Flaky Test Report===" => self.section = Section::Retries,
            Section::Retries => self.read_retry(text),
            Section::Progress if self.root.is_empty() && text.starts_with("rootdir: ") => {
                root_folder(text).unwrap_or_default().clone_into(&mut self.root);
            }
            Section::Progress if announces_last_failed(text) => self.is_last_failed = true,
            Section::Progress => self.read_progress(text, number),
            Section::Failures if self.lists_failures => self.read_failure(text, number),
            Section::Durations => _ = self.read_duration(text, number),
            Section::Summary => _ = self.read_listed(text, number),
            Section::Failures | Section::Other => {}
        }
    }

    /// Reads a line of `--durations`: `0.15s call     id`.
    fn read_duration(&mut self, text: &str, line: u64) -> Option<()> {
        let (duration, rest) = text.split_once(' ')?;
        let id = rest.split_once(' ')?.1.trim_start();
        let seconds = parse_seconds(duration).filter(|_| id.contains("::"))?;
        match self.durations.get_mut(id) {
            // Each part is printed to the hundredth.
            Some((sum, _)) => *sum = ((*sum + seconds) * 100.0).round() / 100.0,
            None => _ = self.durations.insert(id.to_owned(), (seconds, line)),
        }
        Some(())
    }

    /// Reads a line of the short summary: `FAILED id - message`.
    fn read_listed(&mut self, text: &str, line: u64) -> Option<()> {
        let (word, rest) = text.split_once(' ')?;
        let ((id, message), verdict) = match OUTCOMES.iter().find(|(known, _)| *known == word) {
            Some(&(_, verdict)) => (node_id::split_id(rest)?, verdict?),
            None if subtest_outcome(text)? == "SUBFAIL" => {
                ((node_id::find_id(text)?, ""), Verdict::Failed)
            }
            None => return None,
        };
        let test = self.tests.merge_mention(id, verdict, line);
        if verdict == Verdict::Failed && test.failure.is_none() {
            failures::read_summary_message(test, message, word == "ERROR");
        }
        Some(())
    }

    /// Reads a line of `flaky`'s report: `test_adds failed (1 runs remaining out of 2).`
    fn read_retry(&mut self, text: &str) {
        let retried =
            text.cut_last(" failed (").filter(|(_, rest)| rest.contains(" runs remaining "));
        self.retried_functions.extend(retried.map(|(name, _)| name.to_owned()));
    }

    /// Marks a test as failed, from a line of pytest-sugar's closing list of failures, such as
    /// `tests/test_cart.py:4 TestCoupon.test_prices`.
    pub(super) fn read_sugar_failure(&mut self, text: &str, line: u64) -> Option<()> {
        let (location, title) = text.split_once(' ')?;
        let id = node_id::from_title(location.rsplit_once(':')?.0, title);
        self.tests.merge_mention(&id, Verdict::Failed, line);
        Some(())
    }
}
