//! Parses Karma's output into a run for each browser, which is the results' environment.
//!
//! The progress and dots reporters name only the failed tests, and join their titles, so that the
//! suite is empty. The spec and mocha reporters print a tree of every test, with no browser.

mod status_line;
mod tree;

use std::collections::BTreeMap;

use foldhash::HashSet;

use status_line::{Status, short_name, split_browser};
use tree::Tree;

use super::text_parsing::{FastSplit, joined_case, split_count};
use super::{ClosingTotal, Format, Interest, Line, Output, Parser, TestList, Trigger};
use crate::{DiagnosticKind, Granularity, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "karma",
    runner: "karma",
    triggers: &[
        // Karma's own log, in which the month follows the day since version 0.13
        Trigger::AfterNumber(&[" 01 2", " 02 2", " 03 2", " 04 2", " 05 2", " 06 2"]),
        Trigger::AfterNumber(&[" 07 2", " 08 2", " 09 2", " 10 2", " 11 2", " 12 2"]),
        Trigger::Prefix(&["INFO [karma]", "START:"]),
        Trigger::Suffix(&[" secs)", " FAILED"]),
    ],
    parser: || Box::<Karma>::default(),
};

#[derive(Default)]
struct Karma {
    /// Whether the server has started, or the mocha reporter has.
    is_open: bool,
    /// The browsers that have not ended, by their full names.
    browsers: BTreeMap<String, Browser>,
    /// The final status lines so far. The progress reporter prints them again.
    ended: HashSet<String>,
    /// The browser whose last failure is being printed.
    described: Option<String>,
    tree: Tree,
    /// The sum of the totals that cover the tree, and the number of browsers that they are from.
    tree_total: ClosingTotal,
    tree_browsers: usize,
    /// Whether the mocha reporter's summary has begun, and is the only total.
    in_summary: bool,
}

/// What one browser has printed.
#[derive(Default)]
struct Browser {
    failures: TestList,
    status: Option<(Status, u64)>,
    is_connected: bool,
}

impl Parser for Karma {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let text = line.text;
        let logged = text.cut("INFO [").and_then(|(_, rest)| rest.cut("]: "));
        if logged.is_some_and(|(_, message)| message.starts_with("Karma v")) || text == "START:" {
            if logged.is_some() || self.in_summary {
                self.end_all(out);
            }
            self.is_open = true;
        } else if text.ends_with("s)") && text.contains(" passing (") {
            if self.in_summary {
                self.end_all(out);
            }
            // The tree was Mocha's.
            self.tree = Tree::default();
        } else if let Some((browser, message)) = logged.filter(|_| self.is_open) {
            if message.starts_with("Connected on socket") && split_browser(browser).is_some() {
                self.browsers.entry(browser.to_owned()).or_default().is_connected = true;
            }
        } else if let Some((browser, rest)) = split_browser(text) {
            self.read_browser(browser, rest, line, out);
        } else if text == "SUMMARY:" && self.ended.is_empty() {
            self.in_summary = self.is_open;
        } else if self.in_summary && !text.starts_with([' ', '\t']) {
            self.read_summary(line);
        } else if let Some(browser) = self.described.as_ref().filter(|_| text.starts_with('\t')) {
            let failed = self.browsers.get_mut(browser).and_then(|own| own.failures.last_mut());
            failed.into_iter().for_each(|test| test.failure_text().line(text));
        } else if self.is_open && (!self.in_summary || self.tree.is_repeating) {
            self.tree.line(line);
        }
        Interest::all_lines_if(self.is_open || !self.browsers.is_empty())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.end_all(out);
    }
}

impl Karma {
    fn read_browser(&mut self, name: &str, rest: &str, line: Line<'_>, out: &mut Output) {
        self.described = None;
        if let Some(status) = Status::parse(rest) {
            if !status.is_final || self.ended.insert(line.text.to_owned()) {
                self.browsers.entry(name.to_owned()).or_default().status =
                    Some((status, line.number));
                if status.is_final {
                    self.end_browser(name, out);
                }
            }
        } else if let Some(title) = rest.strip_prefix(' ').and_then(|t| t.strip_suffix(" FAILED")) {
            let failures = &mut self.browsers.entry(name.to_owned()).or_default().failures;
            // Two reporters may each print the failure.
            if failures.last().is_none_or(|last| last.name != title) {
                failures.add(title, Some(Verdict::Failed), line.number);
                self.described = Some(name.to_owned());
            }
        }
    }

