//! Parses the names of failed methods, which each Surefire version and JUnit provider spells its
//! own way.

use super::{after_log_level, is_class_name};
use crate::failure::FailureText;
use crate::log::text_parsing::FastSplit;
use crate::{FailureKind, TestResult};

/// A failed method. Either part can be missing: a failed `@BeforeClass` has no method.
#[derive(Clone, Debug)]
pub(super) struct FailedCase {
    /// The class's name, with or without its package.
    pub(super) class: Option<String>,
    pub(super) method: Option<String>,
    /// The trace under the failure's header, or its message in the closing list.
    pub(super) text: FailureText,
}

impl FailedCase {
    /// Parses a failure's header, such as
    /// `totals(org.x.CartTest)  Time elapsed: 0.01 s  <<< FAILURE!`.
    pub(super) fn from_header(text: &str) -> Option<Self> {
        let (name, rest) = text.cut("Time elapsed: ")?;
        let (_, kind) = rest.cut(" <<< ")?;
        let name = after_log_level(name.strip_suffix(' ')?.trim_end().trim_end_matches(" --"));
        let is_failure = kind.starts_with("FAILURE!") || kind.starts_with("ERROR!");
        let mut case = (is_failure && !name.is_empty()).then(|| Self::from_name(name))?;
        case.text.hint_kind(if kind.starts_with('F') {
            FailureKind::Assertion
        } else {
            FailureKind::Error
        });
        Some(case)
    }

    /// Parses a failure's name: `method(org.x.Class)`, `org.x.Class.method`, `org.x.Class` or
    /// `method`.
    pub(super) fn from_name(name: &str) -> Self {
        let bracketed = name.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
        if let Some((method, class)) = bracketed.filter(|&(_, class)| is_class_name(class)) {
            // Lists of reruns put the class at both ends.
            let repeated = method.strip_prefix(class).and_then(|rest| rest.strip_prefix('.'));
            // In JUnit 5's `org.x.Class.method(String)`, the brackets hold a parameter's type.
            if repeated.is_some() || class.contains('.') || split_qualified(method).is_none() {
                let method = repeated.unwrap_or(method);
                // TestNG writes `method on method(Class)(Class)`.
                let doubled = method.cut(" on ").filter(|(_, rest)| rest.contains(class));
                let method = doubled.map_or(method, |(method, _)| method);
                return Self::new(Some(class), Some(method).filter(|&method| method != class));
            }
        }
        match split_qualified(name) {
            Some((class, method)) => Self::new(Some(class), Some(method)),
            None if name.contains('.') && is_class_name(name) => Self::new(Some(name), None),
            None => Self::new(None, Some(name)),
        }
    }

    pub(super) fn new(class: Option<&str>, method: Option<&str>) -> Self {
        Self {
            class: class.map(str::to_owned),
            method: method.map(str::to_owned),
            text: FailureText::default(),
        }
    }

    /// Adds the failure to its class's result, under `name`.
    pub(super) fn add_to(mut self, result: &mut TestResult, name: String) {
        if matches!(self.method.as_deref(), None | Some("initializationError")) {
            self.text.set_kind(FailureKind::Setup);
        }
        self.text.add_to(result, Some(&name));
        result.failed_cases.push(name);
    }

    /// Returns whether the failure names `suite` as its class.
    pub(super) fn is_in(&self, suite: &str) -> bool {
        self.class.as_deref().is_some_and(|class| class == suite || class == simple_name(suite))
    }

    /// Returns the case's name within `suite`. A class that failed as a whole is its own case, as
    /// in Surefire's XML. A nested class's method is `Inner.method`.
    pub(super) fn name_under(&self, suite: &str) -> String {
        if let Some(inner) = self.nested_class(suite) {
            return inner.split('$').chain(self.method.as_deref()).collect::<Vec<_>>().join(".");
        }
        match (self.class.as_deref().filter(|_| !self.is_in(suite)), self.method.as_deref()) {
            (Some(class), Some(method)) => format!("{class}#{method}"),
            (class, method) => method.or(class).unwrap_or(suite).to_owned(),
        }
    }

    /// Returns the `Inner` of a class named `Suite$Inner`.
    fn nested_class(&self, suite: &str) -> Option<&str> {
        let class = self.class.as_deref()?;
        let names = [suite, simple_name(suite)];
        names.iter().find_map(|outer| class.strip_prefix(outer)?.strip_prefix('$'))
    }
}

/// Returns a class's name without its package.
pub(super) fn simple_name(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

/// Splits off the identifier that `text` starts with.
pub(super) fn split_identifier(text: &str) -> (&str, &str) {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    text.split_at(text.bytes().take_while(is_part).count())
}

/// Splits `org.x.Class` from what follows it. A class is the first name with a capital.
pub(super) fn split_class(text: &str) -> Option<(&str, &str)> {
    let mut part = text;
    loop {
        let (name, rest) = split_identifier(part);
        if name.chars().next()?.is_uppercase() {
            return Some((&text[..text.len() - rest.len()], rest));
        }
        part = rest.strip_prefix('.')?;
    }
}

/// Splits `org.x.Class.method` or `org.x.Class#method` into the class and the method.
fn split_qualified(name: &str) -> Option<(&str, &str)> {
    let (class, rest) = split_class(name)?;
    let method = rest.strip_prefix(['.', '#'])?;
    (!split_identifier(method).0.is_empty()).then_some((class, method))
}
