//! The ways in which a log may spell what a report holds.

use failfirst_engine::history::test_name::without_classes;
use failfirst_extractors::{Granularity, TestResult};

use super::hash::hash;
use super::job_files::Run;
use super::nested_classes::top_jvm_class;

/// What a log may call a reported result's suite: its class, the same without its package as Gradle
/// prints it, its Python file, or the suite class or program that the report is named after.
pub(super) fn spellings<'a>(
    result: &'a TestResult,
    report: &'a Run,
) -> impl Iterator<Item = &'a str> {
    let class = top_jvm_class(&result.suite);
    let is_class = result.granularity == Granularity::Suite;
    let file = if is_class { class } else { without_classes(class) };
    let title = Some(&*report.title).filter(|title| !title.is_empty());
    [class, simple_name(class), file].into_iter().chain(title)
}

/// A class without its package, or a Go package without its path.
pub(super) fn simple_name(suite: &str) -> &str {
    suite.rsplit(if suite.contains('/') { '/' } else { '.' }).next().unwrap_or(suite)
}

/// A hash of a name's letters and digits, since tools differ in what they put between them.
pub(super) fn letters(parts: &[&str; 2]) -> u64 {
    let bytes = parts.iter().flat_map(|part| part.bytes());
    hash(bytes.filter(|it| it.is_ascii_alphanumeric() || !it.is_ascii()).collect::<Vec<u8>>())
}
