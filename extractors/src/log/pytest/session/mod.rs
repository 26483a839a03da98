//! One run of pytest, section by section.

mod progress;
mod results;
mod root;

use foldhash::{HashMap, HashSet};

use super::marks::Files;
use super::node;
use crate::Verdict;
use crate::log::Line;
use crate::log::outline::heading;
use crate::log::roster::{Closing, Roster};
use crate::log::words::{self, Cut};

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

#[derive(Default)]
pub(super) struct Session {
    pub(super) has_heading: bool,
    pub(super) section: Section,
    pub(super) closing: Closing,
    /// Its command has ended, and the log goes on.
    pub(super) has_exited: bool,
    pub(super) seconds: Option<f64>,
    /// Its `rootdir`, or empty if it prints none.
    root: String,
    /// The folder into which it wrote its JUnit report.
    report_folder: Option<String>,
    /// It runs only the tests that failed before, as `--last-failed` asks.
    is_last_failed: bool,
    /// The lines on which it says that it was interrupted, or that it or a worker died.
    interruption: Option<u64>,
    crash: Option<u64>,
    has_progress: bool,
    reached_100: bool,
    is_verbose: bool,
    tests: Roster,
    /// Those whose latest attempt failed, and that will be tried again.
    rerun: HashSet<String>,
    /// How many tests there were when the last of them was tried again.
    rerun_at: Option<usize>,
    /// The tests with a failed subtest, each with its line.
    failed_subtests: Vec<(String, u64)>,
    /// The functions that `flaky` ran again. It names no file or class.
    retried_functions: HashSet<String>,
    files: Files,
    /// Whether the entries of the current section are failures.
    lists_failures: bool,
    /// The headings under `FAILURES`, and those under `ERRORS`, each with its line.
    failure_titles: Vec<(String, u64)>,
    error_titles: Vec<(String, u64)>,
    uncollected: Vec<(String, u64)>,
    /// Set-up, call and tear-down together, by id, with the line of the first.
    durations: HashMap<String, (f64, u64)>,
}

pub(super) fn opens_report(title: &str) -> bool {
    matches!(title, "FAILURES" | "ERRORS" | "short test summary info") || lists_durations(title)
}

/// With py 1.4, a title that fills the line gets no rule, only the space before it.
pub(super) fn unruled_title(text: &str) -> Option<&str> {
    const FILLS_LINE: usize = 76;
    text.strip_prefix(' ').filter(|words| words.len() >= FILLS_LINE && !words.starts_with(' '))
}

fn lists_durations(title: &str) -> bool {
    title.starts_with("slowest ") && title.ends_with("durations")
}

/// Reads `!!! KeyboardInterrupt !!!` and the like. Stopping at a failure, as `-x` asks, is none.
pub(super) fn is_interruption(text: &str) -> bool {
    let reasons = ["KeyboardInterrupt", "Interrupted: ", "Exit: ", "session-timeout: "];
    text.starts_with('!')
        && text.ends_with('!')
        && reasons.iter().any(|reason| text.contains(reason))
        && !text.contains("stopping after ")
}

/// Reads `rootdir: /home/ci/shop, configfile: tox.ini`.
fn root_folder(text: &str) -> Option<&str> {
    text.strip_prefix("rootdir: ")?.split(", ").next().map(heading)
}

/// Reads `run-last-failure: rerun previous 2 failures`. With `first` after that, all tests run.
fn announces_last_failed(text: &str) -> bool {
    text.starts_with("run-last-failure: rerun previous ") && !text.contains(" first")
}

impl Session {
    pub(super) fn new(has_heading: bool) -> Self {
        Self { has_heading, ..Self::default() }
    }

    pub(super) fn shows_start(&self) -> bool {
        self.has_heading || self.has_progress
    }

    /// The last part of its `rootdir`.
    fn package(&self) -> Option<String> {
        self.root.rsplit(['/', '\\']).find(|part| !part.is_empty()).map(str::to_owned)
    }

    /// Whether a test is running: `-v` has named it, or its file's row of marks is open.
    pub(super) fn is_in_test(&mut self) -> bool {
        let is_running = self.tests.running().is_some() || self.files.is_in_row && !self.is_verbose;
        self.has_heading && self.section == Section::Progress && is_running
    }

