//! Corrects the durations of nested JVM classes, which count as part of their top-level class.
//!
//! Some versions of Surefire write a report for each nested class, and one for the outer class
//! whose time includes theirs. Gradle's outer class has only its own time.

use failfirst_extractors::Verdict;
use foldhash::HashMap;

use super::job_files::JobFile;
use super::normalize_names::top_jvm_class;

/// Identifies a top-level class: the folders of its reports, and its name.
type Class = (Option<Vec<String>>, String);

fn class_in(report: &JobFile, suite: &str) -> Class {
    (report.path.as_ref().map(|path| path.folders().to_vec()), top_jvm_class(suite).to_owned())
}

fn outer_class(report: &JobFile) -> Option<Class> {
    Some(class_in(report, &report.extraction.results.first()?.suite))
}

fn is_nested(report: &JobFile) -> bool {
    report.is_of_one_class && report.name.contains('$')
}

/// Subtracts the nested classes' time from their outer class's set-up time, so that it is not
/// counted twice.
pub(super) fn discount_nested_time(reports: &mut [JobFile]) {
    let nested_seconds = nested_seconds(reports);
    if nested_seconds.is_empty() {
        return;
    }
    let mut empty_classes: HashMap<Class, f64> = HashMap::default();
    for report in reports.iter_mut().filter(|report| !is_nested(report)) {
        for (class, &seconds) in &report.extraction.empty_class_seconds {
            empty_classes.insert(class_in(report, class), seconds);
        }
        let nested = outer_class(report).and_then(|class| nested_seconds.get(&class));
        let set_up =
            report.extraction.results.iter_mut().find_map(|case| case.fixture_seconds.as_mut());
        if let (Some(set_up), Some(nested)) = (set_up, nested) {
            *set_up = (*set_up - nested).max(0.0);
        }
    }
    // An outer class with no cases has no result to carry its set-up time, so a nested case carries
    // it.
    for report in reports.iter_mut().filter(|report| is_nested(report)) {
        if let Some(class) = outer_class(report)
            && let Some(case) =
                report.extraction.results.iter_mut().find(|case| case.verdict != Verdict::Skipped)
            && let Some(seconds) = empty_classes.remove(&class)
        {
            *case.fixture_seconds.get_or_insert(0.0) += (seconds - nested_seconds[&class]).max(0.0);
        }
    }
}

/// Returns, for each top-level class, the total time in its nested classes' reports.
fn nested_seconds(reports: &[JobFile]) -> HashMap<Class, f64> {
    let mut sums: HashMap<Class, f64> = HashMap::default();
    for report in reports.iter().filter(|report| is_nested(report)) {
        let Some(class) = outer_class(report) else { continue };
        let results = report.extraction.results.iter();
        // Gradle's cases are named `Inner > case`.
        let results =
            results.filter(|result| result.case.as_ref().is_some_and(|case| !case.contains(" > ")));
        let seconds = results.flat_map(|result| [result.seconds, result.fixture_seconds]).flatten();
        *sums.entry(class).or_default() += seconds.sum::<f64>();
    }
    sums
}
