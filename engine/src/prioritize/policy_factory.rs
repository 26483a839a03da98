//! How a policy is listed, configured and instantiated.

use std::sync::Arc;

use super::options::Options;
use super::{Candidates, Cycle, PolicyState, Prioritizer};

/// Creates fresh instances of a test-ordering policy whose options have been set.
#[derive(Clone)]
pub(super) enum Factory {
    Learner(Arc<dyn Fn() -> Box<dyn Prioritizer> + Send + Sync>),
    /// A policy that sees the results of the build that it orders, and so is only a reference for
    /// the other policies.
    Oracle(Oracle),
}

#[derive(Clone, Copy)]
pub(super) struct Oracle {
    /// The function that orders a build's tests from their real results. Its closure argument
    /// builds the view of the job that an ordinary policy would have had.
    pub(super) order: for<'a> fn(&Cycle, &dyn Fn() -> Candidates<'a>) -> Vec<usize>,
    /// Whether this oracle is the upper bound on the time-based metrics, which no policy may beat
    /// in any job. It then orders each variant separately even when variants share a policy, and
    /// all failing tests run even when a budget goes by expected durations.
    pub(super) bounds_time: bool,
}

/// One instance of a test-ordering policy: either one that learns from earlier builds, or an oracle
/// that sees the results in advance.
pub(super) enum Ranker {
    Learner(Box<dyn Prioritizer>),
    Oracle(Oracle),
}

impl Ranker {
    pub(super) fn learner(&self) -> Option<&dyn Prioritizer> {
        match self {
            Self::Learner(policy) => Some(&**policy),
            Self::Oracle(_) => None,
        }
    }

    pub(super) fn bounds_time(&self) -> bool {
        matches!(self, Self::Oracle(oracle) if oracle.bounds_time)
    }

    pub(super) fn state(&mut self) -> Option<&mut dyn PolicyState> {
        match self {
            Self::Learner(policy) => policy.state(),
            Self::Oracle(_) => None,
        }
    }
}

/// A built-in policy: its name, a line of help, and the parser of its options.
pub(super) struct PolicyEntry {
    pub(super) name: &'static str,
    pub(super) about: &'static str,
    pub(super) configure: fn(&mut Options) -> Result<Factory, String>,
}

impl Factory {
    pub(super) fn learner(fresh: impl Prioritizer + Clone + Send + Sync + 'static) -> Self {
        Self::from_fn(move || fresh.clone())
    }

    pub(super) fn from_fn<P: Prioritizer + 'static>(
        create: impl Fn() -> P + Send + Sync + 'static,
    ) -> Self {
        Self::Learner(Arc::new(move || Box::new(create())))
    }
}
