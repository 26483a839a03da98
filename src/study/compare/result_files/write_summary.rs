//! Writes `summary.csv` and `timings.csv`, which have a row for each line that `replay --json`
//! would print. Timings have a file of their own, so that the summary is the same bytes each time.

use std::path::Path;
use std::sync::LazyLock;

use failfirst_engine::prioritize::Strategy;
use failfirst_engine::replay::Scores;
use failfirst_engine::score::{Metric, Overflow};

use super::with_label_columns;
use crate::common::files::FileError;
use crate::common::parallel;
use crate::common::table::ColumnKind::{Integer, Number, Text};
use crate::common::table::{Cell, Field, TableWriter};
use crate::study::compare::significance_versus_best::Estimate;
use crate::study::compare::{Scenario, Study};

/// A function that picks one number, such as the mean or an end of a confidence interval, from a
/// policy's score.
type Figure = fn(&Estimate) -> Option<f64>;

/// The columns that each metric has: the suffix to the metric's name, the description and the
/// value.
const FIGURES: [(&str, &str, Figure); 6] = [
    ("", "The mean over runs.", |score| Some(score.summary.mean)),
    ("_sd", "The sample standard deviation over runs.", |score| Some(score.summary.sd)),
    ("_runs_low", "The lower end of the 95% interval over runs.", |score| {
        Some(score.over_runs?.low)
    }),
    ("_runs_high", "The upper end of the 95% interval over runs.", |score| {
        Some(score.over_runs?.high)
    }),
    ("_builds_low", "The lower end of the 95% interval over builds.", |score| {
        Some(score.over_builds?.low)
    }),
    ("_builds_high", "The upper end of the 95% interval over builds.", |score| {
        Some(score.over_builds?.high)
    }),
];

const COUNTS: [Field; 5] = [
    Field::new("overflow", Text).about("The rule for a test that does not fit the budget. Empty if durations play no part in the budget."),
    Field::new("runs", Integer).about("The number of runs, as in the plan."),
    Field::new("builds", Integer).about("The number of builds that were scored."),
    Field::new("failing_builds", Integer).about("The number of scored builds with a failure."),
    Field::new("estimated_durations", Integer).about("The number of results whose duration is unknown."),
];

/// Returns the columns of `timings.csv`.
pub fn timing_fields() -> Vec<Field> {
    with_label_columns([
        Field::new("prioritize_seconds", Number).about("To rank and learn, a build."),
        Field::new("prioritize_seconds_sd", Number).about("Over runs."),
        Field::new("rank_seconds", Number).about("To rank alone: prediction."),
        Field::new("rank_seconds_sd", Number).about("Over runs."),
        Field::new("learn_seconds", Number).about("To learn alone: training."),
        Field::new("learn_seconds_sd", Number).about("Over runs."),
    ])
}

/// Returns the metrics that `summary.csv` has, which are all but the timings.
fn metrics() -> impl Iterator<Item = Metric> {
    Metric::ALL.into_iter().filter(|metric| !metric.is_timing())
}

/// Returns the columns of `summary.csv`.
pub fn summary_fields() -> Vec<Field> {
    static COLUMNS: LazyLock<Vec<(String, &str)>> = LazyLock::new(|| {
        let columns = |metric: Metric| {
            FIGURES.map(|(suffix, about, _)| (format!("{}{suffix}", metric.name()), about))
        };
        metrics().flat_map(columns).collect()
    });
    let figures = COLUMNS.iter().map(|(name, about)| Field::new(name, Number).about(about));
    with_label_columns(COUNTS.into_iter().chain(figures))
}

pub fn write_summary(study: &Study, path: &Path) -> Result<(), FileError> {
    let mut file = TableWriter::csv(path, &summary_fields(), b',')?;
    let scenarios: Vec<_> = scenarios(study).collect();
    let rows = parallel::map(scenarios, summary_rows);
    rows.iter().flatten().try_for_each(|row| file.write(row))?;
    file.finish()
}

pub fn write_timings(study: &Study, path: &Path) -> Result<(), FileError> {
    let mut file = TableWriter::csv(path, &timing_fields(), b',')?;
    for scores in scenarios(study).flat_map(|scenario| &scenario.scores) {
        let timing = scores.metrics.prioritize_seconds;
        let parts = timing.map_or([None; 3], |time| [time.whole, time.rank, time.learn].map(Some));
        let values = parts.map(|part| [part.map(|time| time.mean), part.map(|time| time.sd)]);
        let figures = values.map(|pair| pair.map(Cell::number));
        file.write(&[&labels(scores)[..], figures.as_flattened()].concat())?;
    }
    file.finish()
}

fn scenarios(study: &Study) -> impl Iterator<Item = &Scenario> {
    study.histories.iter().flat_map(|history| &history.scenarios)
}

/// Returns the cells that identify a row's dataset, settings and variant.
fn labels(scores: &Scores) -> [Cell<'_>; 6] {
    [
        Cell::Text(&scores.dataset),
        Cell::Text(&scores.policy),
        Cell::Text(&scores.budget),
        Cell::Text(scores.score.as_str()),
        Cell::text(scores.strategy.map(Strategy::as_str)),
        Cell::text(scores.variant.as_deref()),
    ]
}

/// Returns a row of `summary.csv` for each policy's results under one set of conditions, or none if
/// the results span several variants.
fn summary_rows(scenario: &Scenario) -> Vec<Vec<Cell<'_>>> {
    parallel::map(0..scenario.scores.len(), |policy| summary_row(scenario, policy))
}

fn summary_row(scenario: &Scenario, policy: usize) -> Vec<Cell<'_>> {
    let scores = &scenario.scores[policy];
    let sizes = [scores.builds, scores.failing_builds, scores.estimated_durations];
    let counts = [scores.runs].into_iter().chain(sizes.map(|size| size as u64));
    let figures = metrics().flat_map(|metric| {
        let estimate = scenario.estimate(policy, metric);
        FIGURES.map(|(_, _, figure)| Cell::number(estimate.as_ref().and_then(figure)))
    });
    let mut row = labels(scores).to_vec();
    row.push(Cell::text(scores.overflow.map(Overflow::as_str)));
    row.extend(counts.map(|count| Cell::count(Some(count))).chain(figures));
    row
}
