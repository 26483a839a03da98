//! Reads the lines that pytest prints while the tests run.

use super::Session;
use crate::Verdict;
use crate::log::pytest::outcomes::{OUTCOMES, outcome_ending, outcome_starting, subtest_outcome};
use crate::log::pytest::{node_id, progress_rows};
use crate::log::text_parsing::{FastSplit, split_count};

impl Session {
    /// Reads a line of the progress section, in xdist's, the verbose or the default style.
    pub(super) fn read_progress(&mut self, text: &str, line: u64) {
        self.has_progress = true;
        self.reached_100 = self.reached_100 || text.ends_with("[100%]");
        if text.starts_with("INTERNALERROR> ") || text.contains("] node down: ") {
            self.crash.get_or_insert(line);
        } else if text.contains("SUB")
            && let Some(subtest) = subtest_outcome(text)
        {
            return self.read_subtest(text, subtest, line);
        }
        if let Some(report) = text.strip_prefix("[gw") {
            // xdist: `[gw0] [ 6%] PASSED id`.
            let report = report.cut("] ").map_or("", |(_, rest)| rest);
            let report = report.strip_prefix('[').and_then(|r| r.cut("] ")).map_or(report, |r| r.1);
            // With `console_output_style=times`, a duration replaces the percentage.
            let is_timed = report.starts_with(|c: char| c.is_ascii_digit() || c == ' ');
            let report = report
                .find(char::is_uppercase)
                .filter(|_| is_timed)
                .map_or(report, |at| &report[at..]);
            if let Some((word, id)) = report.split_once(' ').filter(|(_, id)| id.contains("::")) {
                let id = id.cut(" <- ").map_or(id, |(id, _)| id);
                self.record_outcome(id, word, line);
            }
            return;
        }
        let whole_line = text;
        let text = progress_rows::without_percentage(text);
        let legacy = legacy_id(text);
        let count = self.tests.len();
        let named = legacy.as_ref().map(|(id, rest)| (id.as_str(), *rest));
        if let Some((id, rest)) = named.or_else(|| node_id::split_id(text)) {
            self.accept_unsure_outcome();
            let word = outcome_ending(rest);
            if !word.is_some_and(|word| self.record_outcome(id, word, line))
                && self.tests.running().is_none_or(|test| test.name != id)
            {
                self.tests.add(id, None, line);
                self.unsure_outcome = outcome_starting(rest).filter(|_| self.rows.files.is_empty());
            }
        } else if let Some(test) = self.tests.running() {
            // With -s or live logs, the outcome follows the test's output.
            if let Some(word) = outcome_ending(text).filter(|word| is_sure(text, word)) {
                // Another try of the same test changes nothing, and its id may be long.
                let is_rerun = matches!(word, "RERUN" | "RETRY");
                if !is_rerun || self.rerun_at != Some(count) {
                    let id = test.name.clone();
                    self.rerun_at = is_rerun.then_some(count);
                    self.record_outcome(&id, word, line);
                }
            }
        } else if !self.is_verbose {
            self.rows.line(text, text.len() < whole_line.len(), line);
        } else if let ("ERROR", Some(test)) = (text, self.tests.last_mut()) {
            test.verdict = Some(Verdict::Failed);
        }
    }

    /// Records the outcome on the running test's line, now that no other can follow.
    pub(super) fn accept_unsure_outcome(&mut self) {
        if let Some((word, test)) = self.unsure_outcome.take().zip(self.tests.running()) {
            let (id, line) = (test.name.clone(), test.line);
            self.record_outcome(&id, word, line);
        }
    }

    /// Records a failed subtest for its test, whose own outcome is `PASSED` even after such a
    /// failure.
    fn read_subtest(&mut self, text: &str, outcome: &str, line: u64) {
        if outcome != "SUBFAIL" {
            return;
        }
        match (node_id::find_id(text), self.tests.running()) {
            (Some(id), _) => self.failed_subtests.push((id.to_owned(), line)),
            // The running test's id may be long, so it is copied once.
            (None, Some(test))
                if self.failed_subtests.last().is_none_or(|&(_, last)| last < test.line) =>
            {
                self.failed_subtests.push((test.name.clone(), line));
            }
            (None, _) => {}
        }
    }

    /// Records the outcome `word` for a test, and returns false if the word is not an outcome.
    fn record_outcome(&mut self, id: &str, word: &str, line: u64) -> bool {
        let Some(&(_, verdict)) = OUTCOMES.iter().find(|(known, _)| *known == word) else {
            return false;
        };
        (self.is_verbose, self.unsure_outcome) = (true, None);
        match verdict {
            None => {
                // A failed tear-down is tried again after the test's own outcome.
                self.tests.find(id).into_iter().for_each(|test| test.verdict = None);
                self.rerun.insert(id.to_owned());
            }
            Some(verdict) if word == "ERROR" || !self.rerun.is_empty() && self.rerun.remove(id) => {
                let test = self.tests.merge_mention(id, verdict, line);
                test.flaky = test.verdict == Some(Verdict::Passed);
            }
            Some(verdict) => _ = self.tests.end(id, verdict, line),
        }
        true
    }
}

/// Returns whether the outcome `word`, such as `PASSED`, on a line of a test's output is pytest's
/// verdict, and not the last word of a sentence that the test printed.
fn is_sure(text: &str, word: &str) -> bool {
    text.starts_with(word) || !text.strip_suffix(word).is_some_and(|output| output.ends_with(' '))
}

/// Parses a test as pytest before 2.6 prints it,
/// `tests/test_cart.py:12: TestCoupon.test_prices PASSED`, into its node id and the rest.
fn legacy_id(text: &str) -> Option<(String, &str)> {
    let (location, rest) = text.split_once(' ').filter(|(location, _)| location.ends_with(':'))?;
    let (file, line) = location.split_once(':')?;
    split_count(line).filter(|&(_, end)| end == ":" && file.ends_with(".py"))?;
    let name = rest.strip_suffix(outcome_ending(rest)?)?.strip_suffix(' ')?;
    Some((node_id::from_title(file, name), &rest[name.len()..]))
}
