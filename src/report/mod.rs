//! Results for people: as text, as tables for a paper, and as a page. `--json` is for programs.

mod answer;
mod coverage;
mod grid;
pub mod html;
mod marks;
mod scores;
mod standouts;
pub mod tables;

use failfirst_extractors::{Diagnostic, DiagnosticKind, Extraction, Verdict};

pub use answer::answers;
pub use coverage::{fault_scores, selection_scores};
pub(crate) use grid::{Grid, harmless};
pub use scores::{comparison, scores};
pub use standouts::standouts;

use crate::dataset::assemble::{Advice, FindingCount, ReasonCount};
use crate::dataset::training::Written;
use crate::history::{Counts, Shape};

/// `1 job`, `2 jobs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `4 ms`, `2.5 s`, `12.0 min`.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.9995 => format!("{:.0} ms", seconds * 1000.0),
        ..99.95 => format!("{seconds:.1} s"),
        _ => format!("{:.1} min", seconds / 60.0),
    }
}

/// The same, with hours and days for the long waits of whole builds.
fn span(seconds: f64) -> String {
    match seconds / 3600.0 {
        ..2.0 => duration(seconds),
        hours @ ..48.0 => format!("{hours:.1} h"),
        hours => format!("{:.1} days", hours / 24.0),
    }
}

/// With fewer, a comparison of policies gets a caution.
const ENOUGH_FAILING_BUILDS: usize = 20;

/// Why jobs were set aside, and how to get results from their runners, a line each.
pub fn set_aside(reasons: &[ReasonCount], advice: &[Advice]) -> String {
    let reasons = reasons
        .iter()
        .map(|count| format!("  {}: {}\n", counted(count.jobs, "job"), count.explanation));
    let advice = advice.iter().map(|Advice { runner, jobs, remedy }| {
        format!("{} ran {runner}: {remedy}.\n", counted(*jobs, "job"))
    });
    reasons.chain(advice).collect()
}

/// How many builds' changes are known, and why the others' are not. Nothing if none was sought.
pub fn changes(counts: &[FindingCount]) -> String {
    if counts.is_empty() {
        return String::new();
    }
    let all = counts.iter().map(|count| count.builds).sum();
    let known: usize = counts.iter().filter(|count| count.is_known).map(|count| count.builds).sum();
    let line = |count: &FindingCount| {
        let unknown = if count.is_known { "" } else { " unknown" };
        format!("  {}{unknown}: {}\n", count.builds, count.explanation)
    };
    let lines = String::from_iter(counts.iter().map(line));
    format!("The code change is known for {known} of {}.\n{lines}", counted(all, "build"))
}

/// The files of a training dataset, and the size of each part.
pub fn training(Written { files, parts, .. }: &Written) -> String {
    let header = ["split", "first build", "last build", "groups", "rows", "labelled 1"];
    let mut grid = Grid::new(3, header.map(str::to_owned));
    for (part, counts) in parts {
        let names = [part.as_str(), &counts.first_build, &counts.last_build].map(str::to_owned);
        let sizes = [counts.groups, counts.rows, counts.positive].map(|size| size.to_string());
        grid.row(names.into_iter().chain(sizes));
    }
    let files = Vec::from_iter(files.iter().map(|file| file.display().to_string()));
    format!("Wrote {}\n\n{grid}", files.join(", "))
}

/// A history's size in a sentence, and a table of its variants.
pub fn shape(name: &str, shape: &Shape) -> String {
    let Counts { builds, failing_builds, tests, results, .. } = shape.counts;
    let mut text = format!(
        "{name}: {} ({failing_builds} failing), {}, {}, {}",
        counted(builds, "build"),
        counted(shape.variants, "variant"),
        counted(tests, "test"),
        counted(results, "result"),
    );
    if let Some((first, last)) = shape.first_start.zip(shape.last_start) {
        text += &format!(", {} to {}", first.strftime("%F"), last.strftime("%F"));
    }
    let header = ["variant", "builds", "failing", "tests", "results", "failed", "flaky", "skipped"];
    let mut grid = Grid::new(1, header.map(str::to_owned));
    for variant in &shape.by_variant {
        let c = &variant.counts;
        let counts = [
            c.builds,
            c.failing_builds,
            c.tests,
            c.results,
            c.failed_results,
            c.flaky_results,
            c.skipped_results,
        ];
        grid.row(
            [variant.variant.clone()].into_iter().chain(counts.map(|count| count.to_string())),
        );
    }
    text += &format!("\n\n{grid}");
    if shape.counts.unknown_durations > 0 {
        text += &format!("\nUnknown durations: {}\n", shape.counts.unknown_durations);
    }
    text
}

/// A file's totals, its results, and its diagnostics.
pub fn extraction(file: &str, extraction: &Extraction) -> String {
    let formats = if extraction.formats.is_empty() {
        "no test runner found".to_owned()
    } else {
        extraction.formats.join(", ")
    };
    let incomplete = if extraction.complete { "" } else { ", incomplete" };
    let is_failure = |diagnostic: &Diagnostic| diagnostic.kind == DiagnosticKind::SuiteFailure;
    let outside = if extraction.diagnostics.iter().any(is_failure) {
        "; FAILED outside its tests"
    } else {
        ""
    };
    let (file, totals) = (harmless(file), extraction.totals);
    let mut text = format!("{file}: {totals}{outside} ({formats}{incomplete})\n");
    for result in &extraction.results {
        let verdict =
            if result.verdict == Verdict::Failed { "FAILED" } else { result.verdict.as_str() };
        let seconds = result.seconds.map_or("?".to_owned(), |seconds| format!("{seconds:.3}"));
        let name = match &result.case {
            None if result.uncounted => result.suite.clone(),
            None => format!("{} ({} run)", result.suite, result.count),
            Some(case) if result.suite.is_empty() || *case == result.suite => case.clone(),
            Some(case) => format!("{}::{case}", result.suite),
        };
        let flaky = if result.flaky { " (flaky)" } else { "" };
        text += &format!("  {verdict:<7} {seconds:>9} s  {}{flaky}\n", harmless(&name));
        for case in &result.failed_cases {
            text += &format!("{:25}{}\n", "", harmless(case));
        }
        for (case, seconds) in &result.case_seconds {
            text += &format!("{:10}{seconds:>9.3} s    {}\n", "", harmless(case));
        }
    }
    for diagnostic in &extraction.diagnostics {
        let label = if is_failure(diagnostic) { "FAILED" } else { "note" };
        text += &format!("  {label}: {}\n", harmless(&diagnostic.to_string()));
    }
    text
}
