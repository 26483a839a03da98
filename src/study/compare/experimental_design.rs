//! The design of a study: which policies are replayed, under which conditions, and how they are
//! judged.

use failfirst_engine::history::History;
use failfirst_engine::prioritize::{Policy, Strategy};
use failfirst_engine::replay::{self, check_budgets, check_coverage};
use failfirst_engine::score::{Filter, Metric, TestBudget};
use failfirst_engine::stats::{mann_whitney, pairs};

/// The metrics of a study that names none. APFDc comes first, since time matters most to whoever
/// waits for a build.
pub const DEFAULT_METRICS: [Metric; 2] = [Metric::Apfdc, Metric::Napfd];

/// The policies and conditions that a study replays on each history, and the metrics that it
/// compares them by. No list is empty.
#[derive(Clone)]
pub struct Design {
    pub policies: Vec<Policy>,
    pub budgets: Vec<TestBudget>,
    /// The strategies to try on a history that has several variants: learning from each variant
    /// separately (VTS), from all together (WTS), or both.
    pub strategies: Vec<Strategy>,
    pub filters: Vec<Filter>,
    pub metrics: Vec<Metric>,
    pub runs: u64,
    pub seed: u64,
}

/// A history to study, with the name that it has in the results.
#[derive(Clone, Copy)]
pub struct NamedHistory<'a> {
    pub name: &'a str,
    pub history: &'a History,
    /// The history's [`fingerprint`](super::fingerprint()). Without one, its runs are not saved.
    pub fingerprint: Option<&'a str>,
}

impl Design {
    /// Returns the indexes of the policies that compete to be best. Oracles, which see a build's
    /// results in advance, are only a reference and are left out.
    pub fn contenders(&self) -> Vec<usize> {
        (0..self.policies.len()).filter(|&index| !self.policies[index].is_oracle()).collect()
    }

    /// Returns whether reports show a policy's score by this metric. Only oracles (policies that
    /// see results in advance) are ever hidden. If the study has one that optimizes time and others
    /// that do not, only the former is shown for APFDc and NTR, and only the latter for NAPFD.
    pub fn shows(&self, policy: usize, metric: Metric) -> bool {
        let suits = |oracle: &Policy| match metric {
            Metric::Napfd | Metric::NapfdAllBuilds => !oracle.bounds_time(),
            _ => oracle.bounds_time() || !metric.uses_durations(),
        };
        let policy = &self.policies[policy];
        let mut oracles = self.policies.iter().filter(|other| other.is_oracle());
        !policy.is_oracle() || suits(policy) || !oracles.any(suits)
    }

    /// Returns whether each policy is replayed enough times for a Mann-Whitney test ever to be
    /// significant, even between two policies whose scores never overlap.
    pub fn has_enough_runs(&self) -> bool {
        let values: Vec<_> = (0..2 * self.runs).map(|value| value as f64).collect();
        let (low, high) = values.split_at(self.runs as usize);
        let comparisons = pairs(self.contenders().len()).max(1);
        mann_whitney(low, high).is_some_and(|test| test.bonferroni(comparisons).is_significant())
    }

    /// Returns the metrics that pick the best policy: the primary one, and then those that break
    /// its ties. There is at least one.
    pub(super) fn deciding_metrics(&self, is_timed: bool) -> Vec<Metric> {
        let can_decide = |metric: &Metric| match metric {
            // Counting passing builds inflates a score, and a policy's own speed is not a score.
            Metric::NapfdAllBuilds => false,
            _ if metric.is_timing() => false,
            _ if metric.uses_durations() => is_timed,
            Metric::Recall | Metric::MicroRecall | Metric::AnyFound => {
                self.budgets.iter().any(TestBudget::is_limited)
            }
            _ => true,
        };
        let metrics: Vec<_> = self.metrics.iter().copied().filter(can_decide).collect();
        if metrics.is_empty() { vec![Metric::Napfd] } else { metrics }
    }

    /// Checks that each history has the durations and coverage that the budgets and policies need.
    pub fn check(&self, histories: &[NamedHistory<'_>]) -> Result<(), replay::Error> {
        histories.iter().try_for_each(|named| {
            check_budgets(named.name, named.history, &self.budgets)?;
            check_coverage(named.name, named.history, &self.policies)
        })
    }
}
