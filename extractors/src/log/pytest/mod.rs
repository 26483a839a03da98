//! pytest, with or without xdist.
//!
//! With `-v` it names each test as it runs. Without, it prints a mark for each under its file, and
//! names only those that its closing sections list.

mod marks;
mod node;
mod session;
mod total;

use foldhash::HashSet;

use session::{Section, Session};

use super::words::Cut;
use super::{Attention, Cue, Format, Line, Output, Parser};
use crate::Totals;

pub(super) const FORMAT: Format = Format {
    name: "pytest",
    runner: "pytest",
    // With -q there is no heading.
    cues: &[
        Cue::Ends(" ="),
        Cue::Ends("=="),
        Cue::Ends("%]"),
        Cue::Starts("!"),
        Cue::Starts("Test session starts ("),
        Cue::Starts("Results ("),
        Cue::Counts(" passed"),
        Cue::Counts(" failed"),
        Cue::Counts(" skipped"),
        Cue::Counts(" xfailed"),
        Cue::Counts(" error"),
        Cue::Counts(" warning"),
    ],
    parser: || Box::<Pytest>::default(),
};

/// Sessions that are open at once. Older ones are taken to have died.
const MAX_OPEN: usize = 16;

#[derive(Default)]
struct Pytest {
    /// A session that begins inside another is a retry after a crash, unless the outer one closes.
    sessions: Vec<Session>,
    /// The places of those that have not closed, innermost last.
    open: Vec<usize>,
    closings_seen: HashSet<String>,
    /// The last line that was read is a session's total.
    follows_total: bool,
    /// pytest-sugar and pytest-pretty close with a count a line: the heading, and the sum so far.
    listed_total: Option<(String, Option<Totals>, u64)>,
}

impl Parser for Pytest {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Attention {
        if self.read_listed_total(line) {
            return Attention::EveryLine;
        }
        let title = title(line.text);
        // Only a session with no heading closes with a bare line.
        let is_quiet = || self.open.last().is_none_or(|&place| !self.sessions[place].has_heading);
        let ending = title.or(Some(line.text).filter(|_| is_quiet()));
        if std::mem::take(&mut self.follows_total) && session::is_interruption(line.text) {
            // `pytest.exit` with a return code is reported after the total. That of a session which
            // a test started does not interrupt the outer one.
            if self.open.is_empty() {
                out.interrupted("pytest", line.number);
            }
        } else if title == Some("test session starts")
            || line.text.starts_with("Test session starts (")
        {
            // With -s, the heading of a session that a test starts follows that test's name.
            if let Some((test, _)) = line.text.cut(" ==").filter(|_| !line.text.starts_with('=')) {
                self.current()
                    .into_iter()
                    .for_each(|outer| outer.line(Line { text: test, ..line }));
            }
            self.begin(true);
        } else if let Some((text, total)) =
            ending.and_then(|text| Some((text, total::timed(text)?)))
        {
            self.close(text, total, line.number);
        } else if let Some(session) = self.current() {
            match title {
                Some(title) => session.enter(title),
                None => session.line(line),
            }
        } else if let Some(title) = title.filter(|title| session::opens_report(title)) {
            self.begin(false).enter(title);
        } else if marks::is_row(line.text) || session::is_interruption(line.text) {
            self.begin(false).line(line);
        }
        if self.open.is_empty() {
            self.sessions.drain(..).for_each(|session| session.finish(out));
        }
        let is_quoting = |&place: &usize| {
            self.sessions[place].section == Section::Failures && self.sessions[place].shows_start()
        };
        let in_test =
            self.open.iter().any(is_quoting) || self.current().is_some_and(Session::is_in_test);
        Attention::of_run(!self.open.is_empty(), in_test)
    }

    fn forget_opening(&mut self) {
        self.open.clear();
        self.sessions.clear();
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.close_listed_total();
        self.sessions.into_iter().for_each(|session| session.finish(out));
    }

    fn end_step(&mut self, out: &mut Output) -> bool {
        self.close_listed_total();
        self.follows_total = false;
        self.open.drain(..).for_each(|place| self.sessions[place].has_exited = true);
        self.sessions.drain(..).for_each(|session| session.finish(out));
        false
    }
}

impl Pytest {
    fn begin(&mut self, has_heading: bool) -> &mut Session {
        if self.open.len() == MAX_OPEN {
            self.open.remove(0);
        }
        let place = self.sessions.len();
        self.open.push(place);
        self.sessions.push(Session::new(has_heading));
        &mut self.sessions[place]
    }

    fn current(&mut self) -> Option<&mut Session> {
        self.open.last().map(|&place| &mut self.sessions[place])
    }

    /// Says whether the line is part of `Results (0.07s):`.
    fn read_listed_total(&mut self, Line { number, text, .. }: Line<'_>) -> bool {
        let words = text.trim_start();
        if text.starts_with("Results (") && text.ends_with("s):") {
            self.close_listed_total();
            self.listed_total = Some((text.to_owned(), None, number));
            return true;
        }
        let Some((_, sum, _)) = &mut self.listed_total else { return false };
        if let Some(counts) = total::counted(words) {
            *sum.get_or_insert_default() += counts;
        } else if let Some(failure) = words.strip_prefix("- ") {
            self.current()
                .into_iter()
                .for_each(|session| _ = session.read_located(failure, number));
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
        let is_reprint = !self.closings_seen.insert(text.to_owned());
        self.follows_total = true;
        if self.open.is_empty() {
            self.begin(false);
        }
        let Some(place) = self.open.pop() else { return };
        self.sessions.truncate(place + 1);
        if is_reprint && !self.sessions[place].shows_start() {
            self.sessions.pop();
        } else {
            self.sessions[place].closing = Some((total, line));
            self.sessions[place].seconds = total::split_seconds(text).map(|(_, seconds)| seconds);
        }
    }
}

/// The words in `=== FAILURES ===`. Output with no line feed can precede it.
fn title(text: &str) -> Option<&str> {
    let ruled =
        || Some(text.strip_suffix('=')?.trim_end_matches('=').strip_suffix(' ')?.cut_last("= ")?.1);
    ruled().or_else(|| session::unruled_title(text).filter(|words| total::timed(words).is_some()))
}
