//! Parses the list of failed and flaky tests that Surefire prints above a run's total.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::failed_case::{FailedCase, simple_name, split_class, split_identifier};
use super::{after_log_level, is_class_name};
use crate::FailureKind;
use crate::failure::FailureText;
use crate::log::pattern;

use crate::log::text_parsing::FastSplit;

const MAX_ENTRIES: usize = 200_000;
/// The regular expression for a heading in Surefire's final list of failed tests, such as
/// `Failures:`. Group 1 matches if it heads the flaky tests, and group 2 is any entry on the same
/// line.
const HEADING: &str = r"(?:^|\] )(?:Failed tests|Tests in error|Failures|Errors|(Flakes|Flaked tests)):(?:$| ?(  [^ ].*))";

/// A failed or flaky test in the list that Surefire prints above a run's total.
pub(super) struct ListEntry {
    pub(super) case: FailedCase,
    /// How the test's reruns ended, if it had any. Its attempts are listed as `Run 1:`, `Run 2:`
    /// and count once in the total.
    pub(super) rerun: Option<Rerun>,
}

/// The outcome of a test that Surefire ran again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rerun {
    /// The test failed and then passed, which Surefire accepts as a pass.
    Flaky,
    Failed,
}

/// Reads, line by line, the list of failed and flaky tests that Surefire prints above a run's
/// total.
#[derive(Default)]
pub(super) struct ClosingList {
    /// Which part of Surefire's final list is being read: `None` outside the list, `Some(true)`
    /// under the heading of flaky tests, and `Some(false)` under one of failed tests.
    flaky_heading: Option<bool>,
    /// The kind of failure that the current heading stands for.
    kind: Option<FailureKind>,
    /// The last test named on a line of its own, whose attempts may follow as `Run 1:`.
    candidate: Option<FailedCase>,
    entries: Vec<ListEntry>,
}

impl ClosingList {
    /// Returns whether a heading of the list has been read.
    pub(super) fn is_open(&self) -> bool {
        self.flaky_heading.is_some()
    }

    /// Reads a line that may be a heading or an entry of the list.
    pub(super) fn line(&mut self, text: &str) {
        let text = if (text.ends_with(':') || text.contains(":  "))
            && let Some(found) = pattern!(HEADING).captures(text)
        {
            self.flaky_heading = Some(found.get(1).is_some());
            let has_errors = ["Errors:", "in error:"].iter().any(|words| text.contains(words));
            self.kind = Some(if has_errors { FailureKind::Error } else { FailureKind::Assertion });
            // Up to 2.14, the first entry shares the heading's line.
            found.get(2).map_or("", |rest| rest.as_str())
        } else if self.flaky_heading.is_some() {
            after_log_level(text)
        } else {
            return;
        };

        let Some(entry) = text.strip_prefix("  ") else {
            if text.contains("T E S T S")
                || text.strip_prefix("Running ").is_some_and(is_class_name)
                || text.starts_with("Tests run: ") && text.contains("Time elapsed")
            {
                // The heading was a test's own output, since the closing list holds no such line.
                self.flaky_heading = None;
            }
            let named = Some(FailedCase::from_name(text)).filter(|case| case.class.is_some());
            self.candidate = named.or(self.candidate.take());
            return;
        };
        if self.entries.len() == MAX_ENTRIES {
            // No closing list is so long, so a test printed the heading.
            *self = Self::default();
        } else if entry.starts_with("Run 1: ") {
            let rerun =
                Some(if self.flaky_heading == Some(true) { Rerun::Flaky } else { Rerun::Failed });
            self.entries.extend(self.candidate.take().map(|case| ListEntry { case, rerun }));
        } else if let Some((mut case, message)) = listed_case(entry) {
            case.text.line(message);
            self.kind.into_iter().for_each(|kind| case.text.hint_kind(kind));
            self.entries.push(ListEntry { case, rerun: None });
        }
    }

    /// Returns the entries, and resets the list for the next run.
    pub(super) fn take(&mut self) -> Vec<ListEntry> {
        std::mem::take(self).entries
    }
}

