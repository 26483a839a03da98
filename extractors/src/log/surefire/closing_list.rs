//! The list of failed and flaky tests above a run's total.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::failure::{FailedCase, simple_name, split_class, split_identifier};
use super::{after_level, is_class_name};
use crate::log::pattern;
use crate::log::words::Cut;

const MAX_ENTRIES: usize = 200_000;

/// An entry of the list above a run's total.
pub(super) struct Listed {
    pub(super) case: FailedCase,
    /// Its attempts are listed as `Run 1:`, `Run 2:` and count once in the total.
    pub(super) rerun: Option<Rerun>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rerun {
    /// It failed and then passed, which Surefire accepts as a pass.
    Flaky,
    Failed,
}

#[derive(Default)]
pub(super) struct ClosingList {
    /// `Some` under a heading, and `Some(true)` under that of flaky tests.
    flaky_heading: Option<bool>,
    /// The last test named on a line of its own, whose attempts may follow as `Run 1:`.
    candidate: Option<FailedCase>,
    entries: Vec<Listed>,
}

impl ClosingList {
    pub(super) fn is_open(&self) -> bool {
        self.flaky_heading.is_some()
    }

    pub(super) fn line(&mut self, text: &str) {
        let heading = || {
            pattern!(
                r"(?:^|\] )(?:Failed tests|Tests in error|Failures|Errors|(Flakes|Flaked tests)):(?:$| ?(  [^ ].*))"
            )
        };
        let text = if (text.ends_with(':') || text.contains(":  "))
            && let Some(found) = heading().captures(text)
        {
            self.flaky_heading = Some(found.get(1).is_some());
            // Up to 2.14, the first entry shares the heading's line.
            found.get(2).map_or("", |rest| rest.as_str())
        } else if self.flaky_heading.is_some() {
            after_level(text)
        } else {
            return;
        };

        let Some(entry) = text.strip_prefix("  ") else {
            if text.contains("T E S T S")
                || text.strip_prefix("Running ").is_some_and(is_class_name)
                || text.starts_with("Tests run: ") && text.contains("Time elapsed")
            {
                // Those were a test's own words, as the closing list holds no such line.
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
            self.entries.extend(self.candidate.take().map(|case| Listed { case, rerun }));
        } else if let Some(case) = listed_case(entry) {
            self.entries.push(Listed { case, rerun: None });
        }
    }

    pub(super) fn take(&mut self) -> Vec<Listed> {
        std::mem::take(self).entries
    }
}

/// Reads `method(org.x.Class): message`, or the later `Class>Parent.method:12 message`.
fn listed_case(entry: &str) -> Option<FailedCase> {
    let later = || {
        let (class, rest) = split_class(entry)?;
        let rest = rest.strip_prefix('>').map_or(rest, |parent| split_identifier(parent).1);
        let (method, rest) = split_identifier(rest.strip_prefix(['.', '#'])?);
        let ends = rest.is_empty() || rest.starts_with([':', ' ']) || rest.starts_with("->");
        (ends && !method.is_empty()).then(|| FailedCase::new(Some(class), Some(method)))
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
        (is_class && is_apart && !name.starts_with([' ', '('])).then(|| FailedCase::from_name(name))
    };
    later().or_else(earlier)
}

/// A closing list, arranged for each failing result to look itself up in.
#[derive(Default)]
pub(super) struct ListIndex<'a> {
    /// The entries that no result has taken, by class as it was printed.
    untaken: HashMap<&'a str, VecDeque<&'a FailedCase>>,
    /// By simple class name and method. Each method is also there under no class.
    reruns: HashMap<(Option<String>, String), Rerun>,
}

impl<'a> ListIndex<'a> {
    pub(super) fn of(listed: &'a [Listed]) -> Self {
        let mut index = Self::default();
        for Listed { case, rerun } in listed {
            let class = case.class.as_deref().unwrap_or_default();
            index.untaken.entry(class).or_default().push_back(case);
            let Some(rerun) = *rerun else { continue };
            for class in [Some(class), None] {
                // Of a method that is both, with different parameters, the failure stands.
                let known = index.reruns.entry(rerun_key(class, case)).or_insert(rerun);
                *known = rerun.max(*known);
            }
        }
        index
    }

    /// The next entries of a class. It can have several results, each with its own failures.
    pub(super) fn take(&mut self, class: &str, count: u64) -> Vec<FailedCase> {
        let name = if self.untaken.contains_key(class) { class } else { simple_name(class) };
        let Some(entries) = self.untaken.get_mut(name) else { return Vec::new() };
        (0..count).map_while(|_| entries.pop_front().cloned()).collect()
    }

    /// How a failure under `suite` ended, if it was run again.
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
    (
        class.map(|class| simple_name(class).to_owned()),
        method[..end.unwrap_or(method.len())].to_owned(),
    )
}
