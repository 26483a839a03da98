//! The scores of orders against a fault matrix, and of selections, as tables.

use failfirst_engine::replay::{FaultScores, SelectionScores};
use failfirst_engine::stats::Summary;

use super::scores::spread;
use crate::common::format::{counted, duration};
use crate::common::text_table::{Grid, harmless};

pub fn fault_scores(lines: &[FaultScores]) -> String {
    let Some(first) = lines.first() else { return String::new() };
    let mut grid = Grid::new(2, ["policy", "budget", "NAPFD", "recall", "RFTC"].map(str::to_owned));
    for line in lines {
        let values = [line.napfd, line.recall, line.rftc].map(|value| spread(value, line.runs));
        grid.row([line.policy.clone(), line.budget.clone()].into_iter().chain(values));
    }
    let sizes = [(first.tests, "test"), (first.faults, "fault"), (first.runs as usize, "run")];
    format!(
        "{}: {}\n{grid}",
        first.dataset,
        sizes.map(|(count, noun)| counted(count, noun)).join(", ")
    )
}

/// A table for each variant.
pub fn selection_scores(lines: &[SelectionScores]) -> String {
    let mut lines: Vec<_> = lines.into_iter().collect();
    lines.sort_by_key(|line| &line.variant);
    lines
        .chunk_by(|one, next| one.variant == next.variant)
        .map(table)
        .collect::<Vec<_>>()
        .join("\n")
}

fn table(lines: &[&SelectionScores]) -> String {
    let header = ["selection", "recall", "micro recall", "any found", "tests", "share", "time"];
    let mut grid = Grid::new(1, header.map(str::to_owned));
    let mean = |value: Option<Summary>, show: fn(f64) -> String| {
        value.map_or("-".to_owned(), |value| show(value.mean))
    };
    for line in lines {
        let name = match (line.selection, &line.objectives) {
            ("motsd", Some(objectives)) => format!("motsd {objectives}"),
            (random, Some(_)) => format!("  {random}"),
            (random, None) => random.to_owned(),
        };
        let found =
            [line.recall, line.micro_recall, line.any_found].map(|value| spread(value, line.runs));
        let costs = [
            mean(line.size, |size| format!("{size:.1}")),
            mean(line.share, |share| format!("{:.1}%", 100.0 * share)),
            mean(line.feedback_seconds, duration),
        ];
        grid.row([name].into_iter().chain(found).chain(costs));
    }
    let SelectionScores {
        dataset,
        variant,
        builds,
        failing_builds,
        runs,
        fallbacks,
        full_seconds,
        ..
    } = lines[0];
    let variant = variant.as_ref().map(|name| format!(", {}", harmless(name))).unwrap_or_default();
    let full =
        full_seconds.map(|full| format!("All of a build's tests take {}.\n", duration(full.mean)));
    let subsets = Some(lines[0].subset_builds).filter(|&count| count > 0);
    let subsets = subsets.map(|count| {
        format!("Left out, since only some tests ran: {}.\n", counted(count, "build"))
    });
    let fallbacks = fallbacks.iter().map(|(fallback, count)| {
        format!(
            "Left out, since every test would run: {} where {}.\n",
            counted(*count, "build"),
            fallback.explanation()
        )
    });
    format!(
        "{dataset}{variant}: {} with a selection ({failing_builds} failing), {}\n{grid}{}",
        counted(*builds, "build"),
        counted(*runs as usize, "run"),
        full.into_iter().chain(fallbacks).chain(subsets).collect::<String>(),
    )
}
