//! Tests of means that do not assume equal variances (Welch's and Games-Howell), and Bartlett's
//! test of whether variances are equal.

use super::{ALPHA, Interval, Significance, Summary, p_values};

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

    /// Returns each sample's moments, or `None` unless every sample varies.
    fn of_each(samples: &[&[f64]]) -> Option<Vec<Self>> {
        samples.iter().map(|sample| Self::of(sample).filter(|group| group.variance > 0.0)).collect()
    }

    fn squared_error(self) -> f64 {
        self.variance / self.size
    }
}

/// Returns Student's 95% confidence interval for a sample's mean, or `None` for fewer than two
/// values.
pub fn mean_interval(sample: &[f64]) -> Option<Interval> {
    let group = Moments::of(sample)?;
    let margin = p_values::critical_t(ALPHA, group.size - 1.0)? * group.squared_error().sqrt();
    Some(Interval { low: group.mean - margin, high: group.mean + margin })
}

/// Tests whether two samples have different means, by Welch's t-test (1947).
pub fn welch_t(one: &[f64], other: &[f64]) -> Option<Significance> {
    let (t, freedom) = t_and_freedom(one, other)?;
    p_values::student(t, freedom)
}

/// Tests whether two samples have different means, by the Games-Howell test (1976). The p-value is
/// adjusted for all pairs among `samples` samples.
pub fn games_howell(one: &[f64], other: &[f64], samples: usize) -> Option<Significance> {
    let (t, freedom) = t_and_freedom(one, other)?;
    let p = p_values::studentized_range(t.abs() * std::f64::consts::SQRT_2, samples, freedom);
    Some(Significance { statistic: t, p })
}

/// Returns Welch's t statistic and its degrees of freedom.
fn t_and_freedom(one: &[f64], other: &[f64]) -> Option<(f64, f64)> {
    let one = Moments::of(one)?;
    let other = Moments::of(other)?;
    let squared_error = one.squared_error() + other.squared_error();
    let share =
        |group: Moments| (group.squared_error() / squared_error).powi(2) / (group.size - 1.0);
    let t = (one.mean - other.mean) / squared_error.sqrt();
    (squared_error > 0.0).then(|| (t, (share(one) + share(other)).recip()))
}

/// Tests whether several samples have different means, by Welch's ANOVA (1951).
pub fn welch_anova(samples: &[&[f64]]) -> Option<Significance> {
    let all = Moments::of_each(samples)?;
    let k = samples.len() as f64;
    let sum = |term: &dyn Fn(Moments) -> f64| all.iter().copied().map(term).sum::<f64>();
    let weights = sum(&|group| group.squared_error().recip());
    let mean = sum(&|group| group.mean / group.squared_error()) / weights;
    let between = sum(&|group| (group.mean - mean).powi(2) / group.squared_error()) / (k - 1.0);
    let unevenness =
        sum(&|group| (1.0 - group.squared_error().recip() / weights).powi(2) / (group.size - 1.0));
    let lambda = unevenness / (k * k - 1.0);
    p_values::fisher(between / (1.0 + 2.0 * (k - 2.0) * lambda), k - 1.0, (3.0 * lambda).recip())
}

/// Tests whether several samples have different variances, by Bartlett's test (1937).
pub fn bartlett(samples: &[&[f64]]) -> Option<Significance> {
    let all = Moments::of_each(samples)?;
    let k = samples.len() as f64;
    let sum = |term: &dyn Fn(f64, f64) -> f64| {
        all.iter().map(|group| term(group.size - 1.0, group.variance)).sum::<f64>()
    };
    let freedom = sum(&|freedom, _| freedom);
    let pooled = sum(&|freedom, variance| freedom * variance) / freedom;
    let correction = 1.0 + (sum(&|own, _| own.recip()) - freedom.recip()) / (3.0 * (k - 1.0));
    let statistic = sum(&|freedom, variance| freedom * (pooled / variance).ln()) / correction;
    p_values::chi_squared(statistic.max(0.0), k - 1.0)
}
