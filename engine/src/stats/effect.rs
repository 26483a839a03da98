//! How much two samples differ (Vargha and Delaney, 2000).

use serde::Serialize;

use super::mann_whitney::wins;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effect {
    /// The chance that a value of the first sample is above one of the second, a tie counting half.
    /// It is also called the common language effect size.
    pub a12: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Magnitude {
    Negligible,
    Small,
    Medium,
    Large,
}

impl Effect {
    pub fn of(one: &[f64], other: &[f64]) -> Option<Self> {
        Some(Self { a12: wins(one, other)?.0 / (one.len() * other.len()) as f64 })
    }

    pub fn cliffs_delta(self) -> f64 {
        2.0 * self.a12 - 1.0
    }

    /// In either direction.
    pub fn magnitude(self) -> Magnitude {
        // Rounding must not make 0.44 smaller than 0.56.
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
