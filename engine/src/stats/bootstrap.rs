//! Bootstrap intervals, for any statistic that is a function of totals.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use statrs::distribution::{ContinuousCDF, Normal};

use super::{Interval, quantile, tails};

const RESAMPLES: usize = 10_000;
/// With fewer, even the whole range of the values is far from a 95% interval.
const LEAST_UNITS: usize = 5;

/// Draws with replacement from some units. Statistics that share the draws can be subtracted, for a
/// paired comparison.
pub struct Resamples {
    units: usize,
    /// For each resample, how often it drew each unit.
    counts: Vec<u8>,
}

impl Resamples {
    /// None for too few units.
    pub fn new(units: usize, seed: u64) -> Option<Self> {
        if units < LEAST_UNITS {
            return None;
        }
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        let mut counts = vec![0_u8; RESAMPLES * units];
        for resample in counts.chunks_mut(units) {
            (0..units)
                .for_each(|_| resample[generator.random_range(0..units as u32) as usize] += 1);
        }
        Some(Self { units, counts })
    }

    /// Each resample's total, given a value for each unit.
    pub fn totals(&self, values: &[f64]) -> Vec<f64> {
        let total = |counts: &[u8]| {
            counts.iter().zip(values).map(|(&count, value)| f64::from(count) * value).sum()
        };
        self.counts.chunks(self.units).map(total).collect()
    }

    /// An interval that misses with chance `alpha`, from the statistic of each resample.
    ///
    /// It is the expanded percentile interval (Hesterberg, 2015), since plain percentiles are too
    /// narrow with few units.
    pub fn interval(&self, mut values: Vec<f64>, alpha: f64) -> Option<Interval> {
        let n = self.units as f64;
        let tail =
            Normal::standard().sf((n / (n - 1.0)).sqrt() * tails::critical_t(alpha, n - 1.0)?);
        Some(Interval {
            low: quantile(&mut values, tail)?,
            high: quantile(&mut values, 1.0 - tail)?,
        })
    }
}
