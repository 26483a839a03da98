//! Parses pytest's output, with or without xdist.
//!
//! With `-v` pytest names each test as it runs. Without, it prints a progress character for each
//! test under its file, and names only the tests that its closing sections list. This module finds
//! where sessions begin and end, and `session` reads each one.

mod node_id;
mod outcomes;
mod progress_rows;
mod session;
mod summary_line;

use foldhash::HashSet;

use session::{Section, Session};

use super::text_parsing::FastSplit;
use super::{Format, Interest, Line, Output, Parser, Trigger};
use crate::Totals;

pub(super) const FORMAT: Format = Format {
    name: "pytest",
    runner: "pytest",
    // With -q there is no heading.
    triggers: &[
        Trigger::Suffix(&[" =", "==", "%]"]),
        Trigger::Prefix(&["!", "Test session starts (", "Results ("]),
        Trigger::AfterNumber(&[" passed", " failed", " skipped", " xfailed", " error", " warning"]),
    ],
    parser: || Box::<Pytest>::default(),
};

/// The most sessions that are open at once. Older ones are assumed to have died.
const MAX_OPEN: usize = 16;

#[derive(Default)]
struct Pytest {
    /// The pytest sessions that are not yet added to the output. One that begins inside another is
    /// taken for a retry after a crash, unless the outer one later prints its total.
    sessions: Vec<Session>,
    /// The indexes of the sessions that have not closed, innermost last.
    open: Vec<usize>,
    closings_seen: HashSet<String>,
    /// Whether the previous line was a session's total.
    follows_total: bool,
    /// A total that pytest-sugar or pytest-pretty prints one count per line: its heading, the sum
    /// so far, and its line number.
    listed_total: Option<(String, Option<Totals>, u64)>,
}

impl Parser for Pytest {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        if self.read_listed_total(line) {
            return Interest::AllLines;
        }
        let title = title(line.text);
        out.job.ran_subset |= line.text.starts_with('!') && line.text.contains("stopping after ");
        // Only a session with no heading closes with a bare line.
        let is_quiet = || self.open.last().is_none_or(|&index| !self.sessions[index].has_heading);
        let ending = title.or(Some(line.text).filter(|_| is_quiet()));
        if std::mem::take(&mut self.follows_total) && session::is_interruption(line.text) {
            // `pytest.exit` with a return code is reported after the total. If the session was
            // started by a test, the outer one is not interrupted.
            if self.open.is_empty() {
                out.interrupted("pytest", line.number);
            }
        } else if title == Some("test session starts")
            || line.text.starts_with("Test session starts (")
        {
            // With -s, the heading of a session that a test starts follows that test's name.
            if let Some((test, _)) = line.text.cut(" ==").filter(|_| !line.text.starts_with('='))
                && let Some(outer) = self.current()
            {
                outer.line(Line { text: test, ..line });
            }
            self.begin(true);
        } else if let Some((text, total)) =
            ending.and_then(|text| Some((text, summary_line::timed(text)?)))
        {
            out.job.ran_subset |= text.contains(" deselected");
            self.close(text, total, line.number);
        } else if let Some(session) = self.current() {
            match title {
                Some(title) => session.enter(title),
                None => session.line(line),
            }
        } else if let Some(title) = title.filter(|title| session::is_closing_section(title)) {
            self.begin(false).enter(title);
        } else if progress_rows::is_row(line.text) || session::is_interruption(line.text) {
            self.begin(false).line(line);
        }
        if self.open.is_empty() {
            self.sessions.drain(..).for_each(|session| session.finish(out));
        }
        let is_quoting = |&index: &usize| {
            self.sessions[index].section == Section::Failures && self.sessions[index].shows_start()
        };
        let in_test =
            self.open.iter().any(is_quoting) || self.current().is_some_and(Session::is_in_test);
        Interest::for_run(!self.open.is_empty(), in_test)
    }

    fn cancel_opened_run(&mut self) {
        self.open.clear();
        self.sessions.clear();
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.close_listed_total();
        self.sessions.into_iter().for_each(|session| session.finish(out));
    }

    fn end_command(&mut self, out: &mut Output) -> bool {
        self.close_listed_total();
        self.follows_total = false;
        self.open.drain(..).for_each(|index| self.sessions[index].has_exited = true);
        self.sessions.drain(..).for_each(|session| session.finish(out));
        false
    }
}

impl Pytest {
    fn begin(&mut self, has_heading: bool) -> &mut Session {
        if self.open.len() == MAX_OPEN {
            self.open.remove(0);
        }
        let index = self.sessions.len();
        self.open.push(index);
        self.sessions.push(Session::new(has_heading));
        &mut self.sessions[index]
    }

    fn current(&mut self) -> Option<&mut Session> {
        self.open.last().map(|&index| &mut self.sessions[index])
    }

    /// Reads a line, and returns whether it is part of a total that starts with `Results (0.07s):`.
    fn read_listed_total(&mut self, Line { number, text, .. }: Line<'_>) -> bool {
        let words = text.trim_start();
        if text.starts_with("Results (") && text.ends_with("s):") {
            self.close_listed_total();
            self.listed_total = Some((text.to_owned(), None, number));
            return true;
        }
        let Some((_, sum, _)) = &mut self.listed_total else { return false };
        if let Some(counts) = summary_line::counted(words) {
            *sum.get_or_insert_default() += counts;
        } else if let Some(failure) = words.strip_prefix("- ") {
            if let Some(session) = self.current() {
                session.read_sugar_failure(failure, number);
            }
        } else {
            self.close_listed_total();
        }
        self.listed_total.is_some()
    }

    fn close_listed_total(&mut self) {
        if let Some((heading, Some(total), line)) = self.listed_total.take() {
            self.close(&heading, total, line);
        }
    }

    fn close(&mut self, text: &str, total: Totals, line: u64) {
        // Jobs often print the end of their output again, to the hundredth of a second.
        let is_duplicate = !self.closings_seen.insert(text.to_owned());
        self.follows_total = true;
        if self.open.is_empty() {
            self.begin(false);
        }
        let Some(index) = self.open.pop() else { return };
        self.sessions.truncate(index + 1);
        if is_duplicate && !self.sessions[index].shows_start() {
            self.sessions.pop();
        } else {
            self.sessions[index].closing = Some((total, line));
            self.sessions[index].seconds =
                summary_line::split_seconds(text).map(|(_, seconds)| seconds);
        }
    }
}

/// Returns the title in a pytest heading such as `=== FAILURES ===`. Other output may come before
/// the heading on the same line.
fn title(text: &str) -> Option<&str> {
    let ruled =
        || Some(text.strip_suffix('=')?.trim_end_matches('=').strip_suffix(' ')?.cut_last("= ")?.1);
    ruled().or_else(|| {
        session::unruled_title(text).filter(|words| summary_line::timed(words).is_some())
    })
}
