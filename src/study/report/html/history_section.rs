//! The section of the report that describes a history: its size, its heat maps and its charts.

use failfirst_engine::history::{Counts, History, HistorySummary, Job};
use failfirst_engine::stats::Summary;
use jiff::Timestamp;
use serde::Serialize;

use super::MAX_LISTED;
use super::heat_map::{HeatMap, MAX_COLUMNS, column};
use super::plot::{Axis, Chart};
use crate::common::format_numbers::long_duration;

/// The longest build name that can label an axis. It is as long as a date.
const SHORT_NAME: usize = 10;

/// The data of the section that describes one history.
#[derive(Serialize)]
pub(super) struct HistorySection {
    /// The summary of all variants together and then, if there are several, of each.
    rows: Vec<SummaryRow>,
    variants: usize,
    /// Whether the axes are labelled with builds' names. Otherwise they count builds from 1.
    has_short_names: bool,
    /// The most builds that share a column of a heat map or a chart.
    builds_per_column: usize,
    undated_builds: usize,
    tests_by_build: HeatMap,
    variants_by_build: Option<HeatMap>,
    failures: Chart,
    tests: Chart,
}

/// A row of the table that sums up a history or a variant. The table follows one in Prado Lima's
/// thesis.
#[derive(Serialize)]
struct SummaryRow {
    variant: Option<String>,
    /// The dates of the first and the last build.
    period: Option<[String; 2]>,
    counts: Counts,
    /// The total number of failing test cases. One failed result, such as a class's, can have
    /// several.
    faults: usize,
    /// The fewest distinct tests that any build ran.
    fewest_tests: usize,
    most_tests: usize,
    /// The mean and deviation of the total time of a build's tests.
    duration: Option<[String; 2]>,
    /// The mean and deviation of the time from one build's start to the next.
    interval: Option<[String; 2]>,
}

/// The totals of one build, over all its jobs or over one variant's.
struct BuildSize {
    build: usize,
    tests: usize,
    failures: usize,
    faults: usize,
    /// The total duration, or `None` if no test was timed.
    seconds: Option<f64>,
}

impl HistorySection {
    pub(super) fn of(history: &History) -> Self {
        let starts: Vec<_> = history.build_starts().into_iter().map(|(_, start)| start).collect();
        let summary = HistorySummary::of(history);
        let sizes = BuildSize::of_each(history, history.jobs().iter());
        let mut rows = vec![SummaryRow::new(summary.counts, &sizes, &starts)];
        let variants = history.variants().zip(summary.by_variant).take(MAX_LISTED);
        rows.extend(variants.filter(|_| summary.variants > 1).map(|(id, variant)| {
            let sizes = BuildSize::of_each(history, history.jobs_of(id));
            let row = SummaryRow::new(variant.counts, &sizes, &starts);
            SummaryRow { variant: Some(variant.variant), ..row }
        }));
        let has_short_names = history.builds().iter().all(|build| build.name.len() <= SHORT_NAME);
        let has_days = rows[0].period.as_ref().is_some_and(|[first, last]| first != last);
        let axis = Axis::of_items(starts.len(), |build, tick| {
            tick.note = starts[build].filter(|_| has_days).map(date);
            if has_short_names {
                tick.label.clone_from(&history.builds()[build].name);
            }
        });
        Self {
            rows,
            has_short_names,
            variants: summary.variants,
            builds_per_column: starts.len().div_ceil(MAX_COLUMNS),
            undated_builds: starts.iter().filter(|start| start.is_none()).count(),
            tests_by_build: HeatMap::of_tests(history),
            variants_by_build: (summary.variants > 1).then(|| HeatMap::of_variants(history)),
            failures: bar_chart(&axis, starts.len(), "failures", &sizes, |size| size.failures),
            tests: bar_chart(&axis, starts.len(), "tests", &sizes, |size| size.tests),
        }
    }
}

impl BuildSize {
    /// Returns the totals of each build that has any of the jobs, which must be in build order.
    fn of_each<'a>(history: &History, jobs: impl Iterator<Item = &'a Job>) -> Vec<Self> {
        let mut last_seen = vec![None; history.tests().len()];
        let of_build = |jobs: &[&Job]| {
            let build = jobs[0].build;
            let results = || jobs.iter().flat_map(|job| job.candidates());
            let distinct = results()
                .filter(|result| last_seen[result.test.index()].replace(build) != Some(build));
            let durations = results().filter_map(|result| result.seconds());
            Self {
                build: build.index(),
                tests: distinct.count(),
                failures: results().filter(|result| result.faults() > 0).count(),
                faults: results().map(|result| result.faults() as usize).sum(),
                seconds: durations.reduce(|sum, more| sum + more),
            }
        };
        let jobs: Vec<_> = jobs.collect();
        jobs.chunk_by(|one, next| one.build == next.build).map(of_build).collect()
    }
}

impl SummaryRow {
    fn new(counts: Counts, sizes: &[BuildSize], starts: &[Option<Timestamp>]) -> Self {
        let mut starts: Vec<_> = sizes.iter().filter_map(|size| starts[size.build]).collect();
        starts.sort();
        let gaps = starts.windows(2).map(|pair| pair[1].duration_since(pair[0]).as_secs_f64());
        let spans = |Summary { mean, sd }| [mean, sd].map(long_duration);
        let period = starts.first().zip(starts.last());
        let tests = || sizes.iter().map(|size| size.tests);
        Self {
            variant: None,
            period: period.map(|(&first, &last)| [first, last].map(date)),
            counts,
            faults: sizes.iter().map(|size| size.faults).sum(),
            fewest_tests: tests().min().unwrap_or(0),
            most_tests: tests().max().unwrap_or(0),
            duration: Summary::of(sizes.iter().filter_map(|size| size.seconds)).map(spans),
            interval: Summary::of(gaps).map(spans),
        }
    }
}

fn date(time: Timestamp) -> String {
    time.strftime("%F").to_string()
}

/// Draws a bar chart of an `amount` for each build, such as its failures, with the same columns as
/// the heat maps. Where builds share a column, the bar shows the greatest, so that no peak is lost.
fn bar_chart(
    x: &Axis,
    builds: usize,
    style: &str,
    sizes: &[BuildSize],
    amount: fn(&BuildSize) -> usize,
) -> Chart {
    let mut heights = vec![0; builds.min(MAX_COLUMNS)];
    for size in sizes {
        let height = &mut heights[column(size.build, builds)];
        *height = amount(size).max(*height);
    }
    let edge = |column: usize| 0.5 + (column * builds) as f64 / heights.len() as f64;
    let top = |(at, &height): (usize, &usize)| [at, at + 1].map(|at| (edge(at), height as f64));
    let tops = heights.iter().enumerate().flat_map(top);
    let outline = [(edge(0), 0.0)].into_iter().chain(tops).chain([(edge(heights.len()), 0.0)]);
    let y = Axis::of_counts(heights.iter().copied().max().unwrap_or(0));
    let mut chart = Chart::new(x.clone(), y);
    chart.draw("", &format!("area {style}"), &outline.collect::<Vec<_>>());
    chart
}
