//! Replay's scores as tables.

use super::{ENOUGH_FAILING_BUILDS, Grid, counted};
use crate::prioritize::Strategy;
use crate::replay::Scores;
use crate::score::Metrics;
use crate::stats::Summary;

type Metric = fn(&Metrics<Summary>) -> Option<Summary>;

const NOTHING: &str = "-";

/// One dataset's scores: a table for each variant, and a row for each policy, budget and strategy.
pub fn scores(scores: &[Scores]) -> String {
    let columns: [(&str, Metric); 5] = [
        ("NAPFD", |m| m.napfd),
        ("APFDc", |m| m.apfdc),
        ("NTR", |m| m.ntr),
        ("recall", |m| m.recall),
        ("RFTC", |m| m.rftc),
    ];
    let mut by_variant: Vec<&Scores> = scores.iter().collect();
    by_variant.sort_by_key(|line| &line.variant);
    let table = |lines: &[&Scores]| {
        let first = lines[0];
        let labels = ["policy", "budget"].into_iter().chain(first.strategy.map(|_| "strategy"));
        let mut grid = Grid::new(
            labels.clone().count(),
            labels.chain(columns.map(|(name, _)| name)).map(str::to_owned),
        );
        for line in lines {
            let strategy = line.strategy.map(|strategy| strategy.as_str().to_owned());
            let spread = |Summary { mean, sd }| {
                if line.runs > 1 { format!("{mean:.3} ±{sd:.3}") } else { format!("{mean:.3}") }
            };
            let values =
                columns.map(|(_, metric)| metric(&line.metrics).map_or(NOTHING.to_owned(), spread));
            grid.row(
                [line.policy.clone(), line.budget.clone()]
                    .into_iter()
                    .chain(strategy)
                    .chain(values),
            );
        }
        let variant =
            first.variant.as_ref().map(|name| format!(", {}", super::grid::harmless(name)));
        let estimated = (first.estimated_durations > 0)
            .then(|| format!(", {} estimated", counted(first.estimated_durations, "duration")));
        format!(
            "{}{}: {} ({} failing), {}{}\n{grid}",
            first.dataset,
            variant.unwrap_or_default(),
            counted(first.builds, "build"),
            first.failing_builds,
            counted(first.runs as usize, "run"),
            estimated.unwrap_or_default(),
        )
    };
    by_variant
        .chunk_by(|one, other| one.variant == other.variant)
        .map(table)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Policies side by side with no budget, as a mean over every variant's failing builds.
pub fn comparison(scores: &[Scores]) -> String {
    let Some(first) = scores.first() else { return String::new() };
    let lines_of = |policy: &'_ str, strategy: Option<Strategy>| -> Vec<&Scores> {
        scores.iter().filter(|line| line.policy == policy && line.strategy == strategy).collect()
    };
    let failing: usize =
        lines_of(&first.policy, first.strategy).iter().map(|line| line.failing_builds).sum();
    if failing == 0 {
        return "No test failed, so there is nothing to compare policies on.\n".to_owned();
    }

    let strategies =
        if first.strategy.is_some() { Strategy::BOTH.map(Some).to_vec() } else { vec![None] };
    let metrics: [(&str, Metric); 2] = [("APFD", |m| m.napfd), ("APFDc", |m| m.apfdc)];
    let columns: Vec<_> = metrics
        .iter()
        .flat_map(|&metric| strategies.iter().map(move |&strategy| (metric, strategy)))
        .collect();
    let titles = columns.iter().map(|((name, _), strategy)| match strategy {
        Some(strategy) => format!("{name} {}", strategy.as_str().to_uppercase()),
        None => (*name).to_owned(),
    });
    let mut grid = Grid::new(1, ["policy".to_owned()].into_iter().chain(titles));
    for line in scores
        .iter()
        .filter(|line| (&line.variant, line.strategy) == (&first.variant, first.strategy))
    {
        let values = columns
            .iter()
            .map(|&((_, metric), strategy)| pooled(&lines_of(&line.policy, strategy), metric));
        grid.row([line.policy.clone()].into_iter().chain(values));
    }
    let caution = if failing < ENOUGH_FAILING_BUILDS {
        "That is too few failures to judge a policy by.\n"
    } else {
        ""
    };
    format!(
        "How early the failures would have come, by count (APFD) and by time (APFDc); 1 is earliest.\n\
         Mean of {} over {}:\n\n{grid}{caution}",
        counted(first.runs as usize, "run"),
        counted(failing, "failing job"),
    )
}

fn pooled(lines: &[&Scores], metric: Metric) -> String {
    let weighted = lines
        .iter()
        .filter_map(|line| Some((metric(&line.metrics)?.mean, line.failing_builds as f64)));
    let (sum, weight) = weighted
        .fold((0.0, 0.0), |(sum, total), (mean, weight)| (sum + mean * weight, total + weight));
    if weight > 0.0 { format!("{:.3}", sum / weight) } else { NOTHING.to_owned() }
}
