//! Parses PHPUnit's output: its list of failures, or with `--testdox`, every test. A test's suite
//! is its class, with dots between the namespaces as in PHPUnit's XML.

use super::failure_list::{FailureList, section_subject};
use super::suite_headings::truncate_name;
use super::text_parsing::{
    Counts, FastSplit, join_name, joined_case, parse_seconds, split_count, split_mark,
};
use super::{ClosingTotal, Format, Interest, Line, Output, Parser, TestList, Trigger};
use crate::Verdict::{self, Failed, Passed, Skipped};
use crate::{FailureKind, Granularity, Totals};

pub(super) const FORMAT: Format = Format {
    name: "phpunit",
    runner: "phpunit",
    triggers: &[
        Trigger::Prefix(&["PHPUnit ", "ParaTest v"]),
        // The end of a run whose start was missed
        Trigger::Prefix(&["Time: "]),
    ],
    parser: || Box::<PhpUnit>::default(),
};

/// The marks of `--testdox`. A risky test, and one with a warning, have passed.
const MARKS: &[(char, Verdict)] =
    &[('✔', Passed), ('☢', Passed), ('⚠', Passed), ('✘', Failed), ('↩', Skipped), ('∅', Skipped)];
/// The most lines between the banner and the first test. `--version` prints the banner alone.
const MAX_PREAMBLE: u64 = 30;

#[derive(Default)]
struct PhpUnit {
    /// The line of the banner, until a test has run.
    banner: Option<u64>,
    has_begun: bool,
    list: FailureList,
    listed: TestList,
    /// The tests that `--testdox` has printed, and its last heading.
    documented: TestList,
    class: String,
    /// Whether `--testdox` is printing the unsuccessful tests again.
    in_summary: bool,
    seconds: Option<f64>,
}

impl Parser for PhpUnit {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let Line { number, text, .. } = line;
        self.banner.take_if(|at| number > *at + MAX_PREAMBLE);
        if is_banner(text) {
            self.emit(None, out);
            self.banner = Some(number);
        } else if let Some(total) = total(text) {
            self.emit(Some((total, number)), out);
        } else if text == "No tests executed!" {
            *self = Self::default();
        } else if let Some((time, _)) =
            text.strip_prefix("Time: ").and_then(|t| t.cut(", Memory: "))
        {
            self.has_begun = true;
            self.seconds = parse_time(time);
        } else if self.has_begun || self.banner.is_some() {
            self.read_list(line, out);
            self.read_testdox(line);
            self.has_begun = self.has_begun || !self.documented.is_empty() || is_progress(text);
        }
        Interest::all_lines_if(self.has_begun || self.banner.is_some())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.emit(None, out);
    }
}

impl PhpUnit {
    fn read_list(&mut self, line: Line<'_>, out: &mut Output) {
        let text = line.text;
        if let Some(subject) = section_subject(text) {
            self.list.start_section(match subject {
                "failure" | "error" | "PHPUnit error" => Some(Failed),
                "skipped test" | "incomplete test" => Some(Skipped),
                _ => None,
            });
        } else if line.after_blank && matches!(text, "--" | "FAILURES!" | "ERRORS!") {
            self.list.start_section(None);
        } else if let Some(title) = self.list.entry(text) {
            match test_name(title) {
                Some(name) => self.list.add(name, line, &mut self.listed),
                None => {
                    out.suite_failure(line.number, &format!("{title} failed outside its tests"))
                }
            }
        } else {
            self.list.describe(&as_trace(text), &mut self.listed);
        }
    }

    fn read_testdox(&mut self, Line { number, text, after_blank }: Line<'_>) {
        self.in_summary |= text == "Summary of non-successful tests:";
        if self.in_summary {
            return;
        }
        if let Some((verdict, title)) = text.strip_prefix(' ').and_then(|t| split_mark(t, MARKS)) {
            let timed = title.strip_suffix(']').and_then(|rest| rest.cut_last(" ["));
            let seconds = timed.and_then(|(_, time)| parse_seconds(time));
            let title = timed.filter(|_| seconds.is_some()).map_or(title, |(title, _)| title);
            let name = join_name(&self.class, title);
            self.documented.add(&name, Some(verdict), number).seconds = seconds;
        } else if let Some(message) = text.trim_start().strip_prefix(['│', '├']) {
            if let Some(test) = self.documented.last_mut().filter(|t| t.verdict == Some(Failed)) {
                test.failure_text().line(&as_trace(message.trim_start()));
            }
        } else if after_blank && !text.starts_with(' ') {
            let class = text.strip_suffix(')').and_then(|rest| rest.cut_last(" ("));
            self.class = truncate_name(class.map_or(text, |(_, class)| class)).replace('\\', ".");
        }
    }

