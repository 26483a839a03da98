//! The Shapiro-Wilk test (1965) of whether a sample is normally distributed, using Royston's
//! approximations (1995).

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_3, PI};

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::evaluate::polynomial;

use super::{Significance, Summary};

/// The coefficients of Royston's polynomials in `1 / sqrt(n)`, which correct the Shapiro-Wilk
/// weights of the most extreme value and the next.
const CORRECTIONS: [[f64; 6]; 2] = [
    [0.0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056],
    [0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
];

/// Tests whether a sample is normally distributed, by the Shapiro-Wilk test. Returns `None` unless
/// the sample varies and has 3 to 5,000 values, which is where the approximations hold.
pub fn shapiro_wilk(sample: &[f64]) -> Option<Significance> {
    let sd = Summary::of(sample.iter().copied())?.sd;
    if sd == 0.0 || !(3..=5000).contains(&sample.len()) {
        return None;
    }
    let mut sorted = sample.to_vec();
    sorted.sort_by(f64::total_cmp);
    let spans = sorted.iter().rev().zip(&sorted).map(|(high, low)| (high - low) / sd);
    let slope: f64 = weights(sample.len()).iter().zip(spans).map(|(a, span)| a * span).sum();
    let w = (slope * slope / (sample.len() - 1) as f64).min(1.0);
    Some(Significance { statistic: w, p: p_value(w, sample.len()) })
}

/// Returns the weights of the upper half of a sorted sample, the greatest value's first.
fn weights(count: usize) -> Vec<f64> {
    if count == 3 {
        return vec![FRAC_1_SQRT_2];
    }
    let n = count as f64;
    let score = |rank: usize| -Normal::standard().inverse_cdf((rank as f64 - 0.375) / (n + 0.25));
    let scores: Vec<_> = (1..=count / 2).map(score).collect();
    let squares = |half: &[f64]| 2.0 * half.iter().map(|value| value * value).sum::<f64>();
    let (outer, inner) = scores.split_at(if count > 5 { 2 } else { 1 });
    let corrected = |(score, correction): (&f64, &[f64; 6])| {
        score / squares(&scores).sqrt() + polynomial(n.sqrt().recip(), correction)
    };
    let mut weights: Vec<_> = outer.iter().zip(&CORRECTIONS).map(corrected).collect();
    let scale = ((1.0 - squares(&weights)) / squares(inner)).sqrt();
    weights.extend(inner.iter().map(|score| score * scale));
    weights
}

fn p_value(w: f64, count: usize) -> f64 {
    let n = count as f64;
    let y = (1.0 - w).ln();
    let (y, mean, log_sd) = match count {
        3 => return (6.0 / PI * (w.sqrt().asin() - FRAC_PI_3)).clamp(0.0, 1.0),
        4..=11 => (
            -(polynomial(n, &[-2.273, 0.459]) - y).max(0.0).ln(),
            polynomial(n, &[0.544, -0.39978, 0.025054, -6.714e-4]),
            polynomial(n, &[1.3822, -0.77857, 0.062767, -0.0020322]),
        ),
        _ => (
            y,
            polynomial(n.ln(), &[-1.5861, -0.31082, -0.083751, 0.0038915]),
            polynomial(n.ln(), &[-0.4803, -0.082676, 0.0030302]),
        ),
    };
    Normal::standard().sf((y - mean) / log_sd.exp())
}
