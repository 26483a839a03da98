//! Heat maps of tests or variants against builds, of a bounded size however long the history is.

use std::cmp::Reverse;

use failfirst_engine::history::{History, Job};
use serde::Serialize;

use super::plot::thousands;

/// With more builds, neighbours share a column.
pub(super) const MOST_COLUMNS: usize = 200;
const MOST_ROWS: usize = 40;
/// Of more rows than that, those that fail most keep their own, and the rest are joined in bands.
const NAMED_ROWS: usize = 28;
/// A cell is a shade darker for each of these that its share of failures is above.
const BOUNDS: [f64; 4] = [0.0, 0.01, 0.1, 0.5];
const SHADES: usize = BOUNDS.len() + 1;

#[derive(Serialize)]
pub(super) struct Heat {
    rows: Vec<Row>,
    columns: usize,
    /// For each shade, its cells as a path.
    shades: [String; SHADES],
    has_bands: bool,
}

#[derive(Serialize)]
struct Row {
    label: String,
    is_band: bool,
}

/// One run of a test, or one job of a variant.
struct Event {
    item: usize,
    build: usize,
    failed: bool,
}

#[derive(Clone, Copy, Default)]
struct Count {
    runs: usize,
    failures: usize,
}

/// The column of a build.
pub(super) fn column(build: usize, builds: usize) -> usize {
    build * builds.min(MOST_COLUMNS) / builds
}

impl Heat {
    pub(super) fn of_tests(history: &History) -> Self {
        let events = || {
            history.jobs().iter().flat_map(|job| {
                let build = job.build.index();
                job.candidates().map(move |result| Event {
                    item: result.test.index(),
                    build,
                    failed: result.faults() > 0,
                })
            })
        };
        let names: Vec<_> = history.tests().iter().map(|test| test.name.as_str()).collect();
        Self::new(&names, "tests", history.builds().len(), events)
    }

    pub(super) fn of_variants(history: &History) -> Self {
        let event = |job: &Job| Event {
            item: job.variant.index(),
            build: job.build.index(),
            failed: job.has_failures(),
        };
        let names: Vec<_> =
            history.variants().map(|variant| history.variant_name(variant)).collect();
        Self::new(&names, "variants", history.builds().len(), || history.jobs().iter().map(event))
    }

    fn new<I: Iterator<Item = Event>>(
        names: &[&str],
        noun: &str,
        builds: usize,
        events: impl Fn() -> I,
    ) -> Self {
        let mut totals = vec![Count::default(); names.len()];
        let mut by_arrival = Vec::new();
        for event in events() {
            by_arrival.extend((totals[event.item].runs == 0).then_some(event.item));
            totals[event.item].add(&event);
        }
        let mut named = by_arrival.clone();
        named.sort_by_key(|&item| Reverse(totals[item].failures));
        if named.len() > MOST_ROWS {
            named.truncate(NAMED_ROWS);
            named.retain(|&item| totals[item].failures > 0);
        }
        by_arrival.retain(|item| !named.contains(item));
        let band = by_arrival.len().div_ceil(MOST_ROWS - NAMED_ROWS).max(1);

        let mut rows = Vec::new();
        let mut row_of = vec![0; names.len()];
        for items in named.chunks(1).chain(by_arrival.chunks(band)) {
            items.iter().for_each(|&item| row_of[item] = rows.len());
            let label = match items {
                &[only] => names[only].to_owned(),
                _ => format!("{} more {noun}", thousands(items.len())),
            };
            rows.push(Row { label, is_band: items.len() > 1 });
        }
        let columns = builds.min(MOST_COLUMNS);
        let mut cells = vec![Count::default(); rows.len() * columns];
        events().for_each(|event| {
            cells[row_of[event.item] * columns + column(event.build, builds)].add(&event)
        });
        Self {
            has_bands: rows.iter().any(|row| row.is_band),
            rows,
            columns,
            shades: paths(&cells, columns),
        }
    }
}

impl Count {
    fn add(&mut self, event: &Event) {
        self.runs += 1;
        self.failures += usize::from(event.failed);
    }

    /// A single failure among any number of runs still shows.
    fn shade(self) -> Option<usize> {
        let share = self.failures as f64 / self.runs as f64;
        (self.runs > 0).then(|| BOUNDS.partition_point(|&bound| share > bound))
    }
}

/// Like cells in a row are one stroke.
fn paths(cells: &[Count], columns: usize) -> [String; SHADES] {
    let mut paths = [const { String::new() }; SHADES];
    for (row, cells) in cells.chunks(columns).enumerate() {
        let mut left = 0;
        for alike in cells.chunk_by(|one, next| one.shade() == next.shade()) {
            if let Some(shade) = alike[0].shade() {
                paths[shade] += &format!("M{left} {row}.5h{}", alike.len());
            }
            left += alike.len();
        }
    }
    paths
}