/// Parses an entry of the closing list: `method(org.x.Class): message`, or the later
/// `Class>Parent.method:12 message`. Returns the case and the message.
fn listed_case(entry: &str) -> Option<(FailedCase, &str)> {
    let later = || {
        let (class, rest) = split_class(entry)?;
        let rest = rest.strip_prefix('>').map_or(rest, |parent| split_identifier(parent).1);
        let (method, rest) = split_identifier(rest.strip_prefix(['.', '#'])?);
        let ends = rest.is_empty() || rest.starts_with([':', ' ']) || rest.starts_with("->");
        let message = rest.split_once(' ').map_or("", |(_, rest)| rest.trim_start_matches("» "));
        (ends && !method.is_empty()).then(|| (FailedCase::new(Some(class), Some(method)), message))
    };
    let earlier = || {
        let (name, message) = entry.split_once(':').unwrap_or((entry, ""));
        // A class that failed as a whole stands alone.
        let class =
            name.strip_suffix(')').and_then(|rest| rest.trim_end_matches(')').cut_last("("));
        let class = class.map_or(name, |(_, class)| class);
        let is_class = class.contains('.')
            && is_class_name(class)
            && (class != name || split_class(name).is_some());
        let is_apart = message.is_empty() || message.starts_with(' ');
        (is_class && is_apart && !name.starts_with([' ', '(']))
            .then(|| (FailedCase::from_name(name), message))
    };
    later().or_else(earlier)
}

/// Surefire's final list of failed and flaky tests, indexed so that each failing class's result can
/// look up its entries.
#[derive(Default)]
pub(super) struct ListIndex<'a> {
    /// The listed failures that are not yet assigned to a class's result, by class name as the list
    /// prints it.
    untaken: HashMap<&'a str, VecDeque<&'a FailedCase>>,
    /// The outcome of each rerun test, by simple class name and method. Each method is also stored
    /// under no class.
    reruns: HashMap<(Option<String>, String), Rerun>,
    /// The text of each entry, by simple class name and method, or `None` if several share those.
    texts: HashMap<(Option<String>, String), Option<&'a FailureText>>,
}

impl<'a> ListIndex<'a> {
    pub(super) fn of(listed: &'a [ListEntry]) -> Self {
        let mut index = Self::default();
        for ListEntry { case, rerun } in listed {
            let class = case.class.as_deref().unwrap_or_default();
            index.untaken.entry(class).or_default().push_back(case);
            let text = index.texts.entry(rerun_key(Some(class), case));
            text.and_modify(|text| *text = None).or_insert(Some(&case.text));
            let Some(rerun) = *rerun else { continue };
            for class in [Some(class), None] {
                // If a method is both flaky and failed, with different parameters, the failure
                // wins.
                let known = index.reruns.entry(rerun_key(class, case)).or_insert(rerun);
                *known = rerun.max(*known);
            }
        }
        index
    }

    /// Removes and returns the next `count` entries of a class. A class can have several results,
    /// each with its own failures.
    pub(super) fn take(&mut self, class: &str, count: u64) -> Vec<FailedCase> {
        let name = if self.untaken.contains_key(class) { class } else { simple_name(class) };
        let Some(entries) = self.untaken.get_mut(name) else { return Vec::new() };
        (0..count).map_while(|_| entries.pop_front().cloned()).collect()
    }

    /// Gives a failure of the class `suite` its message from the list, if it has no trace.
    pub(super) fn fill_in_text(&self, case: &mut FailedCase, suite: &str) {
        if case.text.is_empty()
            && let key = rerun_key(case.class.as_deref().or(Some(suite)), case)
            && let Some(text) =
                self.texts.get(&key).copied().flatten().filter(|text| !text.is_empty())
        {
            case.text.clone_from(text);
        }
    }

    /// Returns whether a failed `case` of the class `suite` passed or failed in the end when
    /// Surefire reran it, or `None` if it was not rerun.
    pub(super) fn rerun(&self, case: &FailedCase, suite: &str) -> Option<Rerun> {
        let find = |class: Option<&str>| self.reruns.get(&rerun_key(class, case)).copied();
        match &case.class {
            Some(class) => find(Some(class)),
            // It may be in a class nested in the suite.
            None => find(Some(suite)).or_else(|| find(None)),
        }
    }
}

fn rerun_key(class: Option<&str>, case: &FailedCase) -> (Option<String>, String) {
    // JUnit 5 spells a method's parameters one way in a failure and another in the list.
    let method = case.method.as_deref().unwrap_or_default();
    let end = method.find(['(', '{', '[']).filter(|&at| !method[at..].starts_with('['));
    let method = &method[..end.unwrap_or(method.len())];
    (class.map(|class| simple_name(class).to_owned()), method.to_owned())
}
