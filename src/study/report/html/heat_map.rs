//! Heat maps of the failures of tests or variants against builds. Their size is bounded, however
//! long the history is.

use std::cmp::Reverse;

use failfirst_engine::history::{History, Job};
use serde::Serialize;

use super::plot::thousands;

/// The most columns in a heat map. With more builds than that, neighbouring builds share a column.
pub(super) const MAX_COLUMNS: usize = 200;
const MAX_ROWS: usize = 40;
/// The most tests or variants that keep a heat map row of their own when there are more than
/// [`MAX_ROWS`]. They are those that fail most, and the rest share rows, called bands.
const NAMED_ROWS: usize = 28;
/// The thresholds between shades. A cell is one shade darker for each that its share of failures
/// exceeds.
const SHADE_BOUNDS: [f64; 4] = [0.0, 0.01, 0.1, 0.5];
const SHADES: usize = SHADE_BOUNDS.len() + 1;

/// A grid with a row for each test or variant and a column for each build, shaded by the share of
/// runs that failed.
#[derive(Serialize)]
pub(super) struct HeatMap {
    rows: Vec<Row>,
    columns: usize,
    /// An SVG path for each shade, which draws all the cells of that shade.
    shades: [String; SHADES],
    has_bands: bool,
}

#[derive(Serialize)]
struct Row {
    label: String,
    /// Whether several tests or variants share this row of the heat map.
    is_band: bool,
}

/// One run of a test, or one job of a variant.
struct Event {
    /// The index of the test or variant.
    item: usize,
    build: usize,
    failed: bool,
}

#[derive(Clone, Copy, Default)]
struct Count {
    runs: usize,
    failures: usize,
}

/// Returns the column of the build at index `build`, in a history of `builds` builds.
pub(super) fn column(build: usize, builds: usize) -> usize {
    build * builds.min(MAX_COLUMNS) / builds
}

impl HeatMap {
    pub(super) fn of_tests(history: &History) -> Self {
        let events = || {
            history.jobs().iter().flat_map(|job| {
                job.candidates().map(|result| Event {
                    item: result.test.index(),
                    build: job.build.index(),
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

    /// Builds the heat map of the tests or variants called `names`. `noun` is the word for them in
    /// a shared row's label, as in `12 more tests`. `events` lists their results, and is called
    /// twice.
    fn new<I: Iterator<Item = Event>>(
        names: &[&str],
        noun: &str,
        builds: usize,
        events: impl Fn() -> I,
    ) -> Self {
        let mut totals = vec![Count::default(); names.len()];
        let mut by_first_run = Vec::new();
        for event in events() {
            by_first_run.extend((totals[event.item].runs == 0).then_some(event.item));
            totals[event.item].add(&event);
        }
        let mut named = by_first_run.clone();
        named.sort_by_key(|&item| Reverse(totals[item].failures));
        if named.len() > MAX_ROWS {
            named.truncate(NAMED_ROWS);
            named.retain(|&item| totals[item].failures > 0);
        }
        by_first_run.retain(|item| !named.contains(item));
        let band = by_first_run.len().div_ceil(MAX_ROWS - NAMED_ROWS).max(1);

        let mut rows = Vec::new();
        let mut row_of = vec![0; names.len()];
        for items in named.chunks(1).chain(by_first_run.chunks(band)) {
            items.iter().for_each(|&item| row_of[item] = rows.len());
            let label = match items {
                &[only] => names[only].to_owned(),
                _ => format!("{} more {noun}", thousands(items.len())),
            };
            rows.push(Row { label, is_band: items.len() > 1 });
        }
        let columns = builds.min(MAX_COLUMNS);
        let mut cells = vec![Count::default(); rows.len() * columns];
        for event in events() {
            cells[row_of[event.item] * columns + column(event.build, builds)].add(&event);
        }
        let has_bands = rows.iter().any(|row| row.is_band);
        Self { rows, columns, shades: paths(&cells, columns), has_bands }
    }
}

impl Count {
    fn add(&mut self, event: &Event) {
        self.runs += 1;
        self.failures += usize::from(event.failed);
    }

    /// Returns a cell's shade, or `None` if nothing ran in it. A single failure among any number of
    /// runs gets a darker shade than none.
    fn shade(self) -> Option<usize> {
        let share = self.failures as f64 / self.runs as f64;
        (self.runs > 0).then(|| SHADE_BOUNDS.partition_point(|&bound| share > bound))
    }
}

/// Returns an SVG path for each shade. Neighbouring cells of one shade in a row are a single
/// stroke.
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
