//! Trains a test-ordering policy up to a given build, starting from its nearest checkpoint: a saved
//! copy of what it had learned by an earlier build.
//!
//! A checkpoint's name is a hash of all the jobs that went into it. A job that is recorded late, a
//! merge of stores or a new configuration rule changes the names from the affected build on, so a
//! stale checkpoint is never found.

use std::collections::HashSet;

use failfirst_engine::history::HistoryBuilder;
use failfirst_engine::prioritize::{CoverageUse, Orderer, Policy, Strategy};
use failfirst_engine::progress::Progress;

use crate::assemble::BuildIndex;
use crate::error::Error;
use crate::store::digest;

/// For how many combinations of policy, strategy and seed the store's cache keeps checkpoints
/// (saved training states). Older combinations are deleted.
const POLICIES_KEPT: usize = 4;
/// Roughly how many test results are read into memory at a time while a policy is trained.
const RESULTS_AT_ONCE: u64 = 1 << 20;
/// The interval, in builds, at which a policy in training forgets tests that have long been absent.
/// Doing so at fixed points gives the same state whichever saved checkpoint training resumes from.
const FORGET_EVERY: usize = 32;

/// Trains one test-ordering policy, with one strategy and seed, on the past builds in a store.
pub struct PolicyTrainer<'a> {
    pub policy: &'a Policy,
    pub strategy: Strategy,
    pub seed: u64,
}

impl PolicyTrainer<'_> {
    /// Returns the policy with nothing learned. Fails for an oracle: a policy that needs the
    /// results of the very build that it orders.
    pub fn untrained(&self) -> Result<Orderer, Error> {
        Orderer::new(self.policy, self.strategy, self.seed)
            .ok_or_else(|| Error::OraclePolicy(self.policy.to_string()))
    }

    /// Trains the default policy on the whole history, and saves checkpoints, so that the next
    /// `order` need not.
    pub fn train_default(index: &BuildIndex, progress: &dyn Progress) -> Result<Orderer, Error> {
        let trainer =
            PolicyTrainer { policy: &Policy::default(), strategy: Strategy::Wts, seed: 0 };
        trainer.train_to(index.build_count(), index, progress)
    }

    /// Returns the policy after training on the first `builds` builds. Resumes from the nearest
    /// checkpoint (saved training state), and saves new ones on the way. If none of the builds
    /// loaded in `index` has a checkpoint, the whole store is indexed first.
    pub(super) fn train_to(
        &self,
        builds: usize,
        index: &BuildIndex<'_>,
        progress: &dyn Progress,
    ) -> Result<Orderer, Error> {
        let seed = self.policy.learning_uses_seed().then_some(self.seed);
        let all = index.store().cache().within("checkpoints");
        let cache = all.within(&digest(&(self.policy.to_string(), self.strategy.as_str(), seed)));
        let first = index.first_loaded();
        let fingerprints = index.fingerprints();
        let name = |count: usize| format!("{count}-{}", fingerprints[count - first]);
        let is_kept = |count: usize| is_worth_keeping(count, index.build_count());

        let fresh = self.untrained()?;
        let saved: HashSet<_> = cache.names().into_iter().collect();
        let mut found = (first..=builds).rev().filter(|&count| saved.contains(&name(count)));
        let nearest =
            found.find_map(|count| Some((count, fresh.restore(cache.get(&name(count))?)?)));
        if nearest.is_none() && first > 0 {
            return self.train_to(builds, &index.full_index(progress)?, progress);
        }
        let (mut done, mut orderer) = nearest.unwrap_or((0, fresh));
        if done == builds {
            return Ok(orderer);
        }
        progress.begin("Learning", builds - done);
        let learns_from_coverage = self.policy.coverage_use() == CoverageUse::Feature;
        let mut results = 0;
        for count in done + 1..=builds {
            results += index.result_count(count - 1);
            progress.step();
            let forgets = count % FORGET_EVERY == 0;
            if results >= RESULTS_AT_ONCE || forgets || is_kept(count) || count == builds {
                let builder = HistoryBuilder::with_names(orderer.names());
                orderer.learn(&index.history(done..count, builder, learns_from_coverage)?);
                (done, results) = (count, 0);
            }
            if forgets {
                orderer.forget_old_tests();
            }
            if is_kept(count) {
                // If saving fails, these builds are only learned again.
                let _ = orderer.save().map(|checkpoint| cache.put(&name(count), &checkpoint));
            }
        }
        cache.retain(|saved| {
            let count = saved.split_once('-').and_then(|(count, _)| count.parse().ok());
            let is_wanted =
                |&count: &usize| (1..=index.build_count()).contains(&count) && is_kept(count);
            count.filter(is_wanted).is_some_and(|count| count < first || saved == name(count))
        });
        all.keep_newest(POLICIES_KEPT);
        Ok(orderer)
    }
}

/// Whether to keep the training state that was saved after `count` of `all` builds. The last two
/// are kept, and ever fewer before them: about log2(`all`) in total. For any build, a kept one is
/// at most four times as far back as that build.
fn is_worth_keeping(count: usize, all: usize) -> bool {
    ((all - count) as u64) < 2 << count.trailing_zeros()
}

#[cfg(test)]
mod tests {
    use super::is_worth_keeping;

    #[test]
    fn a_few_checkpoints_leave_no_late_build_far_from_one() {
        for all in 1..1100_usize {
            let kept: Vec<_> = (1..=all).filter(|&count| is_worth_keeping(count, all)).collect();
            assert!(kept.len() <= all.ilog2() as usize + 1, "{kept:?}");
            for builds in 1..=all {
                let nearest = kept.iter().rfind(|&&count| count <= builds).unwrap_or(&0);
                assert!(all - nearest <= 4 * (all - builds), "{builds} in {kept:?}");
            }
        }
    }
}
