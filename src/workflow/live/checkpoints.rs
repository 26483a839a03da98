//! Brings a policy up to a build, from the nearest checkpoint before it.
//!
//! A checkpoint is named after all the jobs that went into it. A late job, a merge or a new rule
//! changes the names from its build on, so a stale one is never found.

use std::collections::HashSet;

use crate::dataset::assemble::Layout;
use crate::history::Builder;
use crate::prioritize::{CoverageUse, Learned, Policy, Strategy};
use crate::progress::Progress;
use crate::store::{Store, digest};
use crate::workflow::Error;

/// Checkpoints are kept for so many policies, strategies and seeds.
const LEARNERS_KEPT: usize = 4;
/// About so many results are in memory at a time.
const RESULTS_AT_ONCE: u64 = 1 << 20;

pub(in crate::workflow) struct Learner<'a> {
    pub policy: &'a Policy,
    pub strategy: Strategy,
    pub seed: u64,
}

impl Learner<'_> {
    pub fn fresh(&self) -> Result<Learned, Error> {
        Learned::new(self.policy, self.strategy, self.seed)
            .ok_or_else(|| Error::Oracle(self.policy.to_string()))
    }

    /// What it has learned from the first `builds` builds.
    pub(super) fn after(
        &self,
        builds: usize,
        layout: &Layout<'_>,
        store: &Store,
        progress: &dyn Progress,
    ) -> Result<Learned, Error> {
        let seed = self.policy.learns_by_chance().then_some(self.seed);
        let all = store.cache().within("learned");
        let cache = all.within(&digest(&(self.policy.to_string(), self.strategy.as_str(), seed)));
        let (stamps, saved) = (layout.stamps(), HashSet::<_>::from_iter(cache.names()));
        let is_kept = |count: usize| is_worth_keeping(count, layout.build_count());

        let fresh = self.fresh()?;
        let mut found = (1..=builds).rev().filter(|&count| saved.contains(&stamps[count]));
        let nearest =
            found.find_map(|count| Some((count, fresh.restored(cache.get(&stamps[count])?)?)));
        let (mut done, mut learned) = nearest.unwrap_or((0, fresh));
        if done == builds {
            return Ok(learned);
        }
        progress.begin("Learning", builds - done);
        let learns_from_coverage = self.policy.coverage_use() == CoverageUse::Feature;
        let mut results = 0;
        for (count, stamp) in (0..=builds).zip(&stamps).skip(done + 1) {
            results += layout.size(count - 1);
            progress.step();
            if results >= RESULTS_AT_ONCE || is_kept(count) || count == builds {
                let builder = Builder::after(learned.names());
                learned.learn(&layout.history(done..count, builder, learns_from_coverage)?);
                (done, results) = (count, 0);
            }
            if is_kept(count) {
                // What fails to be saved is only learned again.
                let _ = learned.save().map(|checkpoint| cache.put(stamp, &checkpoint));
            }
        }
        let kept = Vec::from_iter((1..stamps.len()).filter(|&count| is_kept(count)));
        cache.retain(|name| kept.iter().any(|&count| stamps[count] == name));
        all.keep_newest(LEARNERS_KEPT);
        Ok(learned)
    }
}

/// Keeps the last two, and then ever fewer: about log2 of them, with one at most four times as far
/// back as any build.
fn is_worth_keeping(count: usize, all: usize) -> bool {
    ((all - count) as u64) < 2 << count.trailing_zeros()
}

#[cfg(test)]
mod tests {
    use super::is_worth_keeping;

    #[test]
    fn a_few_checkpoints_leave_no_late_build_far_from_one() {
        for all in 1..1100_usize {
            let kept = Vec::from_iter((1..=all).filter(|&count| is_worth_keeping(count, all)));
            assert!(kept.len() <= all.ilog2() as usize + 1, "{kept:?}");
            for builds in 1..=all {
                let nearest = kept.iter().rfind(|&&count| count <= builds).unwrap_or(&0);
                assert!(all - nearest <= 4 * (all - builds), "{builds} in {kept:?}");
            }
        }
    }
}
