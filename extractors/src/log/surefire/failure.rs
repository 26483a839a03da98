//! The names of failed methods, which each Surefire version and JUnit provider spells its own way.

use super::{after_level, is_class_name};
use crate::log::pattern;

/// A failed method. Neither part is always printed: a failed `@BeforeClass` has no method.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct FailedCase {
    /// With or without its package.
    pub(super) class: Option<String>,
    pub(super) method: Option<String>,
}

impl FailedCase {
    /// Reads a line such as `totals(org.x.CartTest)  Time elapsed: 0.01 s  <<< FAILURE!`.
    pub(super) fn from_header(text: &str) -> Option<Self> {
        let header =
            pattern!(r"^(.*?[^ ])(?: --)? +Time elapsed: [^ ]+ s(?:ec)? +<<< (?:FAILURE|ERROR)!");
        Some(Self::from_name(header.captures(after_level(text))?.get(1)?.as_str()))
    }

    /// Reads `method(org.x.Class)`, `org.x.Class.method`, `org.x.Class` or `method`.
    fn from_name(name: &str) -> Self {
        let qualified = pattern!(r"^((?:\w+\.)*?\p{Lu}[\w$]*)[.#]([\w$].*)");
        let bracketed = name.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
        if let Some((method, class)) = bracketed.filter(|&(_, class)| is_class_name(class)) {
            // Lists of reruns put the class at both ends.
            let repeated = method.strip_prefix(class).and_then(|rest| rest.strip_prefix('.'));
            // In JUnit 5's `org.x.Class.method(String)`, the brackets hold a parameter's type.
            if repeated.is_some() || class.contains('.') || !qualified.is_match(method) {
                let method = repeated.unwrap_or(method);
                // TestNG writes `method on method(Class)(Class)`.
                let doubled = method.split_once(" on ").filter(|(_, rest)| rest.contains(class));
                let method = doubled.map_or(method, |(method, _)| method);
                return Self::new(Some(class), Some(method).filter(|&method| method != class));
            }
        }
        match qualified.captures(name) {
            Some(found) => Self::new(Some(&found[1]), Some(&found[2])),
            None if name.contains('.') && is_class_name(name) => Self::new(Some(name), None),
            None => Self::new(None, Some(name)),
        }
    }

    fn new(class: Option<&str>, method: Option<&str>) -> Self {
        Self { class: class.map(str::to_owned), method: method.map(str::to_owned) }
    }

    /// Whether the failure names `suite` as its class.
    pub(super) fn is_in(&self, suite: &str) -> bool {
        self.class.as_deref().is_some_and(|class| class == suite || class == simple_name(suite))
    }

    /// The name to report under `suite`. A class that failed as a whole stands for its case, as it
    /// does in Surefire's XML.
    pub(super) fn name_under(&self, suite: &str) -> String {
        match (self.class.as_deref().filter(|_| !self.is_in(suite)), self.method.as_deref()) {
            (Some(class), Some(method)) => format!("{class}#{method}"),
            (class, method) => method.or(class).unwrap_or(suite).to_owned(),
        }
    }
}

pub(super) fn simple_name(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

/// An entry of the list above a run's total.
pub(super) struct Listed {
    pub(super) case: FailedCase,
    /// It failed, then passed when it was run again, and Surefire accepts that as a pass.
    pub(super) flaky: bool,
    /// Its attempts are listed as `Run 1:`, `Run 2:` and count once in the total.
    pub(super) rerun: bool,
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
    pub(super) fn line(&mut self, text: &str) {
        let heading = pattern!(
            r"(?:^|\] )(?:Failed tests|Tests in error|Failures|Errors|(Flakes|Flaked tests)):(?:$| ?(  [^ ].*))"
        );
        // Most lines are neither a heading nor under one, and matching is cheaper than capturing.
        let text = if heading.is_match(text)
            && let Some(found) = heading.captures(text)
        {
            self.flaky_heading = Some(found.get(1).is_some());
            // Up to 2.14, the first entry shares the heading's line.
            found.get(2).map_or("", |rest| rest.as_str())
        } else if self.flaky_heading.is_some() {
            after_level(text)
        } else {
            return;
        };
        let flaky = self.flaky_heading == Some(true);
        let Some(entry) = text.strip_prefix("  ") else {
            if text.contains("T E S T S") || text.starts_with("Running ") {
                // Those were a test's own words, as the closing list holds no such line.
                self.flaky_heading = None;
            }
            let named = Some(FailedCase::from_name(text)).filter(|case| case.class.is_some());
            self.candidate = named.or(self.candidate.take());
            return;
        };
        if entry.starts_with("Run 1: ") {
            self.entries.extend(self.candidate.take().map(|case| Listed {
                case,
                flaky,
                rerun: true,
            }));
        } else if let Some(case) = listed_case(entry) {
            self.entries.push(Listed { case, flaky, rerun: false });
        }
    }

    pub(super) fn take(&mut self) -> Vec<Listed> {
        std::mem::take(self).entries
    }
}

/// Reads `method(org.x.Class): message`, or the later `Class>Parent.method:12 message`.
fn listed_case(entry: &str) -> Option<FailedCase> {
    let old = pattern!(r"^([^ :][^:]*?\((?:[\w$]+\.)+[\w$]+\)+|(?:\w+\.)+\p{Lu}[\w$]*)(?:: |:?$)");
    let new = pattern!(r"^((?:\w+\.)*?\p{Lu}[\w$]*)(?:>[\w$]+)?[.#]([\w$]+)(?:[: ]|->|$)");
    match new.captures(entry) {
        Some(found) => Some(FailedCase::new(Some(&found[1]), Some(&found[2]))),
        None => Some(FailedCase::from_name(&old.captures(entry)?[1])),
    }
}
