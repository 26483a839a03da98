//! Normalizes the names of suites and cases, which logs and reports spell in different ways.

use failfirst_engine::history::test_name::{SCRIPT_EXTENSIONS, has_extension};

use crate::assemble::stable_key_hash::hash;

/// Returns the top-level class of a nested JVM class: `a.CartTest` for `a.CartTest$Empty`. Any
/// other name, such as a file or a title, is returned unchanged.
pub fn top_jvm_class(suite: &str) -> &str {
    let is_class = || !suite.contains([' ', '/']) && !has_extension(suite, &SCRIPT_EXTENSIONS);
    let nested = suite.split_once('$').filter(|(top, _)| !top.is_empty() && is_class());
    nested.map_or(suite, |(top, _)| top)
}

/// Returns a class without its package, or a Go package without its path.
pub fn simple_name(suite: &str) -> &str {
    suite.rsplit(if suite.contains('/') { '/' } else { '.' }).next().unwrap_or(suite)
}

/// Hashes only the letters and digits of a test's name, since tools differ in their punctuation.
pub(super) fn letters_hash(suite: &str, case: &str) -> u64 {
    let bytes = suite.bytes().chain(case.bytes());
    hash(bytes.filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).collect::<Vec<u8>>())
}
