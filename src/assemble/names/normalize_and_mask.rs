//! Makes a test's name the same in every run, and safe to publish.

use std::borrow::Cow;

use failfirst_engine::history::test_name;
use failfirst_extractors::{Granularity, TestResult};

use super::memory_addresses;
use crate::assemble::results::top_jvm_class;
use crate::common::secrets;

/// Returns a name that is the same in every run and safe to publish: on one line, and with no
/// memory address or credential.
pub fn stable_name(name: &str) -> Cow<'_, str> {
    let mut stable = printable(name);
    for step in [secrets::mask, memory_addresses::normalize] {
        if let Cow::Owned(changed) = step(&stable) {
            stable = Cow::Owned(changed);
        }
    }
    stable
}

/// Returns the name of the test that a result belongs to, and removes memory addresses and
/// credentials from the result's suite and case. If tests are tracked as whole suites, the case is
/// dropped, and a nested JVM class becomes its top-level class.
pub fn test_name_at_level(result: &mut TestResult, granularity: Option<Granularity>) -> String {
    let is_whole_suite = granularity.unwrap_or(result.granularity) == Granularity::Suite
        && !result.suite.trim().is_empty();
    result.case.take_if(|case| is_whole_suite || case.trim().is_empty());
    if is_whole_suite && result.granularity == Granularity::Suite {
        result.suite.truncate(top_jvm_class(&result.suite).len());
    }
    for text in [&mut result.suite].into_iter().chain(&mut result.case) {
        if let Cow::Owned(stable) = stable_name(text) {
            *text = stable;
        }
    }
    match &result.case {
        None => result.suite.clone(),
        Some(case) => test_name::join(&result.suite, case),
    }
}

/// Whether [`stable_name`] may have replaced an address or a credential in this name.
pub fn has_placeholder(name: &str) -> bool {
    memory_addresses::has_placeholder(name) || name.contains(secrets::MASK)
}

/// Makes a name fit on one line of a list of tests, and survive a round trip through CSV. A line
/// break becomes a space, as it does in an XML attribute, and other control characters are escaped.
/// The result is borrowed only if nothing changes.
pub fn printable(name: &str) -> Cow<'_, str> {
    let is_plain = name.bytes().fold(true, |all, byte| all & (b' '..=b'~').contains(&byte));
    if (is_plain || !name.contains(char::is_control)) && name.trim().len() == name.len() {
        return Cow::Borrowed(name);
    }
    let lines = name.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let mut printable = String::with_capacity(name.len());
    for c in lines.collect::<Vec<_>>().join(" ").chars() {
        if c.is_control() { printable.extend(c.escape_default()) } else { printable.push(c) }
    }
    Cow::Owned(printable)
}
