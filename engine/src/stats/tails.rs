//! The chance of a value as extreme, under each distribution that the tests use. An argument that
//! is no number gives none.

use statrs::distribution::{
    ChiSquared, Continuous, ContinuousCDF, FisherSnedecor, Normal, StudentsT,
};

use super::Significance;

pub(super) fn chi_squared(statistic: f64, freedom: f64) -> Option<Significance> {
    upper(statistic, &ChiSquared::new(freedom).ok()?)
}

pub(super) fn fisher(statistic: f64, between: f64, within: f64) -> Option<Significance> {
    upper(statistic, &FisherSnedecor::new(between, within).ok()?)
}

/// Both tails.
pub(super) fn student(statistic: f64, freedom: f64) -> Option<Significance> {
    let one_tail = upper(statistic.abs(), &StudentsT::new(0.0, 1.0, freedom).ok()?)?;
    Some(Significance { statistic, p: 2.0 * one_tail.p })
}

/// No gap is no evidence, even where there is no error either.
pub(super) fn student_of_gap(gap: f64, error: f64, freedom: f64) -> Option<Significance> {
    student(if gap == 0.0 { 0.0 } else { gap / error }, freedom)
}

/// The value that both tails together pass with this chance.
pub(super) fn critical_t(chance: f64, freedom: f64) -> Option<f64> {
    Some(StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(1.0 - chance / 2.0))
}

fn upper(statistic: f64, law: &impl ContinuousCDF<f64, f64>) -> Option<Significance> {
    let p = || if statistic == f64::INFINITY { 0.0 } else { law.sf(statistic) };
    (!statistic.is_nan()).then(|| Significance { statistic, p: p() })
}

/// The chance that the range of so many normal means is over `q` estimated standard errors.
///
/// It is an integral over the logarithm of that estimate. This one and the one inside it are of
/// smooth bells, on which evenly spaced points converge fastest.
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

/// The chance that so many standard normal values span more than `width`.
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
