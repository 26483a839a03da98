//! Bootstrap confidence intervals, for any statistic that is a function of totals.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use statrs::distribution::{ContinuousCDF, Normal};

use super::{Interval, p_values, quantile};

const RESAMPLES: usize = 10_000;
/// The fewest observations that a bootstrap may resample. With fewer, even the whole range of the
/// values is far from a 95% interval.
const LEAST_UNITS: usize = 5;

/// A fixed set of bootstrap resamples, each drawn with replacement from the same observations
/// (sampling units, such as builds). Statistics computed on the same resamples can be subtracted,
/// for a paired comparison.
pub struct Resamples {
    units: usize,
    /// For each resample, how often it drew each observation.
    counts: Vec<u8>,
}

impl Resamples {
    /// Draws 10,000 bootstrap resamples of `units` observations. Returns `None` for fewer than 5
    /// observations.
    pub fn new(units: usize, seed: u64) -> Option<Self> {
        if units < LEAST_UNITS {
            return None;
        }
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        let mut counts = vec![0_u8; RESAMPLES * units];
        for resample in counts.chunks_mut(units) {
            for _ in 0..units {
                resample[generator.random_range(0..units as u32) as usize] += 1;
            }
        }
        Some(Self { units, counts })
    }

    /// Returns, for each resample, the sum of the values that it drew. `values` has one for each
    /// observation.
    pub fn totals(&self, values: &[f64]) -> Vec<f64> {
        let total = |counts: &[u8]| {
            counts.iter().zip(values).map(|(&count, value)| f64::from(count) * value).sum()
        };
        self.counts.chunks(self.units).map(total).collect()
    }

    /// Returns the confidence interval at level `1 - alpha`, given the statistic's value in each
    /// resample.
    ///
    /// This is the expanded percentile interval (Hesterberg, 2015), since plain percentiles are too
    /// narrow with few observations.
    pub fn interval(&self, mut values: Vec<f64>, alpha: f64) -> Option<Interval> {
        let n = self.units as f64;
        let critical = p_values::critical_t(alpha, n - 1.0)?;
        let tail = Normal::standard().sf((n / (n - 1.0)).sqrt() * critical);
        let low = quantile(&mut values, tail)?;
        Some(Interval { low, high: quantile(&mut values, 1.0 - tail)? })
    }
}
