//! The part of the page that describes a history.

use failfirst_engine::history::{Counts, History, Job, Shape};
use failfirst_engine::stats::Summary;
use jiff::Timestamp;
use serde::Serialize;

use super::MOST_LISTED;
use super::heat::{Heat, MOST_COLUMNS, column};
use super::plot::{Axis, Chart};
use crate::common::format::span;

/// As many characters as a date has.
const SHORT_NAME: usize = 10;

#[derive(Serialize)]
pub(super) struct Portrait {
    /// All variants together and, if there are several, each alone.
    rows: Vec<Facts>,
    variants: usize,
    /// Otherwise the axes count builds from 1.
    has_short_names: bool,
    /// The most builds that share a column.
    builds_a_column: usize,
    undated_builds: usize,
    tests_by_build: Heat,
    variants_by_build: Option<Heat>,
    failures: Chart,
    tests: Chart,
}

/// A row of the table in Prado Lima's thesis.
#[derive(Serialize)]
struct Facts {
    variant: Option<String>,
    period: Option<[String; 2]>,
    counts: Counts,
    /// The failing cases behind the failed results.
    faults: usize,
    /// In a build.
    fewest_tests: usize,
    most_tests: usize,
    /// Of a build's tests, and from one build's start to the next: the mean and the deviation.
    duration: Option<[String; 2]>,
    interval: Option<[String; 2]>,
}

/// Some jobs of one build.
struct Size {
    build: usize,
    tests: usize,
    failures: usize,
    faults: usize,
    /// None if no test was timed.
    seconds: Option<f64>,
}

impl Portrait {
    pub(super) fn of(history: &History) -> Self {
        let starts: Vec<_> = history.build_starts().into_iter().map(|(_, start)| start).collect();
        let shape = Shape::of(history);
        let sizes = Size::of_each(history, history.jobs().iter());
        let mut rows = vec![Facts::new(None, shape.counts, &sizes, &starts)];
        let variants = history.variants().zip(shape.by_variant).take(MOST_LISTED);
        rows.extend(variants.filter(|_| shape.variants > 1).map(|(id, own)| {
            let sizes = Size::of_each(history, history.jobs_of(id));
            Facts::new(Some(own.variant), own.counts, &sizes, &starts)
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
            variants: shape.variants,
            builds_a_column: starts.len().div_ceil(MOST_COLUMNS),
            undated_builds: starts.iter().filter(|start| start.is_none()).count(),
            tests_by_build: Heat::of_tests(history),
            variants_by_build: (shape.variants > 1).then(|| Heat::of_variants(history)),
            failures: columns(&axis, starts.len(), "failures", &sizes, |size| size.failures),
            tests: columns(&axis, starts.len(), "tests", &sizes, |size| size.tests),
        }
    }
}

impl Size {
    fn of_each<'a>(history: &History, jobs: impl Iterator<Item = &'a Job>) -> Vec<Self> {
        let mut last_seen = vec![None; history.tests().len()];
        let of_build = |jobs: &[&Job]| {
            let build = jobs[0].build;
            let results = || jobs.iter().flat_map(|job| job.candidates());
            let firsts = results()
                .filter(|result| last_seen[result.test.index()].replace(build) != Some(build));
            Self {
                build: build.index(),
                tests: firsts.count(),
                failures: results().filter(|result| result.faults() > 0).count(),
                faults: results().map(|result| result.faults() as usize).sum(),
                seconds: results()
                    .filter_map(|result| result.seconds())
                    .reduce(|sum, more| sum + more),
            }
        };
        jobs.collect::<Vec<_>>()
            .chunk_by(|one, next| one.build == next.build)
            .map(of_build)
            .collect()
    }
}

impl Facts {
    fn new(
        variant: Option<String>,
        counts: Counts,
        sizes: &[Size],
        starts: &[Option<Timestamp>],
    ) -> Self {
        let mut starts: Vec<_> = sizes.iter().filter_map(|size| starts[size.build]).collect();
        starts.sort();
        let gaps = starts.windows(2).map(|pair| pair[1].duration_since(pair[0]).as_secs_f64());
        let spans = |Summary { mean, sd }| [mean, sd].map(span);
        let tests = || sizes.iter().map(|size| size.tests);
        Self {
            variant,
            period: starts
                .first()
                .zip(starts.last())
                .map(|(&first, &last)| [first, last].map(date)),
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

/// A bar for each column of the heat map, as high as its greatest build, so that no peak is lost.
fn columns(
    x: &Axis,
    builds: usize,
    style: &str,
    sizes: &[Size],
    amount: fn(&Size) -> usize,
) -> Chart {
    let mut heights = vec![0; builds.min(MOST_COLUMNS)];
    for size in sizes {
        let height = &mut heights[column(size.build, builds)];
        *height = amount(size).max(*height);
    }
    let edge = |column: usize| 0.5 + (column * builds) as f64 / heights.len() as f64;
    let tops = heights
        .iter()
        .zip(0..)
        .flat_map(|(&height, at)| [at, at + 1].map(|at| (edge(at), height as f64)));
    let mut chart =
        Chart::new(x.clone(), Axis::of_counts(heights.iter().copied().max().unwrap_or(0)));
    chart.draw(
        "",
        &format!("area {style}"),
        [(edge(0), 0.0)].into_iter().chain(tops).chain([(edge(heights.len()), 0.0)]),
    );
    chart
}
