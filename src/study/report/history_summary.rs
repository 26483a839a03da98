//! Formats summaries of a history: its size, its code changes, and the training data exported from
//! it.

use failfirst_engine::history::{Counts, HistorySummary};

use crate::assemble::ChangeStatusCount;
use crate::common::format_numbers::counted;
use crate::common::text_table::TextTable;
use crate::dataset::training::TrainingSummary;

/// Says how many builds' code changes are known, and why the others' are not. The text is empty if
/// no change was looked for.
pub fn changes(counts: &[ChangeStatusCount]) -> String {
    if counts.is_empty() {
        return String::new();
    }
    let all = counts.iter().map(|count| count.builds).sum();
    let known: usize = counts.iter().filter(|count| count.is_known).map(|count| count.builds).sum();
    let line = |count: &ChangeStatusCount| {
        let unknown = if count.is_known { "" } else { " unknown" };
        format!("  {}{unknown}: {}\n", count.builds, count.explanation)
    };
    let lines: String = counts.iter().map(line).collect();
    format!("The code change is known for {known} of {}.\n{lines}", counted(all, "build"))
}

/// Lists the files of a training dataset, with a table of the size of each split.
pub fn training(TrainingSummary { files, parts, .. }: &TrainingSummary) -> String {
    let header = ["split", "first build", "last build", "groups", "rows", "labelled 1"];
    let mut grid = TextTable::new(3, header.map(str::to_owned));
    for (part, counts) in parts {
        let names = [part.as_str(), &counts.first_build, &counts.last_build].map(str::to_owned);
        let sizes = [counts.groups, counts.rows, counts.positive].map(|size| size.to_string());
        grid.push_row(names.into_iter().chain(sizes));
    }
    let files: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    format!("Wrote {}\n\n{grid}", files.join(", "))
}

/// Formats a history's size in a sentence, followed by a table of its variants.
pub fn history_summary(name: &str, summary: &HistorySummary) -> String {
    let Counts { builds, failing_builds, tests, results, .. } = summary.counts;
    let builds = counted(builds, "build");
    let sizes = [(summary.variants, "variant"), (tests, "test"), (results, "result")];
    let sizes = sizes.map(|(count, noun)| counted(count, noun)).join(", ");
    let mut text = format!("{name}: {builds} ({failing_builds} failing), {sizes}");
    if let Some((first, last)) = summary.first_start.zip(summary.last_start) {
        text += &format!(", {} to {}", first.strftime("%F"), last.strftime("%F"));
    }
    let header = ["variant", "builds", "failing", "tests", "results", "failed", "flaky", "skipped"];
    let mut grid = TextTable::new(1, header.map(str::to_owned));
    for variant in &summary.by_variant {
        let Counts { builds, failing_builds, tests, results, .. } = variant.counts;
        let Counts { failed_results: failed, flaky_results, skipped_results, .. } = variant.counts;
        let counts =
            [builds, failing_builds, tests, results, failed, flaky_results, skipped_results];
        let cells = counts.map(|count| count.to_string());
        grid.push_row([variant.variant.clone()].into_iter().chain(cells));
    }
    text += &format!("\n\n{grid}");
    if summary.counts.unknown_durations > 0 {
        text += &format!("\nUnknown durations: {}\n", summary.counts.unknown_durations);
    }
    if summary.counts.inferred_results > 0 {
        text += &format!("Inferred passes: {}\n", summary.counts.inferred_results);
    }
    if summary.counts.unscored_jobs > 0 {
        text += &format!(
            "Jobs not scored, for lack of a complete list of tests: {}\n",
            summary.counts.unscored_jobs
        );
    }
    text
}
