//! pytest, with or without xdist.
//!
//! With `-v` it names each test as it runs. Without, it prints a mark for each under its file, and
//! names only those that its closing sections list.

mod marks;
mod node;
mod session;

use foldhash::HashSet;

use session::{Section, Session};

use super::words::{Cut, Tally};
use super::{Attention, Cue, Format, Line, Parser};
use crate::{Extraction, Totals};

pub(super) const FORMAT: Format = Format {
    name: "pytest",
    runner: "pytest",
    // With -q there is no heading.
    cues: &[
        Cue::Ends(" ="),
        Cue::Ends("=="),
        Cue::Ends("%]"),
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
}

impl Parser for Pytest {
    fn line(&mut self, line: Line<'_>, out: &mut Extraction) -> Attention {
        let title = title(line.text);
        // Only a session with no heading closes with a bare line.
        let is_quiet = || self.open.last().is_none_or(|&place| !self.sessions[place].has_heading);
        let ending = title.or(Some(line.text).filter(|_| is_quiet()));
        if title == Some("test session starts") {
            self.begin(true);
        } else if let Some((text, total)) = ending.and_then(|text| Some((text, total(text)?))) {
            self.close(text, total, line.number);
        } else if let Some(session) = self.current() {
            match title {
                Some(title) => session.enter(title),
                None => session.line(line),
            }
        } else if let Some(title) = title.filter(|title| session::opens_report(title)) {
            self.begin(false).enter(title);
        } else if marks::is_row(line.text) {
            self.begin(false).line(line);
        }
        if self.open.is_empty() {
            self.sessions.drain(..).for_each(|session| session.finish(out));
        }
        let is_quoting = |&place: &usize| self.sessions[place].section == Section::Failures;
        if self.open.iter().any(is_quoting) {
            Attention::Sole
        } else {
            Attention::every_line_if(!self.open.is_empty())
        }
    }

    fn finish(self: Box<Self>, out: &mut Extraction) {
        self.sessions.into_iter().for_each(|session| session.finish(out));
    }

    fn end_step(&mut self, _: &mut Extraction) -> bool {
        self.open.clear();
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

    fn close(&mut self, text: &str, total: Totals, line: u64) {
        // Jobs often print the end of their output again, to the hundredth of a second.
        let is_reprint = !self.closings_seen.insert(text.to_owned());
        if self.open.is_empty() {
            self.begin(false);
        }
        let Some(place) = self.open.pop() else { return };
        self.sessions.truncate(place + 1);
        if is_reprint && !self.sessions[place].shows_start() {
            self.sessions.pop();
        } else {
            self.sessions[place].closing = Some((total, line));
        }
    }
}

/// The words in `=== FAILURES ===`. Output with no line feed can precede it.
fn title(text: &str) -> Option<&str> {
    let words = text.strip_suffix('=')?.trim_end_matches('=').strip_suffix(' ')?;
    Some(words.cut_last("= ")?.1)
}

/// Reads `1 failed, 2 passed, 3 warnings in 0.12s`.
fn total(text: &str) -> Option<Totals> {
    const PASSED: &[&str] = &["passed", "xpassed"];
    const FAILED: &[&str] = &["failed", "error", "errors"];
    const SKIPPED: &[&str] = &["skipped", "xfailed"];
    const NO_TESTS: &[&str] = &["warning", "warnings", "deselected"];
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == 'n') {
        return None;
    }
    let (counts, duration) = text.cut_last(" in ")?;
    let amount = duration.cut(" (").map_or(duration, |(amount, _)| amount);
    let amount = amount.strip_suffix(" seconds").or_else(|| amount.strip_suffix('s'))?;
    amount.parse::<f64>().ok().filter(|_| amount.contains('.'))?;
    let tally = Tally::counts_first(counts);
    let is_total = [PASSED, FAILED, SKIPPED, NO_TESTS].iter().any(|words| tally.has(words));
    let (failed, skipped) = (tally.sum(FAILED), tally.sum(SKIPPED));
    (is_total || counts == "no tests ran").then(|| Totals {
        tests: tally.sum(PASSED) + failed + skipped,
        failed,
        skipped,
    })
}
