//! Computes p-values under each distribution that the statistical tests use. A statistic that is
//! NaN has no p-value.

use statrs::distribution::{
    ChiSquared, Continuous, ContinuousCDF, FisherSnedecor, Normal, StudentsT,
};

/// The significance level. Confidence is 95% throughout.
pub const ALPHA: f64 = 0.05;

/// The result of a statistical test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Significance {
    /// The test statistic.
    pub statistic: f64,
    /// The p-value: the probability of a statistic at least as extreme under the null hypothesis.
    pub p: f64,
}

impl Significance {
    /// Applies the Bonferroni correction, for a result that is one of `tests` comparisons.
    #[must_use]
    pub fn bonferroni(self, tests: usize) -> Self {
        Self { p: (self.p * tests as f64).min(1.0), ..self }
    }

    /// Returns whether the p-value is below [`ALPHA`].
    pub fn is_significant(self) -> bool {
        self.p < ALPHA
    }
}

pub(super) fn chi_squared(statistic: f64, freedom: f64) -> Option<Significance> {
    upper_tail(statistic, &ChiSquared::new(freedom).ok()?)
}

pub(super) fn fisher(statistic: f64, between: f64, within: f64) -> Option<Significance> {
    upper_tail(statistic, &FisherSnedecor::new(between, within).ok()?)
}

/// Returns the two-sided p-value of a statistic under Student's t distribution.
pub(super) fn student(statistic: f64, freedom: f64) -> Option<Significance> {
    let one_tail = upper_tail(statistic.abs(), &StudentsT::new(0.0, 1.0, freedom).ok()?)?;
    Some(Significance { statistic, p: 2.0 * one_tail.p })
}

/// Tests a difference against its standard error with Student's t. A difference of 0 gives a
/// statistic of 0, even if the error is 0 too.
pub(super) fn student_of_gap(gap: f64, error: f64, freedom: f64) -> Option<Significance> {
    student(if gap == 0.0 { 0.0 } else { gap / error }, freedom)
}

/// Returns the critical value of Student's t whose two tails together have probability `chance`.
pub(super) fn critical_t(chance: f64, freedom: f64) -> Option<f64> {
    Some(StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(1.0 - chance / 2.0))
}

fn upper_tail(statistic: f64, distribution: &impl ContinuousCDF<f64, f64>) -> Option<Significance> {
    let p = || if statistic == f64::INFINITY { 0.0 } else { distribution.sf(statistic) };
    (!statistic.is_nan()).then(|| Significance { statistic, p: p() })
}

/// Returns the probability that the range of `means` normal means exceeds `q` estimated standard
/// errors.
///
/// This is an integral over the logarithm of the estimate. Both it and the inner integral are of
/// smooth bell curves, on which evenly spaced points converge fastest.
pub(super) fn studentized_range(q: f64, means: usize, freedom: f64) -> f64 {
    const NEGLIGIBLE: f64 = 1e-14;
    let step = (0.35 / freedom.sqrt()).min(0.07);
    let density = |log: f64| (freedom * (log + 0.5 - (2.0 * log).exp() / 2.0)).exp();
    let side = |first: u32, step: f64| {
        let logs = (first..).map(move |point| f64::from(point) * step);
        logs.map(|log| (log, density(log))).take_while(|&(_, weight)| weight > NEGLIGIBLE)
    };
    let mut sum = 0.0;
    let mut weights = 0.0;
    for (log, weight) in side(0, step).chain(side(1, -step)) {
        sum += weight * normal_range(q * log.exp(), means);
        weights += weight;
    }
    (sum / weights).clamp(0.0, 1.0)
}

/// Returns the probability that the range of `values` standard normal values exceeds `width`.
fn normal_range(width: f64, values: usize) -> f64 {
    const STEP: f64 = 0.2;
    let normal = Normal::standard();
    let others = values as i32 - 1;
    let with_greatest_at = |top: f64| {
        let below = normal.cdf(top);
        let too_far = normal.cdf(top - width);
        normal.pdf(top) * (below.powi(others) - (below - too_far).powi(others))
    };
    let sum: f64 = (-40..=50).map(|point| with_greatest_at(f64::from(point) * STEP)).sum();
    values as f64 * sum * STEP
}
