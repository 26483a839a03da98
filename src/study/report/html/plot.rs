//! Axes and plots, as positions in percent, which the templates can draw at any width and in either
//! theme.

use serde::Serialize;

/// The number of steps between ticks that an axis aims for.
const TICKS: f64 = 5.0;

/// An x and a y, in the units of a chart's axes.
pub(super) type Point = (f64, f64);

/// A plot's axis: the range of values that it covers, and its labelled ticks.
#[derive(Clone, Serialize)]
pub(super) struct Axis {
    #[serde(skip)]
    low: f64,
    #[serde(skip)]
    high: f64,
    ticks: Vec<Tick>,
}

#[derive(Clone, Serialize)]
pub(super) struct Tick {
    /// The tick's position along the axis, in percent.
    at: f64,
    pub(super) label: String,
    /// A second line for the label, such as a date.
    pub(super) note: Option<String>,
}

/// A chart of lines or areas over two axes.
#[derive(Serialize)]
pub(super) struct Chart {
    x: Axis,
    y: Axis,
    series: Vec<Series>,
}

/// One line or area of a chart.
#[derive(Serialize)]
struct Series {
    label: String,
    /// The series' CSS classes.
    style: String,
    /// The series' points, as an SVG path.
    path: String,
}

/// A plot of labelled rows along one horizontal axis, such as a dot plot, a box plot or a bar
/// chart.
#[derive(Serialize)]
pub(super) struct RowPlot {
    axis: Axis,
    rows: Vec<PlotRow>,
}

/// One row of a [`RowPlot`]. Each of its shapes is optional.
#[derive(Default, Serialize)]
pub(super) struct PlotRow {
    pub(super) label: String,
    /// The row's CSS classes.
    pub(super) style: String,
    /// The text to the right of the row.
    pub(super) text: String,
    /// The ends of a thin line.
    pub(super) line: Option<[f64; 2]>,
    /// The ends of a thick bar.
    pub(super) band: Option<[f64; 2]>,
    /// The position of a short vertical stroke.
    pub(super) notch: Option<f64>,
    /// The position of a hollow circle.
    pub(super) ring: Option<f64>,
    /// The position of a filled circle.
    pub(super) dot: Option<f64>,
}

impl Axis {
    /// Returns the shortest axis with round ends that includes all the values.
    pub(super) fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let ends = values.into_iter().map(|value| (value, value));
        let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        Self::rounded(low, high, 0.01)
    }

    /// Returns an axis of whole numbers, from 0 to at least `most`.
    pub(super) fn of_counts(most: usize) -> Self {
        Self::rounded(0.0, most as f64, 1.0)
    }

    /// Returns an axis for shares from 0 to at least `most`, labelled in percent.
    pub(super) fn of_shares(most: f64) -> Self {
        let mut axis = Self::rounded(0.0, 100.0 * most, 1.0);
        axis.ticks.iter_mut().for_each(|tick| tick.label.push('%'));
        Self { high: axis.high / 100.0, ..axis }
    }

    /// Returns an axis for `count` items side by side, numbered from 1. `name` is given each tick
    /// with its item's index from 0, and may relabel it.
    pub(super) fn of_items(count: usize, name: impl Fn(usize, &mut Tick)) -> Self {
        let mut axis = Self { low: 0.5, high: count as f64 + 0.5, ticks: Vec::new() };
        let step = round_step(count as f64 / TICKS, 1.0) as usize;
        let numbers =
            (0..=count).step_by(step).map(|number| number.max(1)).skip(usize::from(step == 1));
        let tick = |number: usize| {
            let mut tick =
                Tick { at: axis.position(number as f64), label: thousands(number), note: None };
            name(number - 1, &mut tick);
            tick
        };
        axis.ticks = numbers.map(tick).collect();
        axis
    }

    /// Returns an axis that covers `low` to `high`, with ticks at round values at least
    /// `least_step` apart.
    fn rounded(low: f64, high: f64, least_step: f64) -> Self {
        let step = round_step((high - low) / TICKS, least_step).max(least_step);
        // A rounding error in a value that lies on a tick must not add a step.
        let first = (low / step + 1e-9).floor();
        let last = (high / step - 1e-9).ceil().max(first + 1.0);
        let mut axis = Self { low: first * step, high: last * step, ticks: Vec::new() };
        let digits = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        let tick = |number: i64| {
            let value = number as f64 * step;
            let label = if digits == 0 && value >= 0.0 {
                thousands(value as usize)
            } else {
                format!("{value:.digits$}")
            };
            Tick { at: axis.position(value), label, note: None }
        };
        axis.ticks = (first as i64..=last as i64).map(tick).collect();
        axis
    }

    /// Returns a value's position along the axis, in percent to two decimals.
    pub(super) fn position(&self, value: f64) -> f64 {
        (10_000.0 * (value - self.low) / (self.high - self.low)).round() / 100.0
    }
}

