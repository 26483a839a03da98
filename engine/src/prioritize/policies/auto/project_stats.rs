//! The statistics that `auto` keeps of all tests: for each variant, over all variants, and for each
//! branch.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::change_relevance::ChangeRelevance;
use super::features::TestContext;
use super::test_stats::TestStats;
use crate::features::BuildContext;
use crate::history::{Renumber, Renumbering, TestId, VariantId};
use crate::prioritize::{Branch, PerTest, VariantOutcomes};

/// The most branches on which a test is remembered to be failing. The latest are kept.
const BRANCHES_KEPT: usize = 8;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ProjectStats {
    builds: u32,
    /// Whether any job has listed all of its tests.
    has_whole_list: bool,
    anywhere: PerTest<TestStats>,
    variants: BTreeMap<VariantId, VariantStats>,
}

/// The statistics of the tests in one variant (CI configuration). They are maps rather than
/// vectors, since variants may have few tests in common.
#[derive(Clone, Default, Serialize, Deserialize)]
struct VariantStats {
    builds: u32,
    tests: HashMap<TestId, TestStats>,
    /// The branches on which a test's last run failed, the latest last.
    failing_on: HashMap<TestId, Vec<Branch>>,
}

impl ProjectStats {
    /// Returns the number of builds seen of one variant, or of the project.
    pub(super) fn builds(&self, variant: Option<VariantId>) -> u32 {
        self.of(variant).map_or(self.builds, |past| past.builds)
    }

    fn of(&self, variant: Option<VariantId>) -> Option<&VariantStats> {
        self.variants.get(&variant?)
    }

    /// Returns a function that looks up what is known of a test before a job of this variant and
    /// branch.
    pub(super) fn before(
        &self,
        variant: Option<VariantId>,
        branch: Option<Branch>,
    ) -> impl Fn(TestId) -> TestContext {
        let past = self.of(variant);
        move |test| {
            let anywhere = self.anywhere.get(test);
            let here = past.and_then(|past| Some((*past.tests.get(&test)?, past.builds)));
            let (own, builds) =
                here.filter(|(own, _)| own.runs > 0).unwrap_or((anywhere, self.builds));
            let failing_on_branch =
                branch.and_then(|branch| Some(past?.failing_on.get(&test)?.contains(&branch)));
            TestContext {
                own,
                anywhere,
                builds_since: builds - own.last_build,
                waited: here.map_or(0, |(own, _)| own.waited),
                failing_on_branch,
                change: ChangeRelevance::default(),
                is_first_build: self.builds == 0,
                are_passes_unnamed: self.builds > 0 && !self.has_whole_list,
            }
        }
    }

    /// Like [`Self::before`], but also uses the build's code change, and looks tests up by their
    /// index in `tests`.
    pub(super) fn with_change<'a>(
        &'a self,
        variant: Option<VariantId>,
        branch: Option<Branch>,
        tests: &'a [TestId],
        build: BuildContext<'_>,
    ) -> impl Fn(usize) -> TestContext + use<'a> {
        let context = self.before(variant, branch);
        let relevance = ChangeRelevance::of_each(tests, build);
        move |index| TestContext {
            change: relevance.as_ref().map(|each| each[index]).unwrap_or_default(),
            ..context(tests[index])
        }
    }

    /// Adds one build's results.
    pub(super) fn add(&mut self, variants: &[VariantOutcomes], branch: Option<Branch>) {
        let mut verdicts = Vec::new();
        for VariantOutcomes { variant, ran, left_out, is_partial } in variants {
            self.has_whole_list |= !is_partial;
            let past = self.variants.entry(*variant).or_default();
            past.builds += 1;
            let failing = ran.iter().filter(|(_, ran)| ran.faults > 0).count();
            for &(test, ran) in ran {
                past.tests.entry(test).or_default().add(ran, failing, past.builds);
                branch.inspect(|&branch| past.record_on_branch(test, ran.faults > 0, branch));
                verdicts.push((test, ran));
            }
            left_out.iter().for_each(|&test| past.tests.entry(test).or_default().waited += 1);
        }
        // A test that failed in any variant counts as failed.
        verdicts.sort_by_key(|&(test, ran)| (test, ran.faults == 0));
        verdicts.dedup_by_key(|&mut (test, _)| test);
        let failing = verdicts.iter().filter(|(_, ran)| ran.faults > 0).count();
        self.builds += 1;
        for (test, ran) in verdicts {
            self.anywhere.get_mut(test).add(ran, failing, self.builds);
        }
    }
}

impl VariantStats {
    fn record_on_branch(&mut self, test: TestId, failed: bool, branch: Branch) {
        if !failed && !self.failing_on.contains_key(&test) {
            return;
        }
        let branches = self.failing_on.entry(test).or_default();
        branches.retain(|&other| other != branch);
        branches.extend(failed.then_some(branch));
        branches.drain(..branches.len().saturating_sub(BRANCHES_KEPT));
        if branches.is_empty() {
            self.failing_on.remove(&test);
        }
    }
}

impl Renumber for ProjectStats {
    fn renumber(&mut self, ids: &Renumbering) {
        self.anywhere.renumber(ids);
        self.variants.renumber(ids);
    }
}

impl Renumber for VariantStats {
    fn renumber(&mut self, ids: &Renumbering) {
        self.tests.renumber(ids);
        self.failing_on.renumber(ids);
    }
}
