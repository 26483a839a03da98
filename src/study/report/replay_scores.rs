//! Formats policies' scores as text tables, for `replay` and `mine`.

use failfirst_engine::replay::Scores;
use failfirst_engine::score::{Metric, Metrics};
use failfirst_engine::stats::Summary;

use super::labels_and_number_formats::{ENOUGH_FAILING_BUILDS, strategy_name};
use crate::common::format_numbers::counted;
use crate::common::text_table::{TextTable, sanitize_for_terminal};
use crate::study::compare::{Design, HistoryResults};

/// Picks one metric from a policy's scores.
type Column = fn(&Metrics<Summary>) -> Option<Summary>;

/// The metrics that `replay` prints, with their titles.
const COLUMNS: [(&str, Column); 5] = [
    ("NAPFD", |metrics| metrics.napfd),
    ("APFDc", |metrics| metrics.apfdc),
    ("NTR", |metrics| metrics.ntr),
    ("recall", |metrics| metrics.recall),
    ("RFTC", |metrics| metrics.rftc),
];
const NO_VALUE: &str = "-";

/// Formats a mean, with its standard deviation if there were several runs.
pub(super) fn mean_and_sd(value: Option<Summary>, runs: u64) -> String {
    match value {
        Some(Summary { mean, sd }) if runs > 1 => format!("{mean:.3} ±{sd:.3}"),
        Some(Summary { mean, .. }) => format!("{mean:.3}"),
        None => NO_VALUE.to_owned(),
    }
}

/// Groups lines of scores by variant, and formats each group with `table`.
pub(super) fn tables_by_variant<T>(
    lines: &[T],
    variant: fn(&T) -> &Option<String>,
    table: fn(&[&T]) -> String,
) -> String {
    let mut lines: Vec<_> = lines.iter().collect();
    lines.sort_by_key(|&line| variant(line));
    let groups = lines.chunk_by(|one, next| variant(one) == variant(next));
    groups.map(table).collect::<Vec<_>>().join("\n")
}

/// Returns a table's title: the dataset, and the variant if there is one.
pub(super) fn title(dataset: &str, variant: Option<&str>) -> String {
    let Some(variant) = variant else { return dataset.to_owned() };
    format!("{dataset}, {}", sanitize_for_terminal(variant))
}

/// Formats one dataset's scores: a table for each variant, with a row for each policy, budget and
/// strategy.
pub fn scores(lines: &[Scores]) -> String {
    tables_by_variant(lines, |line| &line.variant, variant_table)
}

fn variant_table(lines: &[&Scores]) -> String {
    let first = lines[0];
    let labels = ["policy", "budget"].into_iter().chain(first.strategy.map(|_| "strategy"));
    let header = labels.clone().chain(COLUMNS.map(|(title, _)| title));
    let mut grid = TextTable::new(labels.count(), header.map(str::to_owned));
    for line in lines {
        let strategy = line.strategy.map(|strategy| strategy.as_str().to_owned());
        let labels = [line.policy.clone(), line.budget.clone()].into_iter().chain(strategy);
        let values = COLUMNS.map(|(_, metric)| mean_and_sd(metric(&line.metrics), line.runs));
        grid.push_row(labels.chain(values));
    }
    let estimated = (first.estimated_durations > 0)
        .then(|| format!(", {} estimated", counted(first.estimated_durations, "duration")));
    let title = title(&first.dataset, first.variant.as_deref());
    let builds = counted(first.builds, "build");
    let failing = first.failing_builds;
    let runs = counted(first.runs as usize, "run") + &estimated.unwrap_or_default();
    format!("{title}: {builds} ({failing} failing), {runs}\n{grid}")
}

/// Formats the table in which `mine` compares policies with no budget, as means over every
/// variant's failing jobs.
pub fn comparison(design: &Design, history: &HistoryResults) -> String {
    let failing = history.pooled().next().map_or(0, |scenario| scenario.jobs.failing_jobs());
    if failing == 0 {
        return "No scored job has a failed test, so there is nothing to compare policies on.\n"
            .to_owned();
    }

    let metrics = [("APFD", Metric::Napfd), ("APFDc", Metric::Apfdc)].into_iter();
    let columns: Vec<_> =
        metrics.flat_map(|metric| history.pooled().map(move |one| (metric, one))).collect();
    let titles = columns.iter().map(|&((name, _), scenario)| match scenario.strategy {
        Some(strategy) => format!("{name} {}", strategy_name(strategy)),
        None => name.to_owned(),
    });
    let mut grid = TextTable::new(1, ["policy".to_owned()].into_iter().chain(titles));
    for (index, policy) in design.policies.iter().enumerate() {
        let means = columns.iter().map(|&((_, metric), scenario)| {
            scenario.comparison(metric).mean(index).filter(|_| design.shows(index, metric))
        });
        let values =
            means.map(|mean| mean.map_or(NO_VALUE.to_owned(), |mean| format!("{mean:.3}")));
        grid.push_row([policy.to_string()].into_iter().chain(values));
    }
    let too_few = "That is too few failures to judge a policy by.\n";
    let caution = if failing < ENOUGH_FAILING_BUILDS { too_few } else { "" };
    format!(
        "How early the failures would have come, by count (APFD) and by time (APFDc); 1 is earliest.\n\
         Mean of {} over {}, with each test ordered individually:\n\n{grid}{caution}",
        counted(design.runs as usize, "run"),
        counted(failing, "failing job"),
    )
}
