//! Each metric as a ratio of two sums over builds, so that it can be taken of any share of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::BuildScore;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Napfd,
    NapfdAllBuilds,
    Apfdc,
    Rftc,
    Ntr,
    Recall,
    MicroRecall,
    AnyFound,
    Map,
    Mrr,
    FSpreading,
    Rmse,
    PrioritizeSeconds,
    RankSeconds,
    LearnSeconds,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fraction {
    pub part: f64,
    pub whole: f64,
}

impl Fraction {
    pub fn ratio(self) -> Option<f64> {
        (self.whole > 0.0).then(|| self.part / self.whole)
    }

    /// One term of a mean, or none.
    pub fn term(value: Option<f64>) -> Self {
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

    /// These differ each time that a run is played, and are kept for a whole run, not for each build.
    pub const TIMINGS: [Self; 3] = [Self::PrioritizeSeconds, Self::RankSeconds, Self::LearnSeconds];

    pub fn is_timing(self) -> bool {
        Self::TIMINGS.contains(&self)
    }

    /// Whether it scores an order by the time that its tests take.
    pub fn is_by_time(self) -> bool {
        matches!(self, Self::Apfdc | Self::Ntr)
    }

    /// As in files.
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

    /// 1 if more is better, and -1 if less is.
    pub fn direction(self) -> f64 {
        match self {
            Self::Rftc | Self::FSpreading | Self::Rmse => -1.0,
            _ if self.is_timing() => -1.0,
            _ => 1.0,
        }
    }

    pub fn value(self, sums: Fraction) -> Option<f64> {
        if self == Self::Rmse { sums.ratio().map(f64::sqrt) } else { sums.ratio() }
    }

    /// What a failing build adds.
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

    /// What so many passing builds add.
    pub(super) fn of_passing(self, builds: f64) -> Fraction {
        match self {
            Self::NapfdAllBuilds => Fraction { part: builds, whole: builds },
            Self::Rmse => Fraction { part: 0.0, whole: builds },
            _ => Fraction::default(),
        }
    }
}
