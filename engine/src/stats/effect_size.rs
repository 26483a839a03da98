//! Effect sizes: how much two samples differ (Vargha and Delaney, 2000).

use serde::Serialize;

use super::mann_whitney::u_statistic;

/// The size of the difference between two samples, as Vargha and Delaney's A12.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effect {
    /// The probability that a value of the first sample is above one of the second, with a tie
    /// counting half. It is also called the common language effect size.
    pub a12: f64,
}

/// The conventional label for an effect size. The thresholds apply to A12 or 1 - A12, whichever is
/// greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Magnitude {
    /// An A12 below 0.56.
    Negligible,
    /// An A12 of at least 0.56, and below 0.64.
    Small,
    /// An A12 of at least 0.64, and below 0.71.
    Medium,
    /// An A12 of at least 0.71.
    Large,
}

impl Effect {
    /// Computes the effect size of `one` against `other`, or returns `None` if either is empty.
    pub fn of(one: &[f64], other: &[f64]) -> Option<Self> {
        Some(Self { a12: u_statistic(one, other)?.0 / (one.len() * other.len()) as f64 })
    }

    /// Returns the effect size as Cliff's delta, from -1 to 1.
    pub fn cliffs_delta(self) -> f64 {
        2.0 * self.a12 - 1.0
    }

    /// Returns the conventional label for the effect's size, in whichever direction it goes.
    pub fn magnitude(self) -> Magnitude {
        // Rounding must not give 0.44 a smaller label than 0.56.
        match self.a12.max(1.0 - self.a12) + 1e-12 {
            ..0.56 => Magnitude::Negligible,
            ..0.64 => Magnitude::Small,
            ..0.71 => Magnitude::Medium,
            _ => Magnitude::Large,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Effect, Magnitude::*};

    #[test]
    fn a_threshold_belongs_to_the_larger_magnitude_in_both_directions() {
        let sizes =
            [(55, Negligible), (56, Small), (63, Small), (64, Medium), (70, Medium), (71, Large)];
        for (percent, magnitude) in sizes {
            for percent in [percent, 100 - percent] {
                assert_eq!(Effect { a12: f64::from(percent) / 100.0 }.magnitude(), magnitude);
            }
        }
    }
}
