//! Reads ScalaTest's tree of tests. A test's suite is its class, which is printed with no package.

use crate::Verdict::{self, Failed, Passed, Skipped};
use crate::log::suite_headings::{HeadingStack, truncate_name};
use crate::log::text_parsing::{FastSplit, is_dotted_name, join_name, split_count, split_indent};
use crate::log::{Output, TestList};
use crate::{FailureKind, Totals};

const REMARKS: &[(&str, Verdict)] = &[
    (" *** FAILED ***", Failed),
    (" !!! IGNORED !!!", Skipped),
    (" !!! CANCELED !!!", Skipped),
    (" (pending)", Skipped),
];

/// The position in the tree.
#[derive(Default)]
pub(super) struct Tree {
    class: String,
    scopes: HeadingStack,
    /// The index and indentation of the failed test whose message is being printed.
    failed: Option<(usize, usize)>,
    /// Whether that message has reached the line of source that ends it.
    message_ended: bool,
}

impl Tree {
    /// Reads a line. Unless sbt `is_logging` it, a scope looks like a test's output, so that scopes
    /// are left out of the names.
    pub(super) fn line(
        &mut self,
        line: &str,
        number: u64,
        is_logging: bool,
        tests: &mut TestList,
        out: &mut Output,
    ) {
        let (indent, text) = split_indent(line);
        if let Some((index, _)) = self.failed.filter(|&(_, depth)| indent > depth) {
            let is_place = text
                .trim_end_matches(|c: char| c.is_ascii_digit() || c == ')')
                .ends_with(".scala:");
            let is_frame = text.starts_with("at ");
            if let Some(test) = tests.get_mut(index).filter(|_| is_frame || !self.message_ended) {
                let located = text.cut_last(" (").filter(|_| is_place && !is_frame);
                test.failure_text().line(located.map_or(text, |(message, _)| message));
            }
            if !self.message_ended || is_frame {
                self.message_ended |= is_place || text == "...";
                return;
            }
        }
        if let Some((class, _)) = text.cut(" *** ABORTED ***") {
            out.suite_failure(number, &format!("{class} was aborted"));
            *self = Self::default();
        } else if let Some(class) = line.strip_suffix(':').filter(|name| is_class(name)) {
            *self = Self { class: truncate_name(class).to_owned(), ..Self::default() };
        } else if self.class.is_empty() || !indent.is_multiple_of(2) {
        } else if let Some(title) = text.strip_prefix("- ").or_else(|| scenario(text)) {
            let (title, seconds) = split_duration(title);
            let remarked =
                REMARKS.iter().find_map(|&(end, is)| Some((title.strip_suffix(end)?, is)));
            let (title, verdict) = remarked.unwrap_or((title, Passed));
            let depth = indent / 2 + usize::from(text.starts_with('-'));
            let case = format!("{} {title}", self.scopes.above(depth));
            self.failed = (verdict == Failed).then_some((tests.len(), indent));
            self.message_ended = false;
            let test = tests.add(&join_name(&self.class, case.trim_start()), Some(verdict), number);
            test.seconds = seconds;
            if verdict == Failed {
                test.failure_text().hint_kind(FailureKind::Assertion);
            }
        } else if is_logging {
            self.failed.take_if(|_| indent == 0);
            self.scopes.enter(indent / 2, text);
        }
    }
}

fn is_class(name: &str) -> bool {
    is_dotted_name(name)
        && name.rsplit('.').next().is_some_and(|n| n.starts_with(char::is_uppercase))
}

/// Returns a line that is a test of a `FeatureSpec`, which has no dash.
fn scenario(text: &str) -> Option<&str> {
    text.starts_with("Scenario: ").then_some(text)
}

/// Splits off the duration that `-oD` prints, such as `(1 second, 20 milliseconds)`.
fn split_duration(title: &str) -> (&str, Option<f64>) {
    let part = |text: &str| {
        let (count, unit) = split_count(text)?;
        let units =
            [(" millisecond", 1), (" second", 1000), (" minute", 60_000), (" hour", 3_600_000)];
        let (_, length) =
            units.into_iter().find(|(name, _)| unit.trim_end_matches('s') == *name)?;
        Some(count as f64 * f64::from(length))
    };
    let timed = title.strip_suffix(')').and_then(|rest| rest.cut_last(" ("));
    let milliseconds = timed.and_then(|(_, time)| time.split(", ").map(part).sum::<Option<f64>>());
    timed.zip(milliseconds).map_or((title, None), |((title, _), sum)| (title, Some(sum / 1000.0)))
}

/// Parses `Tests: succeeded 7, failed 2, canceled 0, ignored 1, pending 0`.
pub(super) fn total(text: &str) -> Option<Totals> {
    text.strip_prefix("Tests: succeeded ")?;
    let count = |label| super::count_after(text, label);
    let failed = count("failed ");
    let skipped = count("canceled ") + count("ignored ") + count("pending ");
    Some(Totals { tests: count("succeeded ") + failed + skipped, failed, skipped })
}