    pub(super) fn enter(&mut self, title: &str) {
        let section = match title {
            "FAILURES" | "ERRORS" | "PASSES" | "XFAILURES" | "XPASSES" => Section::Failures,
            "short test summary info" => Section::Summary,
            _ if lists_durations(title) => Section::Durations,
            _ if title.contains("warning") && title.contains(" summary") => Section::Other,
            // A test can print a rule of its own.
            _ => return,
        };
        // An interruption is reported last, so an earlier one was a test's own output.
        self.interruption = None;
        (self.section, self.lists_failures) = (section, matches!(title, "FAILURES" | "ERRORS"));
    }

    pub(super) fn line(&mut self, Line { number, text, .. }: Line<'_>) {
        if let Some(folder) = root::report_folder(text) {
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
            Section::Failures if self.lists_failures => self.read_title(text, number),
            Section::Durations => _ = self.read_duration(text, number),
            Section::Summary => _ = self.read_listed(text, number),
            Section::Failures | Section::Other => {}
        }
    }

    /// Reads `____ ERROR at setup of test_starts ____`.
    fn read_title(&mut self, text: &str, line: u64) {
        let ruled = || {
            let inside = text.strip_prefix('_')?.strip_suffix('_')?.trim_matches('_');
            inside.strip_prefix(' ')?.strip_suffix(' ')
        };
        let is_name = |title: &&str| {
            title.starts_with("ERROR ")
                || title.split('[').next().is_some_and(words::is_dotted_name)
        };
        let title = ruled().or_else(|| unruled_title(text).filter(is_name));
        // A row of `_ _ _` parts the frames of a traceback.
        let Some(title) = title.filter(|title| !title.starts_with("_ ")) else { return };
        let (list, name) = if let Some(file) = title.strip_prefix("ERROR collecting ") {
            (&mut self.uncollected, file)
        } else if let Some((_, name)) = title.strip_prefix("ERROR at ").and_then(|t| t.cut(" of "))
        {
            (&mut self.error_titles, name)
        } else {
            (&mut self.failure_titles, title)
        };
        list.push((name.to_owned(), line));
    }

    /// Reads `0.15s call     id`.
    fn read_duration(&mut self, text: &str, line: u64) -> Option<()> {
        let (duration, rest) = text.split_once(' ')?;
        let id = rest.split_once(' ')?.1.trim_start();
        let seconds = words::seconds(duration).filter(|_| id.contains("::"))?;
        match self.durations.get_mut(id) {
            // Each part is printed to the hundredth.
            Some((sum, _)) => *sum = ((*sum + seconds) * 100.0).round() / 100.0,
            None => _ = self.durations.insert(id.to_owned(), (seconds, line)),
        }
        Some(())
    }

    /// Reads `FAILED id - message`.
    fn read_listed(&mut self, text: &str, line: u64) -> Option<()> {
        let (word, rest) = text.split_once(' ')?;
        match progress::OUTCOMES.iter().find(|(known, _)| *known == word) {
            Some(&(_, verdict)) => self.tests.mention(node::split_id(rest)?.0, verdict?, line),
            None if progress::subtest_outcome(text)? == "SUBFAIL" => {
                self.tests.mention(node::find_id(text)?, Verdict::Failed, line)
            }
            None => return None,
        };
        Some(())
    }

    /// Reads `test_adds failed (1 runs remaining out of 2).`
    fn read_retry(&mut self, text: &str) {
        let retried =
            text.cut_last(" failed (").filter(|(_, rest)| rest.contains(" runs remaining "));
        self.retried_functions.extend(retried.map(|(name, _)| name.to_owned()));
    }

    /// Reads pytest-sugar's `tests/test_cart.py:4 TestCoupon.test_prices`.
    pub(super) fn read_located(&mut self, text: &str, line: u64) -> Option<()> {
        let (place, title) = text.split_once(' ')?;
        self.tests.mention(
            &node::from_title(place.rsplit_once(':')?.0, title),
            Verdict::Failed,
            line,
        );
        Some(())
    }
}
