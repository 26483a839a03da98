//! A row for each line that `replay --json` would print. Timings have a file of their own, so that
//! the summary is the same bytes each time.

use std::path::Path;
use std::sync::LazyLock;

use failfirst_engine::prioritize::Strategy;
use failfirst_engine::replay::Scores;
use failfirst_engine::score::{Metric, Overflow};
use rayon::prelude::*;

use super::labelled;
use crate::common::files::FileError;
use crate::common::table::{Cell, Field, Kind, TableFile};
use crate::study::compare::{Estimate, Panel, Study};

type Figure = fn(&Estimate) -> Option<f64>;

/// Each metric has these columns, named after it.
const FIGURES: [(&str, &str, Figure); 6] = [
    ("", "The mean over runs.", |its| Some(its.summary.mean)),
    ("_sd", "The sample standard deviation over runs.", |its| Some(its.summary.sd)),
    ("_runs_low", "Of the 95% interval over runs.", |its| Some(its.over_runs?.low)),
    ("_runs_high", "Of the 95% interval over runs.", |its| Some(its.over_runs?.high)),
    ("_builds_low", "Of the 95% interval over builds.", |its| Some(its.over_builds?.low)),
    ("_builds_high", "Of the 95% interval over builds.", |its| Some(its.over_builds?.high)),
];

const COUNTS: [Field; 5] = [
    Field::new("overflow", Kind::Text).about("Empty if durations play no part in the budget."),
    Field::new("runs", Kind::Integer).about("As in the plan."),
    Field::new("builds", Kind::Integer).about("Those that were scored."),
    Field::new("failing_builds", Kind::Integer).about("Those of them with a scored failure."),
    Field::new("estimated_durations", Kind::Integer).about("Results whose duration is unknown."),
];

pub fn timing_fields() -> Vec<Field> {
    labelled([
        Field::new("prioritize_seconds", Kind::Number).about("To rank and learn, a build."),
        Field::new("prioritize_seconds_sd", Kind::Number).about("Over runs."),
        Field::new("rank_seconds", Kind::Number).about("To rank alone: prediction."),
        Field::new("rank_seconds_sd", Kind::Number).about("Over runs."),
        Field::new("learn_seconds", Kind::Number).about("To learn alone: training."),
        Field::new("learn_seconds_sd", Kind::Number).about("Over runs."),
    ])
}

fn metrics() -> impl Iterator<Item = Metric> {
    Metric::ALL.into_iter().filter(|metric| !metric.is_timing())
}

pub fn summary_fields() -> Vec<Field> {
    static COLUMNS: LazyLock<Vec<(String, &str)>> = LazyLock::new(|| {
        let of = |metric: Metric| {
            FIGURES.map(|(end, about, _)| (format!("{}{end}", metric.name()), about))
        };
        metrics().flat_map(of).collect()
    });
    let figures = COLUMNS.iter().map(|(name, about)| Field::new(name, Kind::Number).about(about));
    labelled(COUNTS.into_iter().chain(figures))
}

pub fn write_summary(study: &Study, path: &Path) -> Result<(), FileError> {
    let mut file = TableFile::csv(path, &summary_fields(), b',')?;
    let rows: Vec<_> = lines(study).collect::<Vec<_>>().into_par_iter().map(summary_row).collect();
    rows.iter().try_for_each(|row| file.write(row))?;
    file.finish()
}

pub fn write_timings(study: &Study, path: &Path) -> Result<(), FileError> {
    let mut file = TableFile::csv(path, &timing_fields(), b',')?;
    for (_, _, scores) in lines(study) {
        let timing = scores.metrics.prioritize_seconds;
        let times = timing.map_or([None; 3], |its| [its.whole, its.rank, its.learn].map(Some));
        let figures = times
            .map(|time| [time.map(|time| time.mean), time.map(|time| time.sd)].map(Cell::number));
        file.write(&[&labels(scores)[..], figures.as_flattened()].concat())?;
    }
    file.finish()
}

/// Each with its panel, and its policy's place.
fn lines(study: &Study) -> impl Iterator<Item = (&Panel, usize, &Scores)> {
    let panels = study.findings.iter().flat_map(|findings| &findings.panels);
    panels.flat_map(|panel| {
        panel.scores.iter().enumerate().map(move |(policy, scores)| (panel, policy, scores))
    })
}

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

fn summary_row<'a>((panel, policy, scores): (&Panel, usize, &'a Scores)) -> Vec<Cell<'a>> {
    let sizes = [scores.builds, scores.failing_builds, scores.estimated_durations];
    let counts = [scores.runs].into_iter().chain(sizes.map(|size| size as u64));
    let figures = metrics().flat_map(|metric| {
        let estimate = panel.estimate(policy, metric);
        FIGURES.map(|(_, _, figure)| Cell::number(estimate.as_ref().and_then(figure)))
    });
    let mut row = labels(scores).to_vec();
    row.push(Cell::text(scores.overflow.map(Overflow::as_str)));
    row.extend(counts.map(|count| Cell::count(Some(count))).chain(figures));
    row
}
