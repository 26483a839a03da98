//! The trait that every policy implements.

use std::time::Duration;

use super::{Candidates, Outcomes, PolicyState};
use crate::features::BuildContext;

/// A way to order tests that learns from earlier builds.
///
/// Only [`rank`](Self::rank) and [`observe`](Self::observe) are required. This policy runs the
/// tests that have failed most often first:
///
/// ```
/// use std::collections::HashMap;
/// use failfirst_engine::{Candidates, Outcomes, Policy, Prioritizer};
///
/// #[derive(Clone, Default)]
/// struct MostFailures(HashMap<String, f64>);
///
/// impl Prioritizer for MostFailures {
///     fn rank(&self, job: &Candidates) -> Vec<usize> {
///         job.best_first(|test| self.0.get(job.name(test)).copied().unwrap_or(0.0))
///     }
///
///     fn observe(&mut self, build: &Outcomes) {
///         for test in build.failures() {
///             *self.0.entry(build.name(test).to_owned()).or_default() += 1.0;
///         }
///     }
/// }
///
/// let policy = Policy::custom("most-failures", MostFailures::default());
/// # use failfirst_engine::{HistoryBuilder, Orderer, Strategy, Verdict};
/// # let mut builds = HistoryBuilder::default();
/// # builds.add("1", "linux", "b", Verdict::Failed, None);
/// # let mut orderer = Orderer::new(&policy, Strategy::Wts, 0).unwrap();
/// # orderer.learn(&builds.finish().unwrap());
/// # assert_eq!(orderer.order_tests("linux", &["a", "b", "c"])[0], "b");
/// ```
///
/// Key your state by name, as above, unless you implement [`state`](Self::state): outside a
/// replay, test ids change when new tests appear.
pub trait Prioritizer {
    /// Orders a job's tests. Returns each index into [`Candidates::tests`] exactly once, the test
    /// to run first coming first.
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize>;

    /// Learns from the build that was just ranked.
    fn observe(&mut self, outcomes: &Outcomes<'_>);

    /// Exposes the learned state, so that a checkpoint can save it and its test ids can be updated.
    /// Without it, the policy must learn every build again in each process.
    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        None
    }

    /// Whether the policy ranks each variant's tests separately when all variants share one
    /// instance of it ([`Strategy::Wts`](super::Strategy::Wts)). Otherwise it ranks all their tests
    /// together, and every variant follows that order.
    fn ranks_each_variant(&self) -> bool {
        false
    }

    /// Whether what the policy learns from a build depends on the order that it gave that build. If
    /// not, past builds are learned from without being ranked.
    fn learns_from_order(&self) -> bool {
        true
    }

    /// Whether what the policy learns from past builds depends on the random seed.
    fn learning_uses_seed(&self) -> bool {
        self.learns_from_order()
    }

    /// Whether the policy calls [`Candidates::expected_seconds`]. If not, a replay may skip
    /// tracking durations.
    fn uses_durations(&self) -> bool {
        true
    }

    /// Says what the policy does with coverage.
    fn coverage_use(&self) -> CoverageUse {
        CoverageUse::None
    }

    /// Whether the policy can order a build with this context before it has learned from any.
    fn orders_first_build(&self, _: BuildContext<'_>) -> bool {
        false
    }

    /// Returns how long the policy has waited for other threads since the last call. That is left
    /// out of its measured ranking and learning time.
    fn take_idle_time(&self) -> Duration {
        Duration::ZERO
    }

    /// Orders groups of tests that must run together, such as suites, with each one's chance of
    /// failing and the reason for its rank. A group is a list of indexes into
    /// [`Candidates::tests`]. The default returns `None`, and a group then goes where
    /// [`rank`](Self::rank) puts its earliest test.
    fn assess(&self, _: &Candidates<'_>, _groups: &[Vec<usize>]) -> Option<Vec<Assessment>> {
        None
    }
}

/// What a policy does with coverage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoverageUse {
    /// The policy ignores coverage.
    None,
    /// Coverage is one of the policy's features, and may be missing.
    Feature,
    /// The policy orders tests by the build's coverage, and learns nothing from that coverage.
    Required,
}

/// One group of tests in the order that [`Prioritizer::assess`] returns, with its chance of
/// failing.
pub struct Assessment {
    /// The group's index among those passed to [`Prioritizer::assess`].
    pub group: usize,
    /// The chance that at least one of the group's tests fails.
    pub chance: f64,
    /// Why the group has this rank, in words for the user.
    pub reason: String,
}
