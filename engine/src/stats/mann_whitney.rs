//! The Mann-Whitney U test (1947) of whether one of two independent samples tends to be higher.
//!
//! statrs has this test, but its exact p-value takes the wrong tail when the samples are the same
//! size.

use statrs::distribution::{ContinuousCDF, Normal};

use super::Significance;
use super::ranks::Ranks;

/// The p-value is exact if a sample is at most this large and there are no ties, as in SciPy.
const EXACT_UP_TO: usize = 8;

/// Tests whether one of two independent samples tends to be higher, by the Mann-Whitney test. The
/// statistic is U: the number of pairs in which `one` is higher, with a tie counting half.
pub fn mann_whitney(one: &[f64], other: &[f64]) -> Option<Significance> {
    let (u, all) = u_statistic(one, other)?;
    let pairs = (one.len() * other.len()) as f64;
    let values = all.ranks.len() as f64;
    let small = one.len().min(other.len());
    let large = one.len().max(other.len());
    let tail = if small <= EXACT_UP_TO && !all.has_ties {
        let ways = arrangements(small, large);
        ways[..=u.min(pairs - u) as usize].iter().sum::<f64>() / ways.iter().sum::<f64>()
    } else {
        let deviation = (pairs * all.scatter() / (values * (values - 1.0))).sqrt();
        // Half a pair corrects for continuity.
        Normal::standard().sf(((u - pairs / 2.0).abs() - 0.5) / deviation)
    };
    Some(Significance { statistic: u, p: (2.0 * tail).min(1.0) })
}

/// Returns the U statistic and the ranks of both samples together, or `None` if either is empty.
pub(super) fn u_statistic(one: &[f64], other: &[f64]) -> Option<(f64, Ranks)> {
    let all = Ranks::of(&[one, other].concat());
    let least = (one.len() * (one.len() + 1) / 2) as f64;
    let u = all.ranks[..one.len()].iter().sum::<f64>() - least;
    (!one.is_empty() && !other.is_empty()).then_some((u, all))
}

/// Counts, for each value of U, the ways to interleave samples of these sizes. The counts are the
/// coefficients of a Gaussian binomial.
fn arrangements(small: usize, large: usize) -> Vec<f64> {
    let mut ways = vec![0.0; small * large + 1];
    ways[0] = 1.0;
    for factor in 1..=small {
        (large + factor..ways.len()).rev().for_each(|u| ways[u] -= ways[u - large - factor]);
        (factor..ways.len()).for_each(|u| ways[u] += ways[u - factor]);
    }
    ways
}