    /// Reads a line of the mocha reporter's summary, such as `✔ 2 tests completed`.
    fn read_summary(&mut self, Line { number, text, .. }: Line<'_>) {
        self.tree.is_repeating |= text == "FAILED TESTS:";
        let counted = text.split_once(' ').and_then(|(_, rest)| split_count(rest));
        let Some((tests, label)) = counted.filter(|_| !self.tree.is_repeating) else { return };
        let part = match label.strip_prefix(" tests ").or_else(|| label.strip_prefix(" test ")) {
            Some("completed") => Totals { tests, failed: 0, skipped: 0 },
            Some("failed") => Totals { tests, failed: tests, skipped: 0 },
            Some("skipped") => Totals { tests, failed: 0, skipped: tests },
            _ => return,
        };
        self.tree_total.get_or_insert((Totals::default(), number)).0 += part;
    }

    fn end_browser(&mut self, name: &str, out: &mut Output) {
        let Some(Browser { mut failures, status, is_connected }) = self.browsers.remove(name)
        else {
            return;
        };
        // Some reporters print nothing, so a browser that has only connected may have ended.
        let has_begun = status.is_some()
            || is_connected && !(failures.is_empty() && self.tree.tests.is_empty());
        let ended = status
            .filter(|(status, _)| status.is_final || status.ran_all && status.total.tests > 0);
        match ended {
            Some((status, line))
                if status.is_disconnected || status.has_error && !status.ran_all =>
            {
                let message = format!("{name} stopped before its last test");
                out.diagnose(DiagnosticKind::Crashed, Some(line), &message);
            }
            Some((status, line)) if status.has_error => {
                out.suite_failure(line, &format!("{name} had an error outside its tests"));
            }
            Some(_) => {}
            None if has_begun => {
                // With no total, Mocha's parser takes the tree for its own.
                self.tree = Tree::default();
                out.cut_off("Karma");
            }
            None => return,
        }
        let closing = status.map(|(status, line)| (status.total, line));
        if self.tree.tests.is_empty() {
            // A browser that reconnects runs its tests again.
            if closing.is_some_and(|(total, _)| failures.len() as u64 > total.failed) {
                failures.mark_retried(0);
                failures.retain(|test| !test.retried);
            }
            emit(failures, closing, Some(name), out);
        } else {
            if let Some((total, line)) = closing {
                self.tree_total.get_or_insert((Totals::default(), line)).0 += total;
            }
            self.tree_browsers += 1;
            if self.browsers.is_empty() {
                let browser = (self.tree_browsers == 1).then_some(name);
                self.emit_tree(browser, out);
            }
        }
    }

    fn emit_tree(&mut self, browser: Option<&str>, out: &mut Output) {
        self.tree_browsers = 0;
        emit(std::mem::take(&mut self.tree).tests, self.tree_total.take(), browser, out);
    }

    fn end_all(&mut self, out: &mut Output) {
        let names: Vec<_> = self.browsers.keys().cloned().collect();
        // The count of failures is the summary's last line.
        let named = self.tree.tests.count(Verdict::Failed);
        if self.in_summary
            && self.tree_total.is_some_and(|(total, _)| total.failed > 0 || named == 0)
        {
            self.emit_tree(names.first().filter(|_| names.len() == 1).map(String::as_str), out);
        } else {
            names.iter().for_each(|name| self.end_browser(name, out));
        }
        *self = Self::default();
    }
}

fn emit(tests: TestList, closing: ClosingTotal, browser: Option<&str>, out: &mut Output) {
    tests.emit(FORMAT.name, closing, out, |name, verdict| TestResult {
        environment: browser.map(|browser| short_name(browser).to_owned()),
        ..joined_case(Granularity::Case)(name, verdict)
    });
}
