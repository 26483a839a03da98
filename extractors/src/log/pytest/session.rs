//! One run of pytest, section by section.

use foldhash::{HashMap, HashSet};

use super::marks::{self, Files};
use super::{FORMAT, node};
use crate::log::Line;
use crate::log::roster::{Closing, Roster, names_nearly_all};
use crate::log::words::{self, Cut, split_count};
use crate::{Extraction, Granularity, TestResult, Verdict};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Section {
    #[default]
    Progress,
    /// Tracebacks and captured output, which can hold anything.
    Failures,
    Durations,
    Summary,
    Other,
}

#[derive(Default)]
pub(super) struct Session {
    pub(super) has_heading: bool,
    pub(super) section: Section,
    pub(super) closing: Closing,
    /// Its command has ended, and the log goes on.
    pub(super) has_exited: bool,
    has_progress: bool,
    reached_100: bool,
    is_verbose: bool,
    tests: Roster,
    /// Those whose latest attempt failed, and that will be tried again.
    rerun: HashSet<String>,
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

/// The words for an outcome. The short summary of early versions uses the shorter ones.
const OUTCOMES: &[(&str, Option<Verdict>)] = &[
    ("PASSED", Some(Verdict::Passed)),
    ("FAILED", Some(Verdict::Failed)),
    ("ERROR", Some(Verdict::Failed)),
    ("SKIPPED", Some(Verdict::Skipped)),
    ("XFAIL", Some(Verdict::Skipped)),
    ("xfail", Some(Verdict::Skipped)),
    ("XPASS", Some(Verdict::Passed)),
    ("FAIL", Some(Verdict::Failed)),
    ("RERUN", None),
];

impl Session {
    pub(super) fn new(has_heading: bool) -> Self {
        Self { has_heading, ..Self::default() }
    }

    pub(super) fn shows_start(&self) -> bool {
        self.has_heading || self.has_progress
    }

    pub(super) fn enter(&mut self, title: &str) {
        let section = match title {
            "FAILURES" | "ERRORS" | "PASSES" | "XFAILURES" | "XPASSES" => Section::Failures,
            "short test summary info" => Section::Summary,
            _ if lists_durations(title) => Section::Durations,
            _ if title.starts_with("warnings summary") => Section::Other,
            // A test can print a rule of its own.
            _ => return,
        };
        (self.section, self.lists_failures) = (section, matches!(title, "FAILURES" | "ERRORS"));
    }

    pub(super) fn line(&mut self, Line { number, text, .. }: Line<'_>) {
        match self.section {
            Section::Progress => self.read_progress(text, number),
            Section::Failures if self.lists_failures => self.read_title(text, number),
            Section::Durations => _ = self.read_duration(text, number),
            Section::Summary => _ = self.read_listed(text, number),
            Section::Failures | Section::Other => {}
        }
    }

    fn read_progress(&mut self, text: &str, line: u64) {
        self.has_progress = true;
        self.reached_100 = self.reached_100 || text.ends_with("[100%]");
        if let Some(report) = text.strip_prefix("[gw") {
            // xdist: `[gw0] [ 6%] PASSED id`.
            let report = report.cut("] ").map_or("", |(_, rest)| rest);
            let report = report.strip_prefix('[').and_then(|r| r.cut("] ")).map_or(report, |r| r.1);
            if let Some((word, id)) = report.split_once(' ').filter(|(_, id)| id.contains("::")) {
                let id = id.cut(" <- ").map_or(id, |(id, _)| id);
                self.take_outcome(id, word, line);
            }
            return;
        }
        let text = marks::without_percentage(text);
        let early = early_id(text);
        let named = early.as_ref().map(|(id, rest)| (id.as_str(), *rest));
        if let Some((id, rest)) = named.or_else(|| node::split_id(text)) {
            let word = outcome_ending(rest).filter(|_| !rest.starts_with(" SUB"));
            if !word.is_some_and(|word| self.take_outcome(id, word, line))
                && self.tests.running().is_none_or(|test| test.name != id)
            {
                self.tests.add(id, None, line);
            }
        } else if let Some(test) = self.tests.running() {
            // With -s or live logs, the outcome follows the test's output.
            if let Some(word) = outcome_ending(text).filter(|word| is_sure(text, word)) {
                let id = test.name.clone();
                self.take_outcome(&id, word, line);
            }
        } else if !self.is_verbose {
            self.files.line(text, line);
        } else if let ("ERROR", Some(test)) = (text, self.tests.tests.last_mut()) {
            test.verdict = Some(Verdict::Failed);
        }
    }

