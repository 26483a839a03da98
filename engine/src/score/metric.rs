//! The metrics of a test order. Each is a ratio of two sums over builds, so it can be computed for
//! any subset of the builds.

use serde::{Deserialize, Serialize};

use super::BuildScore;

/// A measure of how well a policy ordered tests. Each is a mean over failing builds unless it says
/// otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// The normalized average percentage of faults detected. With no budget, this is APFD.
    Napfd,
    /// The normalized average percentage of faults detected (NAPFD) over all builds, with a passing
    /// build counting 1.
    NapfdAllBuilds,
    /// The cost-aware average percentage of faults detected: the share of the build's time still
    /// left when a failing test is half done.
    Apfdc,
    /// The rank of the first failure, over builds in which one was found.
    Rftc,
    /// Normalized time reduction: the share of time saved by stopping at the first failure.
    Ntr,
    /// The share of a build's failing tests that ran.
    Recall,
    /// The share of failing tests that ran, pooled over builds.
    MicroRecall,
    /// The share of failing builds in which a failing test ran.
    AnyFound,
    /// The mean average precision of the failing tests.
    Map,
    /// The mean reciprocal rank of the first failure.
    Mrr,
    /// The distance in ranks from the first failure to the last, divided by the number of tests,
    /// over builds in which one was found.
    FSpreading,
    /// The root mean square gap between the order's NAPFD (normalized average percentage of faults
    /// detected) and the optimal order's, over all builds.
    Rmse,
    /// The seconds that the policy took to rank and to learn, per build.
    PrioritizeSeconds,
    /// The seconds that the policy took to rank, per build.
    RankSeconds,
    /// The seconds that the policy took to learn, per build.
    LearnSeconds,
}

/// A ratio whose numerator and denominator are summed separately. Adding two fractions pools them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fraction {
    /// The numerator.
    pub part: f64,
    /// The denominator.
    pub whole: f64,
}

impl Fraction {
    /// Returns `part / whole`, or `None` unless `whole` is positive.
    pub fn ratio(self) -> Option<f64> {
        (self.whole > 0.0).then(|| self.part / self.whole)
    }

    /// Returns one value's contribution to a mean: `value / 1`, or `0 / 0` if there is no value.
    pub(crate) fn term(value: Option<f64>) -> Self {
        value.map_or(Self::default(), |part| Self { part, whole: 1.0 })
    }
}

impl std::ops::AddAssign for Fraction {
    fn add_assign(&mut self, other: Self) {
        self.part += other.part;
        self.whole += other.whole;
    }
}

impl Metric {
    /// Every metric, in the order of the enum's variants.
    pub const ALL: [Self; 15] = [
        Self::Napfd,
        Self::NapfdAllBuilds,
        Self::Apfdc,
        Self::Rftc,
        Self::Ntr,
        Self::Recall,
        Self::MicroRecall,
        Self::AnyFound,
        Self::Map,
        Self::Mrr,
        Self::FSpreading,
        Self::Rmse,
        Self::PrioritizeSeconds,
        Self::RankSeconds,
        Self::LearnSeconds,
    ];

    /// The metrics of a policy's own running time. They differ from one replay to the next, and are
    /// kept for a whole run rather than for each build.
    pub const TIMINGS: [Self; 3] = [Self::PrioritizeSeconds, Self::RankSeconds, Self::LearnSeconds];

    /// Returns whether this metric measures the policy's own running time.
    pub fn is_timing(self) -> bool {
        Self::TIMINGS.contains(&self)
    }

    /// Returns whether this metric depends on the tests' durations.
    pub fn uses_durations(self) -> bool {
        matches!(self, Self::Apfdc | Self::Ntr)
    }

    /// Returns the metric's name in snake case, as it is serialized.
    pub fn name(self) -> &'static str {
        match self {
            Self::Napfd => "napfd",
            Self::NapfdAllBuilds => "napfd_all_builds",
            Self::Apfdc => "apfdc",
            Self::Rftc => "rftc",
            Self::Ntr => "ntr",
            Self::Recall => "recall",
            Self::MicroRecall => "micro_recall",
            Self::AnyFound => "any_found",
            Self::Map => "map",
            Self::Mrr => "mrr",
            Self::FSpreading => "f_spreading",
            Self::Rmse => "rmse",
            Self::PrioritizeSeconds => "prioritize_seconds",
            Self::RankSeconds => "rank_seconds",
            Self::LearnSeconds => "learn_seconds",
        }
    }

    /// Returns 1 if a higher value is better, and -1 if a lower one is.
    pub fn direction(self) -> f64 {
        match self {
            Self::Rftc | Self::FSpreading | Self::Rmse => -1.0,
            _ if self.is_timing() => -1.0,
            _ => 1.0,
        }
    }

    /// Computes the metric from its numerator and denominator summed over builds, or returns `None`
    /// if no build counted toward it.
    pub fn value(self, sums: Fraction) -> Option<f64> {
        if self == Self::Rmse { sums.ratio().map(f64::sqrt) } else { sums.ratio() }
    }

    /// Returns what one failing build adds to the metric's numerator and denominator. `optimal` is
    /// the score of that build's best order.
    pub(super) fn of_failing(self, score: &BuildScore, optimal: &BuildScore) -> Fraction {
        let found = score.found as f64;
        let failing = score.failing as f64;
        Fraction::term(match self {
            Self::Napfd | Self::NapfdAllBuilds => Some(score.napfd),
            Self::Apfdc => score.apfdc,
            Self::Rftc => score.first_rank,
            Self::Ntr => return Fraction { part: score.saved_seconds, whole: score.total_seconds },
            Self::Recall => Some(found / failing),
            Self::MicroRecall => return Fraction { part: found, whole: failing },
            Self::AnyFound => Some(f64::from(score.found > 0)),
            Self::Map => Some(score.average_precision),
            Self::Mrr => Some(score.first_rank.map_or(0.0, f64::recip)),
            Self::FSpreading => score.spreading,
            Self::Rmse => Some((score.napfd - optimal.napfd).powi(2)),
            Self::PrioritizeSeconds | Self::RankSeconds | Self::LearnSeconds => None,
        })
    }

    /// Returns what this many passing builds add to the metric's numerator and denominator.
    pub(super) fn of_passing(self, builds: f64) -> Fraction {
        match self {
            Self::NapfdAllBuilds => Fraction { part: builds, whole: builds },
            Self::Rmse => Fraction { part: 0.0, whole: builds },
            _ => Fraction::default(),
        }
    }
}