    fn emit(&mut self, closing: ClosingTotal, out: &mut Output) {
        let Self { has_begun, listed, documented, seconds, .. } = std::mem::take(self);
        match closing {
            None if has_begun => out.cut_off("PHPUnit"),
            None => return,
            Some(_) => {}
        }
        let mut tests = if documented.is_empty() { listed } else { documented };
        tests.seconds = seconds;
        // PHPUnit prints the type of every exception but a failed assertion's.
        for failure in tests.iter_mut().filter_map(|test| test.failure.as_mut()) {
            failure.hint_kind(FailureKind::Assertion);
        }
        tests.emit(FORMAT.name, closing, out, joined_case(Granularity::Case));
    }
}

fn is_banner(text: &str) -> bool {
    text.starts_with("PHPUnit ") && (text.contains(" by Sebastian ") || text.contains(" #Stand"))
        || text.starts_with("ParaTest v")
}

/// Returns whether a line is a row of progress marks, such as `..F.S   5 / 5 (100%)`.
fn is_progress(text: &str) -> bool {
    let rest = text.trim_start_matches(['.', 'F', 'E', 'S', 'I', 'R', 'W', 'D', 'N']);
    rest.is_empty() || text.starts_with("..") || rest.ends_with("%)") && rest.contains(" / ")
}

/// Parses a run's duration: `01:02.345`, or before PHPUnit 9.1, `1.2 seconds`.
fn parse_time(text: &str) -> Option<f64> {
    let add = |sum: f64, part: &str| Some(60.0 * sum + parse_seconds(&format!("{part}s"))?);
    parse_seconds(text).or_else(|| text.split(':').try_fold(0.0, add))
}

/// Returns the name of the test in a list's entry, without the data that it was given. The XML has
/// `with data set #1` even where PHPUnit 11 prints `#1 with data (2)`.
fn test_name(title: &str) -> Option<String> {
    if title.ends_with(".phpt") {
        return Some(join_name(title, title));
    }
    let (class, rest) = title.cut("::")?;
    let (method, data) = rest.split_at(rest.find([' ', '#', '@']).unwrap_or(rest.len()));
    let label = data.cut(" with data (").map_or(data, |(label, _)| label);
    let set = match data.strip_prefix(" with data set ") {
        Some(set) if set.starts_with('#') => set.split(' ').next().map(str::to_owned),
        Some(set) => Some(set.find("\" (").map_or(set, |end| &set[..=end]).to_owned()),
        None if data.starts_with('#') => Some(label.to_owned()),
        None => label.strip_prefix('@').map(|name| format!("\"{name}\"")),
    };
    let case = set.map_or(method.to_owned(), |set| format!("{method} with data set {set}"));
    Some(join_name(&class.replace('\\', "."), &case))
}

/// Rewrites a frame such as `/shop/Cart.php:18` as Node prints one, so that it is read as a frame.
fn as_trace(text: &str) -> std::borrow::Cow<'_, str> {
    let is_frame = text.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(".php:");
    if is_frame && !text.contains(' ') { format!("at {text}:1").into() } else { text.into() }
}

/// Parses `OK (3 tests, 5 assertions)`, or `Tests: 10, Assertions: 6, Errors: 1, Skipped: 1.`
fn total(text: &str) -> Option<Totals> {
    if let Some((tests, rest)) = text.strip_prefix("OK (").and_then(split_count) {
        return rest.contains(" assertion").then(|| Totals { tests, ..Totals::default() });
    }
    split_count(text.strip_prefix("Tests: ")?)?.1.strip_prefix(", Assertions: ")?;
    let counts = Counts::after_labels(text);
    Some(counts.totals(&["Tests"], &["Failures", "Errors"], &["Skipped", "Incomplete"]))
}
