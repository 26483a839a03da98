//! Formats the scores of `replay --faults` and `replay --select` as text tables.

use failfirst_engine::replay::{FaultScores, SelectionScores};
use failfirst_engine::stats::Summary;

use super::replay_scores::{mean_and_sd, tables_by_variant, title};
use crate::common::format_numbers::{counted, duration};
use crate::common::text_table::TextTable;

/// Formats the scores of test orders against a fault matrix (which tests detect which faults), with
/// a row for each policy and budget.
pub fn fault_scores(lines: &[FaultScores]) -> String {
    let Some(first) = lines.first() else { return String::new() };
    let mut grid =
        TextTable::new(2, ["policy", "budget", "NAPFD", "recall", "RFTC"].map(str::to_owned));
    for line in lines {
        let values =
            [line.napfd, line.recall, line.rftc].map(|value| mean_and_sd(value, line.runs));
        grid.push_row([line.policy.clone(), line.budget.clone()].into_iter().chain(values));
    }
    let sizes = [(first.tests, "test"), (first.faults, "fault"), (first.runs as usize, "run")];
    let sizes = sizes.map(|(count, noun)| counted(count, noun)).join(", ");
    format!("{}: {sizes}\n{grid}", first.dataset)
}

/// Formats one dataset's scores of test selections, with a table for each variant.
pub fn selection_scores(lines: &[SelectionScores]) -> String {
    tables_by_variant(lines, |line| &line.variant, selection_table)
}

/// Formats one variant's table of scores, with a row for each way of selecting tests, and notes on
/// the builds that were left out.
fn selection_table(lines: &[&SelectionScores]) -> String {
    let header = ["selection", "recall", "micro recall", "any found", "tests", "share", "time"];
    let mut grid = TextTable::new(1, header.map(str::to_owned));
    let mean = |value: Option<Summary>, show: fn(f64) -> String| {
        value.map_or("-".to_owned(), |value| show(value.mean))
    };
    for line in lines {
        let name = match (line.selection, &line.objectives) {
            ("motsd", Some(objectives)) => format!("motsd {objectives}"),
            (random, Some(_)) => format!("  {random}"),
            (random, None) => random.to_owned(),
        };
        let found = [line.recall, line.micro_recall, line.any_found]
            .map(|value| mean_and_sd(value, line.runs));
        let costs = [
            mean(line.size, |size| format!("{size:.1}")),
            mean(line.share, |share| format!("{:.1}%", 100.0 * share)),
            mean(line.feedback_seconds, duration),
        ];
        grid.push_row([name].into_iter().chain(found).chain(costs));
    }
    let first = lines[0];
    let mut notes = String::new();
    if let Some(full) = first.full_seconds {
        notes += &format!("All of a build's tests take {}.\n", duration(full.mean));
    }
    for (fallback, &count) in &first.fallbacks {
        let builds = counted(count, "build");
        let reason = fallback.explanation();
        notes += &format!("Left out, since every test would run: {builds} where {reason}.\n");
    }
    if first.subset_builds > 0 {
        let builds = counted(first.subset_builds, "build");
        notes += &format!("Left out, since only some tests ran: {builds}.\n");
    }
    let title = title(&first.dataset, first.variant.as_deref());
    let builds = counted(first.builds, "build");
    let failing = first.failing_builds;
    let runs = counted(first.runs as usize, "run");
    format!("{title}: {builds} with a selection ({failing} failing), {runs}\n{grid}{notes}")
}
