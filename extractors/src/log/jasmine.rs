//! Parses the output of Jasmine's console reporter, which names only the failed and pending specs.
//! It joins a spec's titles, so the case is the full name and the suite is empty.

use super::failure_list::FailureList;
use super::text_parsing::{Counts, joined_case};
use super::{ClosingTotal, Format, Interest, Line, Output, Parser, TestList, Trigger};
use crate::{Granularity, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "jasmine",
    runner: "jasmine",
    triggers: &[
        Trigger::Prefix(&["Failures:", "Pending:", "Suite error: "]),
        Trigger::AfterNumber(&[" specs, ", " spec, "]),
    ],
    parser: || Box::<Jasmine>::default(),
};

/// The most lines between a list's heading and the sign that the list is Jasmine's.
const MAX_GAP: u64 = 10;

#[derive(Default)]
struct Jasmine {
    /// The line of a list's heading. RSpec prints the same headings.
    heading: Option<u64>,
    /// Whether an entry has `Message:`, as only Jasmine's do.
    is_sure: bool,
    list: FailureList,
    tests: TestList,
    suite_errors: Vec<(u64, String)>,
}

impl Parser for Jasmine {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let Line { number, text, .. } = line;
        if !self.is_sure && self.heading.is_some_and(|at| number > at + MAX_GAP) {
            *self = Self::default();
        }
        match text {
            "Failures:" | "Pending:" => {
                let verdict = if text == "Pending:" { Verdict::Skipped } else { Verdict::Failed };
                self.heading = Some(number);
                self.list.start_section(Some(verdict));
            }
            "  Message:" => self.is_sure = self.heading.is_some(),
            "  Stack:" => {}
            _ if text.starts_with("Suite error: ") => {
                self.heading = Some(number);
                self.list.start_section(None);
                self.suite_errors.push((number, text.to_owned()));
            }
            _ => match (total(text), self.list.entry(text)) {
                (Some(total), _) => self.emit(Some((total, number)), out),
                (_, Some(title)) => {
                    self.heading = Some(number);
                    self.list.add(title.to_owned(), line, &mut self.tests);
                }
                _ => self.list.describe(text, &mut self.tests),
            },
        }
        Interest::all_lines_if(self.heading.is_some())
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        if self.is_sure {
            out.cut_off("Jasmine");
            self.emit(None, out);
        }
    }
}

impl Jasmine {
    fn emit(&mut self, closing: ClosingTotal, out: &mut Output) {
        let Self { tests, suite_errors, .. } = std::mem::take(self);
        suite_errors.iter().for_each(|(line, message)| out.suite_failure(*line, message));
        tests.emit(FORMAT.name, closing, out, joined_case(Granularity::Case));
    }
}

/// Parses `5 specs, 2 failures, 1 pending spec`.
fn total(text: &str) -> Option<Totals> {
    let counts = Counts::before_labels(text);
    let (specs, failures) = (["spec", "specs"], ["failure", "failures"]);
    (counts.has(&specs) && counts.has(&failures))
        .then(|| counts.totals(&specs, &failures, &["pending spec", "pending specs"]))
}
