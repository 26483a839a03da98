//! Nested JVM classes, which count as part of their top-level class.
//!
//! Some versions of Surefire write a report for each nested class, and one for the outer class whose
//! time includes theirs. Gradle's outer class has only its own time.

use foldhash::HashMap;

use super::job_files::JobFile;

/// `a.CartTest` of `a.CartTest$Empty`. A title with spaces is no class.
pub(super) fn top_jvm_class(suite: &str) -> &str {
    let nested = suite.split_once('$').filter(|(top, _)| !top.is_empty() && !suite.contains(' '));
    nested.map_or(suite, |(top, _)| top)
}

/// Takes the time of each nested class's report out of its outer class's set-up.
pub(super) fn discount_nested_time(reports: &mut [JobFile]) {
    let is_nested = |report: &JobFile| report.is_of_one_class && report.name.contains('$');
    let outer_class = |report: &JobFile| {
        Some((
            report.path.clone(),
            top_jvm_class(&report.extraction.results.first()?.suite).to_owned(),
        ))
    };
    let mut nested_seconds: HashMap<_, f64> = HashMap::default();
    for report in reports.iter().filter(|report| is_nested(report)) {
        let results = report.extraction.results.iter();
        // Gradle's cases are named `Inner > case`.
        let results =
            results.filter(|it| it.case.as_ref().is_some_and(|case| !case.contains(" > ")));
        let seconds = results.flat_map(|result| [result.seconds, result.fixture_seconds]).flatten();
        *nested_seconds.entry(outer_class(report)).or_default() += seconds.sum::<f64>();
    }
    if nested_seconds.is_empty() {
        return;
    }
    for report in reports.iter_mut().filter(|report| !is_nested(report)) {
        let nested = nested_seconds.get(&outer_class(report));
        let set_up =
            report.extraction.results.iter_mut().find_map(|it| it.fixture_seconds.as_mut());
        if let (Some(set_up), Some(nested)) = (set_up, nested) {
            *set_up = (*set_up - nested).max(0.0);
        }
    }
}
