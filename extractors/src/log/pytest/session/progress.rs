//! What pytest prints while the tests run.

use super::Session;
use crate::Verdict;
use crate::log::pytest::{marks, node};
use crate::log::words::{Cut, split_count};

/// The words for an outcome. The short summary of early versions uses the shorter ones.
pub(super) const OUTCOMES: &[(&str, Option<Verdict>)] = &[
    ("PASSED", Some(Verdict::Passed)),
    ("FAILED", Some(Verdict::Failed)),
    ("ERROR", Some(Verdict::Failed)),
    ("SKIPPED", Some(Verdict::Skipped)),
    ("XFAIL", Some(Verdict::Skipped)),
    ("xfail", Some(Verdict::Skipped)),
    ("XPASS", Some(Verdict::Passed)),
    ("FAIL", Some(Verdict::Failed)),
    ("RERUN", None),
    ("RETRY", None),
];

impl Session {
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
            if let Some((word, id)) = report.split_once(' ').filter(|(_, id)| id.contains("::")) {
                let id = id.cut(" <- ").map_or(id, |(id, _)| id);
                self.take_outcome(id, word, line);
            }
            return;
        }
        let whole_line = text;
        let text = marks::without_percentage(text);
        let early = early_id(text);
        let count = self.tests.tests.len();
        let named = early.as_ref().map(|(id, rest)| (id.as_str(), *rest));
        if let Some((id, rest)) = named.or_else(|| node::split_id(text)) {
            let word = outcome_ending(rest);
            if !word.is_some_and(|word| self.take_outcome(id, word, line))
                && self.tests.running().is_none_or(|test| test.name != id)
            {
                self.tests.add(id, None, line);
            }
        } else if let Some(test) = self.tests.running() {
            // With -s or live logs, the outcome follows the test's output.
            if let Some(word) = outcome_ending(text).filter(|word| is_sure(text, word)) {
                // Another try of the same test changes nothing, and its id may be long.
                let is_rerun = matches!(word, "RERUN" | "RETRY");
                if !is_rerun || self.rerun_at != Some(count) {
                    let id = test.name.clone();
                    self.rerun_at = is_rerun.then_some(count);
                    self.take_outcome(&id, word, line);
                }
            }
        } else if !self.is_verbose {
            self.files.line(text, text.len() < whole_line.len(), line);
        } else if let ("ERROR", Some(test)) = (text, self.tests.tests.last_mut()) {
            test.verdict = Some(Verdict::Failed);
        }
    }

    /// A subtest is part of its test, which gets an outcome of its own: `PASSED`, even after a failure.
    fn read_subtest(&mut self, text: &str, outcome: &str, line: u64) {
        if outcome != "SUBFAIL" {
            return;
        }
        match (node::find_id(text), self.tests.running()) {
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
}

/// Finds pytest's `SUBFAILED(i=1)` or pytest-subtests' `(i=1) SUBFAIL`, and gives the shorter word.
pub(super) fn subtest_outcome(text: &str) -> Option<&'static str> {
    let outcomes = ["SUBPASS", "SUBFAIL", "SUBSKIP", "SUBXFAIL"];
    text.split(' ').find_map(|word| outcomes.into_iter().find(|outcome| word.starts_with(outcome)))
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
