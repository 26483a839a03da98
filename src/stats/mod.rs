//! Statistics. Knows nothing of CI.

use schemars::JsonSchema;
use serde::Serialize;

/// A mean, and the sample standard deviation (0 for a single value).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Summary {
    pub mean: f64,
    pub sd: f64,
}

impl Summary {
    /// By Welford's method, under which equal values have a deviation of exactly 0.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let (mut count, mut mean, mut squares) = (0.0_f64, 0.0, 0.0_f64);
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
    let mut values: Vec<f64> = values.into_iter().collect();
    let (middle, even) = (values.len().checked_sub(1)? / 2, values.len().is_multiple_of(2));
    let (_, &mut low, above) = values.select_nth_unstable_by(middle, f64::total_cmp);
    let high = if even { above.iter().copied().fold(f64::INFINITY, f64::min) } else { low };
    Some(f64::midpoint(low, high))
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
