//! Tests of means that do not take the variances to be equal, and the test of whether they are.

use super::{ALPHA, Interval, Significance, Summary, tails};

#[derive(Clone, Copy)]
struct Moments {
    size: f64,
    mean: f64,
    variance: f64,
}

impl Moments {
    fn of(sample: &[f64]) -> Option<Self> {
        let Summary { mean, sd } = Summary::of(sample.iter().copied())?;
        (sample.len() > 1).then_some(Self { size: sample.len() as f64, mean, variance: sd * sd })
    }

    /// None unless each sample varies.
    fn of_each(samples: &[&[f64]]) -> Option<Vec<Self>> {
        samples.iter().map(|sample| Self::of(sample).filter(|its| its.variance > 0.0)).collect()
    }

    fn squared_error(self) -> f64 {
        self.variance / self.size
    }
}

/// Student's interval for the mean.
pub fn mean_interval(sample: &[f64]) -> Option<Interval> {
    let its = Moments::of(sample)?;
    let margin = tails::critical_t(ALPHA, its.size - 1.0)? * its.squared_error().sqrt();
    Some(Interval { low: its.mean - margin, high: its.mean + margin })
}

/// Welch (1947).
pub fn welch_t(one: &[f64], other: &[f64]) -> Option<Significance> {
    let (t, freedom) = t_and_freedom(one, other)?;
    tails::student(t, freedom)
}

/// Games and Howell (1976), for two of so many samples. Its p allows for all their pairs.
pub fn games_howell(one: &[f64], other: &[f64], samples: usize) -> Option<Significance> {
    let (t, freedom) = t_and_freedom(one, other)?;
    let p = tails::studentized_range(t.abs() * std::f64::consts::SQRT_2, samples, freedom);
    Some(Significance { statistic: t, p })
}

fn t_and_freedom(one: &[f64], other: &[f64]) -> Option<(f64, f64)> {
    let one = Moments::of(one)?;
    let other = Moments::of(other)?;
    let squared_error = one.squared_error() + other.squared_error();
    let share = |its: Moments| (its.squared_error() / squared_error).powi(2) / (its.size - 1.0);
    let t = (one.mean - other.mean) / squared_error.sqrt();
    (squared_error > 0.0).then(|| (t, (share(one) + share(other)).recip()))
}

/// Welch (1951).
pub fn welch_anova(samples: &[&[f64]]) -> Option<Significance> {
    let all = Moments::of_each(samples)?;
    let k = samples.len() as f64;
    let sum = |term: &dyn Fn(Moments) -> f64| all.iter().copied().map(term).sum::<f64>();
    let weights = sum(&|its| its.squared_error().recip());
    let mean = sum(&|its| its.mean / its.squared_error()) / weights;
    let between = sum(&|its| (its.mean - mean).powi(2) / its.squared_error()) / (k - 1.0);
    let unevenness =
        sum(&|its| (1.0 - its.squared_error().recip() / weights).powi(2) / (its.size - 1.0));
    let lambda = unevenness / (k * k - 1.0);
    tails::fisher(between / (1.0 + 2.0 * (k - 2.0) * lambda), k - 1.0, (3.0 * lambda).recip())
}

/// Bartlett (1937): whether the variances are equal.
pub fn bartlett(samples: &[&[f64]]) -> Option<Significance> {
    let all = Moments::of_each(samples)?;
    let k = samples.len() as f64;
    let sum = |term: &dyn Fn(f64, f64) -> f64| {
        all.iter().map(|its| term(its.size - 1.0, its.variance)).sum::<f64>()
    };
    let freedom = sum(&|freedom, _| freedom);
    let pooled = sum(&|freedom, variance| freedom * variance) / freedom;
    let correction = 1.0 + (sum(&|own, _| own.recip()) - freedom.recip()) / (3.0 * (k - 1.0));
    let statistic = sum(&|freedom, variance| freedom * (pooled / variance).ln()) / correction;
    tails::chi_squared(statistic.max(0.0), k - 1.0)
}