/// Rounds `rough` up to 1, 2 or 5 times a power of ten, or to `least` if it is smaller than that.
fn round_step(rough: f64, least: f64) -> f64 {
    if rough <= least {
        return least;
    }
    let power = 10_f64.powi(rough.log10().floor() as i32);
    let steps = [1.0, 2.0, 5.0].map(|times| times * power);
    steps.into_iter().find(|&step| step >= rough).unwrap_or(10.0 * power)
}

/// Formats a count with thousands separators, as in `12,345`.
pub(super) fn thousands(count: usize) -> String {
    indicatif::HumanCount(count as u64).to_string()
}

impl Chart {
    pub(super) fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, series: Vec::new() }
    }

    /// Adds a series through the points, unless there are none.
    pub(super) fn draw(&mut self, label: &str, style: &str, points: &[Point]) {
        let on_page = |&(x, y)| format!("{},{:.1}", self.x.position(x), 100.0 - self.y.position(y));
        let mut points: Vec<_> = points.iter().map(on_page).collect();
        // Repeat a lone point, since SVG draws a dot only for a line that has two ends.
        points.extend(points.first().filter(|_| points.len() == 1).cloned());
        if !points.is_empty() {
            let path = format!("M{}", points.join(" "));
            self.series.push(Series { label: label.to_owned(), style: style.to_owned(), path });
        }
    }
}

impl RowPlot {
    /// Creates a plot whose axis fits the rows, and converts their values to positions on it.
    pub(super) fn new(mut rows: Vec<PlotRow>) -> Self {
        let axis = Axis::around(rows.iter_mut().flat_map(PlotRow::values).map(|value| *value));
        rows.iter_mut().flat_map(PlotRow::values).for_each(|value| *value = axis.position(*value));
        Self { axis, rows }
    }
}

impl PlotRow {
    fn values(&mut self) -> impl Iterator<Item = &mut f64> {
        let ranges = [&mut self.line, &mut self.band].into_iter().flatten().flatten();
        ranges.chain([&mut self.notch, &mut self.ring, &mut self.dot].into_iter().flatten())
    }
}

#[cfg(test)]
mod tests {
    use super::Axis;

    fn labels(axis: &Axis) -> String {
        axis.ticks.iter().map(|tick| tick.label.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn an_axis_has_round_ends_that_hold_its_values() {
        for (values, expected) in [
            (&[0.36, 0.997][..], "0.2 0.4 0.6 0.8 1.0"),
            (&[0.9, 0.1 + 0.2 + 0.7], "0.90 0.92 0.94 0.96 0.98 1.00"),
            (&[0.5, 0.5], "0.50 0.51"),
            (&[-0.02, 0.3], "-0.1 0.0 0.1 0.2 0.3"),
            (&[1.0, 2391.0], "0 500 1,000 1,500 2,000 2,500"),
        ] {
            assert_eq!(labels(&Axis::around(values.iter().copied())), expected);
        }
        assert_eq!(labels(&Axis::of_counts(0)), "0 1");
        assert_eq!(labels(&Axis::of_shares(0.09)), "0% 2% 4% 6% 8% 10%");
        assert_eq!(labels(&Axis::of_items(3, |_, _| ())), "1 2 3");
        assert_eq!(labels(&Axis::of_items(2711, |_, _| ())), "1 1,000 2,000");
    }
}
