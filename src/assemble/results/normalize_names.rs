//! Normalizes the names of suites and cases, which logs and reports spell in different ways.

use crate::assemble::stable_key_hash::hash;

/// Returns the top-level class of a nested JVM class: `a.CartTest` for `a.CartTest$Empty`. Any
/// other name, such as a title with spaces, is returned unchanged.
pub fn top_jvm_class(suite: &str) -> &str {
    let nested = suite.split_once('$').filter(|(top, _)| !top.is_empty() && !suite.contains(' '));
    nested.map_or(suite, |(top, _)| top)
}

/// Returns a class without its package, or a Go package without its path.
pub(super) fn simple_name(suite: &str) -> &str {
    suite.rsplit(if suite.contains('/') { '/' } else { '.' }).next().unwrap_or(suite)
}

/// Hashes only the letters and digits of a test's name, since tools differ in their punctuation.
pub(super) fn letters_hash(suite: &str, case: &str) -> u64 {
    let bytes = suite.bytes().chain(case.bytes());
    hash(bytes.filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).collect::<Vec<u8>>())
}
