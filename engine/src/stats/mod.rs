//! Statistical tests, effect sizes and confidence intervals, for comparing samples of numbers.
//!
//! All tests are two-sided. A test that is undefined for its data, as on constant samples, returns
//! `None`. The project's test suite checks each against SciPy, scikit-posthocs or pingouin.

mod bootstrap;
mod effect_size;
mod friedman;
mod kruskal_wallis;
mod mann_whitney;
mod mean_and_variance_tests;
mod p_values;
mod ranks;
mod shapiro;

use serde::Serialize;

pub use bootstrap::Resamples;
pub use effect_size::{Effect, Magnitude};
pub use friedman::Friedman;
pub use kruskal_wallis::KruskalWallis;
pub use mann_whitney::mann_whitney;
pub use mean_and_variance_tests::{bartlett, games_howell, mean_interval, welch_anova, welch_t};
pub use p_values::{ALPHA, Significance};
pub use shapiro::shapiro_wilk;

/// A confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Interval {
    /// The lower bound.
    pub low: f64,
    /// The upper bound.
    pub high: f64,
}

/// The mean and standard deviation of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Summary {
    /// The arithmetic mean.
    pub mean: f64,
    /// The sample standard deviation, which is 0 for a single value.
    pub sd: f64,
}

impl Summary {
    /// Summarizes the values, or returns `None` if there are none. It uses Welford's method, so
    /// equal values have a deviation of exactly 0.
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

/// Returns the median of the values, or `None` if there are none.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(&mut values.into_iter().collect::<Vec<_>>(), 0.5)
}

/// Returns the quantile at `share` (from 0 to 1), or `None` if there are no values. It interpolates
/// between the two nearest values, as NumPy and R do, and reorders `values`.
pub fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let position = values.len().checked_sub(1)? as f64 * share;
    let (_, &mut low, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
    Some((low * (1.0 - position.fract()) + high * position.fract()).max(low).min(high))
}

/// Returns the number of unordered pairs among `count` things.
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
