//! Statistics. Knows nothing of CI.
//!
//! Tests are two-sided. One that is undefined for its data, as on constant samples, gives none.
//! `tests/statistics/` checks each against SciPy, scikit-posthocs or pingouin.

mod bootstrap;
mod effect;
mod friedman;
mod mann_whitney;
mod ranks;
mod shapiro;
mod tails;
mod welch;

use schemars::JsonSchema;
use serde::Serialize;

pub use bootstrap::Resamples;
pub use effect::{Effect, Magnitude};
pub use friedman::Friedman;
pub use mann_whitney::mann_whitney;
pub use ranks::KruskalWallis;
pub use shapiro::shapiro_wilk;
pub use welch::{bartlett, games_howell, mean_interval, welch_anova, welch_t};

/// Confidence is 95% throughout.
pub const ALPHA: f64 = 0.05;

/// A test's statistic, and the chance of one as extreme if nothing differs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Significance {
    pub statistic: f64,
    pub p: f64,
}

impl Significance {
    /// As one of so many tests.
    #[must_use]
    pub fn bonferroni(self, tests: usize) -> Self {
        Self { p: (self.p * tests as f64).min(1.0), ..self }
    }

    pub fn is_significant(self) -> bool {
        self.p < ALPHA
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// A mean, and the sample standard deviation (0 for a single value).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Summary {
    pub mean: f64,
    pub sd: f64,
}

impl Summary {
    /// By Welford's method, under which equal values have a deviation of exactly 0.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut count = 0.0_f64;
        let mut mean = 0.0;
        let mut squares = 0.0_f64;
        for value in values {
            count += 1.0;
            let gap = value - mean;
            mean += gap / count;
            squares += gap * (value - mean);
        }
        (count > 0.0).then(|| Self { mean, sd: (squares / (count - 1.0).max(1.0)).sqrt() })
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(&mut values.into_iter().collect::<Vec<_>>(), 0.5)
}

/// Interpolates between the two nearest values, as NumPy and R do. It reorders the values.
pub fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let place = values.len().checked_sub(1)? as f64 * share;
    let (_, &mut low, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
    Some((low * (1.0 - place.fract()) + high * place.fract()).max(low).min(high))
}

/// The pairs among so many things.
pub fn pairs(count: usize) -> usize {
    count * count.saturating_sub(1) / 2
}

#[cfg(test)]
mod tests {
    use super::{Summary, median};

    #[test]
    fn summarizes_with_the_sample_deviation() {
        assert_eq!(Summary::of([1.0, 3.0, 5.0]), Some(Summary { mean: 3.0, sd: 2.0 }));
        assert_eq!(Summary::of([0.1; 7]), Some(Summary { mean: 0.1, sd: 0.0 }));
        assert_eq!(Summary::of([]), None);
    }

    #[test]
    fn takes_the_middle_value_or_the_mean_of_two() {
        assert_eq!(median([9.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(median([9.0, 1.0, 2.0, 4.0]), Some(3.0));
        assert_eq!(median([]), None);
    }
}
