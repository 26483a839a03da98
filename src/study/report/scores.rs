//! Replay's scores as tables.

use failfirst_engine::replay::Scores;
use failfirst_engine::score::{Metric, Metrics};
use failfirst_engine::stats::Summary;

use super::ENOUGH_FAILING_BUILDS;
use super::answer::strategy_name;
use crate::common::format::counted;
use crate::common::text_table::Grid;
use crate::study::compare::{Design, Findings};

type Column = fn(&Metrics<Summary>) -> Option<Summary>;

const NOTHING: &str = "-";

/// A mean and, over several runs, its deviation.
pub(super) fn spread(value: Option<Summary>, runs: u64) -> String {
    match value {
        Some(Summary { mean, sd }) if runs > 1 => format!("{mean:.3} ±{sd:.3}"),
        Some(Summary { mean, .. }) => format!("{mean:.3}"),
        None => NOTHING.to_owned(),
    }
}

/// One dataset's scores: a table for each variant, and a row for each policy, budget and strategy.
pub fn scores(scores: &[Scores]) -> String {
    let columns: [(&str, Column); 5] = [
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
            let values = columns.map(|(_, metric)| spread(metric(&line.metrics), line.runs));
            grid.row(
                [line.policy.clone(), line.budget.clone()]
                    .into_iter()
                    .chain(strategy)
                    .chain(values),
            );
        }
        let variant = first
            .variant
            .as_ref()
            .map(|name| format!(", {}", crate::common::text_table::harmless(name)));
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

/// The policies of one history and no budget, as a mean over every variant's failing builds.
pub fn comparison(design: &Design, findings: &Findings) -> String {
    let failing = findings.pooled().next().map_or(0, |panel| panel.slice.failing_jobs());
    if failing == 0 {
        return "No test failed, so there is nothing to compare policies on.\n".to_owned();
    }

    let metrics = [("APFD", Metric::Napfd), ("APFDc", Metric::Apfdc)].into_iter();
    let columns: Vec<_> =
        metrics.flat_map(|metric| findings.pooled().map(move |panel| (metric, panel))).collect();
    let titles = columns.iter().map(|&((name, _), panel)| match panel.strategy {
        Some(strategy) => format!("{name} {}", strategy_name(strategy)),
        None => name.to_owned(),
    });
    let mut grid = Grid::new(1, ["policy".to_owned()].into_iter().chain(titles));
    for (place, policy) in design.policies.iter().enumerate() {
        let means = columns.iter().map(|&((_, metric), panel)| {
            panel.comparison(metric).mean(place).filter(|_| design.shows(place, metric))
        });
        let values = means.map(|mean| mean.map_or(NOTHING.to_owned(), |mean| format!("{mean:.3}")));
        grid.row([policy.to_string()].into_iter().chain(values));
    }
    let caution = if failing < ENOUGH_FAILING_BUILDS {
        "That is too few failures to judge a policy by.\n"
    } else {
        ""
    };
    format!(
        "How early the failures would have come, by count (APFD) and by time (APFDc); 1 is earliest.\n\
         Mean of {} over {}, with each test free to move:\n\n{grid}{caution}",
        counted(design.runs as usize, "run"),
        counted(failing, "failing job"),
    )
}
