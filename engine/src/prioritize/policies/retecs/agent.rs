//! The trait that RETECS's agents and baselines implement.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::state::State;
use crate::history::TestId;
use crate::prioritize::rng::KeyedRng;

pub(super) trait Agent:
    Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// Returns each test's priority. The highest goes first.
    fn priorities(&self, tests: &[TestId], states: &[State], rng: KeyedRng<'_>) -> Vec<impl Ord>;

    /// Learns from each test's reward. The other arguments are those that `priorities` got.
    fn learn(&mut self, _: &[TestId], _: &[State], _rewards: &[f64], _: KeyedRng<'_>) {}
}