    fn take_outcome(&mut self, id: &str, word: &str, line: u64) -> bool {
        let Some(&(_, verdict)) = OUTCOMES.iter().find(|(known, _)| *known == word) else {
            return false;
        };
        self.is_verbose = true;
        match verdict {
            None => {
                // A failed tear-down is tried again after the test's own outcome.
                self.tests.find(id).into_iter().for_each(|test| test.verdict = None);
                self.rerun.insert(id.to_owned());
            }
            Some(verdict) if word == "ERROR" || !self.rerun.is_empty() && self.rerun.remove(id) => {
                let test = self.tests.mention(id, verdict, line);
                test.flaky = test.verdict == Some(Verdict::Passed);
            }
            Some(verdict) => _ = self.tests.end(id, verdict, line),
        }
        true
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
        let (word, mut rest) = text.split_once(' ')?;
        let verdict = if word.starts_with("SUBFAIL") {
            rest = &rest[rest[..rest.find("::")?].rfind(' ').map_or(0, |space| space + 1)..];
            Verdict::Failed
        } else {
            OUTCOMES.iter().find(|(known, _)| *known == word)?.1?
        };
        self.tests.mention(node::split_id(rest)?.0, verdict, line);
        Some(())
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

    pub(super) fn finish(mut self, out: &mut Extraction) {
        if self.closing.is_none()
            && !self.shows_start()
            && self.tests.is_empty()
            && self.failure_titles.is_empty()
        {
            // Other tools print `=== ERRORS ===` too.
            return;
        }
        if self.closing.is_none() && self.has_exited && self.reached_100 && !self.has_heading {
            // With -qq there is no total but the marks.
            self.closing = Some((self.files.all, self.files.last_line));
        }
        for (file, line) in &self.uncollected {
            out.suite_failure(*line, format!("{file} could not be collected"));
        }
        if self.closing.is_none() {
            out.cut_off("pytest");
        }
        self.settle_unfinished();
        let has_marks = self.keep_sound_marks();
        if !self.is_verbose {
            self.name_failures_by_title(has_marks);
            self.pass_the_timed();
        }
        let passed = self.tests.count(Verdict::Passed);
        if has_marks && self.closing.is_none_or(|(total, _)| !names_nearly_all(passed, total)) {
            return out.add_run(FORMAT.name, self.results_by_file(), self.closing);
        }
        if !self.durations.is_empty() {
            for test in &mut self.tests.tests {
                test.seconds = self.durations.get(&test.name).map(|&(seconds, _)| seconds);
            }
        }
        self.tests.report(FORMAT.name, self.closing, out, node::result);
    }

    fn settle_unfinished(&mut self) {
        let Some((total, _)) = self.closing else { return };
        self.tests.pass_the_rest(total);
        // Output can mention a test, too.
        if !self.is_verbose {
            self.tests.retain(|test| test.verdict.is_some());
        }
    }

    /// Whether the marks can be trusted: they add up, or nothing but marks was printed.
    fn keep_sound_marks(&mut self) -> bool {
        let sum = self.files.sum();
        let is_sound = match self.closing {
            // A file that is skipped or fails as a whole has no mark.
            Some((total, _)) => {
                sum.passed() == total.passed()
                    && sum.failed + self.uncollected.len() as u64 == total.failed
            }
            None => {
                // The last file may have had more to run.
                self.files.files.pop_if(|file| file.counts.failed == 0);
                !self.files.is_garbled
            }
        };
        is_sound && !self.is_verbose && sum.tests > 0
    }

    /// With no short summary, only the sections name the failures. They are in the marks' order.
    fn name_failures_by_title(&mut self, has_marks: bool) {
        if self.tests.count(Verdict::Failed) > 0 {
            return;
        }
        for (titles, of_errors) in [(&self.failure_titles, false), (&self.error_titles, true)] {
            let owners = self.files.files.iter().flat_map(|file| {
                let count = if of_errors { file.errors } else { file.counts.failed - file.errors };
                (0..count).map(|_| file.path.as_str())
            });
            let is_paired = has_marks && owners.clone().count() == titles.len();
            let mut owners = owners.filter(|_| is_paired);
            for (title, line) in titles {
                let id = node::from_title(owners.next().unwrap_or_default(), title);
                self.tests.add(&id, Some(Verdict::Failed), *line);
            }
        }
    }

    /// A test that only `--durations` names passed, if all that did not are named.
    fn pass_the_timed(&mut self) {
        let Some((total, _)) = self.closing else { return };
        let has_ids = self.tests.tests.iter().all(|test| !node::file_of(&test.name).is_empty());
        let failed = self.tests.count(Verdict::Failed) + self.uncollected.len() as u64;
        if has_ids && failed >= total.failed && self.tests.count(Verdict::Skipped) >= total.skipped
        {
            let mut timed: Vec<_> =
                self.durations.iter().map(|(id, &(_, line))| (line, id)).collect();
            timed.sort_unstable();
            for (line, id) in timed {
                if self.tests.find(id).is_none() {
                    self.tests.add(id, Some(Verdict::Passed), line);
                }
            }
        }
    }

    fn results_by_file(&self) -> Vec<TestResult> {
        let mut results: Vec<TestResult> = Vec::new();
        let mut places = HashMap::default();
        let mut sums = Vec::new();
        // Fixtures with parameters take pytest back to a file.
        for file in self.files.files.iter().filter(|file| file.counts.tests > 0) {
            let place = *places.entry(file.path.as_str()).or_insert(sums.len());
            match sums.get_mut(place) {
                Some((_, sum)) => *sum += file.counts,
                None => sums.push((&file.path, file.counts)),
            }
        }
        for (path, counts) in sums {
            let result = TestResult::of_suite(node::dotted(path), counts, Granularity::Case);
            results.push(TestResult { module: Some(path.clone()), ..result });
        }
        for test in self.tests.tests.iter().filter(|test| test.verdict == Some(Verdict::Failed)) {
            if let Some(&place) = places.get(node::file_of(&test.name)) {
                results[place].failed_cases.push(node::name_under_file(&test.name));
            }
        }
        for (id, &(seconds, _)) in &self.durations {
            if let Some(&place) = places.get(node::file_of(id)) {
                results[place].case_seconds.insert(node::name_under_file(id), seconds);
            }
        }
        results
    }
}

/// The outcome that `text` ends with, before any reason in brackets.
fn outcome_ending(text: &str) -> Option<&'static str> {
    let with_reason = |word: &str| text.contains(&format!("{word} ("));
    let mut words = OUTCOMES.iter().map(|&(word, _)| word).filter(|&word| word != "FAIL");
    if text.ends_with(')') {
        ["SKIPPED", "XFAIL", "XPASS"].into_iter().find(|word| with_reason(word))
    } else {
        words.find(|word| text.ends_with(word))
    }
}

/// Whether a word at the end of a test's output is pytest's, and not the end of a sentence.
fn is_sure(text: &str, word: &str) -> bool {
    text.starts_with(word) || !text.strip_suffix(word).is_some_and(|output| output.ends_with(' '))
}

/// Before 2.6, a test is printed as `tests/test_cart.py:12: TestCoupon.test_prices PASSED`.
fn early_id(text: &str) -> Option<(String, &str)> {
    let (place, rest) = text.split_once(' ').filter(|(place, _)| place.ends_with(':'))?;
    let (file, line) = place.split_once(':')?;
    split_count(line).filter(|&(_, end)| end == ":" && file.ends_with(".py"))?;
    let name = rest.strip_suffix(outcome_ending(rest)?)?.strip_suffix(' ')?;
    Some((node::from_title(file, name), &rest[name.len()..]))
}
