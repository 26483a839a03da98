//! Plots as positions in percent, which the templates draw at any width and in either theme.

use serde::Serialize;

const TICKS: f64 = 5.0;

#[derive(Clone, Serialize)]
pub(super) struct Axis {
    #[serde(skip)]
    low: f64,
    #[serde(skip)]
    high: f64,
    pub(super) ticks: Vec<Tick>,
}

#[derive(Clone, Serialize)]
pub(super) struct Tick {
    pub(super) at: f64,
    pub(super) label: String,
    /// A second line.
    pub(super) note: Option<String>,
}

/// Lines or areas over two axes.
#[derive(Serialize)]
pub(super) struct Chart {
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) series: Vec<Series>,
}

#[derive(Serialize)]
pub(super) struct Series {
    pub(super) label: String,
    /// A class of the style sheet.
    pub(super) style: String,
    pub(super) path: String,
}

/// Named rows along one axis.
#[derive(Serialize)]
pub(super) struct Ladder {
    axis: Axis,
    rungs: Vec<Rung>,
}

#[derive(Default, Serialize)]
pub(super) struct Rung {
    pub(super) label: String,
    pub(super) style: String,
    /// Beside it.
    pub(super) text: String,
    pub(super) line: Option<[f64; 2]>,
    pub(super) band: Option<[f64; 2]>,
    pub(super) notch: Option<f64>,
    pub(super) ring: Option<f64>,
    pub(super) dot: Option<f64>,
}

impl Axis {
    /// The least with round ends that holds the values.
    pub(super) fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let ends = values.into_iter().map(|value| (value, value));
        let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        Self::rounded(low, high, 0.01)
    }

    /// From 0, in whole numbers.
    pub(super) fn of_counts(most: usize) -> Self {
        Self::rounded(0.0, most as f64, 1.0)
    }

    /// From 0, in percent.
    pub(super) fn of_shares(most: f64) -> Self {
        let mut axis = Self::rounded(0.0, 100.0 * most, 1.0);
        axis.ticks.iter_mut().for_each(|tick| tick.label.push('%'));
        Self { high: axis.high / 100.0, ..axis }
    }

    /// Items side by side, numbered from 1. `name` may rename the tick of an item's place from 0.
    pub(super) fn of_items(count: usize, name: impl Fn(usize, &mut Tick)) -> Self {
        let mut axis = Self { low: 0.5, high: count as f64 + 0.5, ticks: Vec::new() };
        let step = round_step(count as f64 / TICKS, 1.0) as usize;
        let numbers =
            (0..=count).step_by(step).map(|number| number.max(1)).skip(usize::from(step == 1));
        let tick = |number: usize| {
            let mut tick =
                Tick { at: axis.place(number as f64), label: thousands(number), note: None };
            name(number - 1, &mut tick);
            tick
        };
        axis.ticks = numbers.map(tick).collect();
        axis
    }

    fn rounded(low: f64, high: f64, least_step: f64) -> Self {
        let step = round_step((high - low) / TICKS, least_step).max(least_step);
        // A value that is round but for its last bits must not add a step.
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
            Tick { at: axis.place(value), label, note: None }
        };
        axis.ticks = (first as i64..=last as i64).map(tick).collect();
        axis
    }

    pub(super) fn place(&self, value: f64) -> f64 {
        (10_000.0 * (value - self.low) / (self.high - self.low)).round() / 100.0
    }
}

/// The least of 1, 2 and 5 times a power of ten that is no less than `rough`, or else `least`.
fn round_step(rough: f64, least: f64) -> f64 {
    if rough <= least {
        return least;
    }
    let power = 10_f64.powi(rough.log10().floor() as i32);
    [1.0, 2.0, 5.0]
        .map(|times| times * power)
        .into_iter()
        .find(|&step| step >= rough)
        .unwrap_or(10.0 * power)
}

/// `12,345`.
pub(super) fn thousands(count: usize) -> String {
    indicatif::HumanCount(count as u64).to_string()
}

impl Chart {
    pub(super) fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, series: Vec::new() }
    }

    pub(super) fn draw(
        &mut self,
        label: &str,
        style: &str,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) {
        let place = |(x, y)| format!("{},{:.1}", self.x.place(x), 100.0 - self.y.place(y));
        let mut points: Vec<_> = points.into_iter().map(place).collect();
        // A line of one point is drawn as a dot only if it has two ends.
        points.extend(points.first().filter(|_| points.len() == 1).cloned());
        if !points.is_empty() {
            let path = format!("M{}", points.join(" "));
            self.series.push(Series { label: label.to_owned(), style: style.to_owned(), path });
        }
    }
}

impl Ladder {
    /// Takes rungs in the axis's own units.
    pub(super) fn new(mut rungs: Vec<Rung>) -> Self {
        let axis = Axis::around(rungs.iter_mut().flat_map(Rung::values).map(|value| *value));
        rungs.iter_mut().flat_map(Rung::values).for_each(|value| *value = axis.place(*value));
        Self { axis, rungs }
    }
}

impl Rung {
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
