//! How a policy is listed, configured and instantiated.

use std::sync::Arc;

use super::options::Options;
use super::{Candidates, Cycle, PolicyState, Prioritizer};

/// Creates an instance of a configured policy for each agent.
#[derive(Clone)]
pub(super) enum Factory {
    Learner(Arc<dyn Fn() -> Box<dyn Prioritizer> + Send + Sync>),
    /// An oracle sees the build's results, and so is only a reference for the other policies.
    Oracle(Oracle),
}

#[derive(Clone, Copy)]
pub(super) struct Oracle {
    /// Orders a cycle from its results. The closure builds the view that a learner would have had.
    pub(super) order: for<'a> fn(&Cycle, &dyn Fn() -> Candidates<'a>) -> Vec<usize>,
    /// Whether it is the upper bound by time, which no policy may beat in any job. Such an oracle
    /// orders each variant separately under WTS, and a planned budget admits all of its failing
    /// tests.
    pub(super) bounds_time: bool,
}

/// An agent's own instance of a policy.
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
