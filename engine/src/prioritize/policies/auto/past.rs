//! The traces that `auto` keeps: for each variant, for all of them together, and for each branch.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::context::Context;
use super::trace::Trace;
use crate::features::{Circumstances, Nearness};
use crate::history::{Renumber, Renumbering, TestId, VariantId};
use crate::prioritize::{Branch, PerTest, VariantOutcomes};

/// A test is remembered to be failing on so many branches, the latest ones.
const BRANCHES_KEPT: usize = 8;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Past {
    builds: u32,
    anywhere: PerTest<Trace>,
    variants: BTreeMap<VariantId, VariantPast>,
}

/// Variants may have few tests in common, so these are maps.
#[derive(Clone, Default, Serialize, Deserialize)]
struct VariantPast {
    builds: u32,
    traces: HashMap<TestId, Trace>,
    /// The branches on which a test's last run failed, the latest last.
    failing_on: HashMap<TestId, Vec<Branch>>,
}

impl Past {
    /// Those of one variant, or of any.
    pub(super) fn builds(&self, variant: Option<VariantId>) -> u32 {
        self.of(variant).map_or(self.builds, |past| past.builds)
    }

    fn of(&self, variant: Option<VariantId>) -> Option<&VariantPast> {
        self.variants.get(&variant?)
    }

    /// What is known of any test, before a job of this variant and branch.
    pub(super) fn before(
        &self,
        variant: Option<VariantId>,
        branch: Option<Branch>,
    ) -> impl Fn(TestId) -> Context {
        let past = self.of(variant);
        move |test| {
            let anywhere = self.anywhere.get(test);
            let here = past.and_then(|past| Some((*past.traces.get(&test)?, past.builds)));
            let (own, builds) =
                here.filter(|(own, _)| own.runs > 0).unwrap_or((anywhere, self.builds));
            let failing_on =
                branch.and_then(|branch| Some(past?.failing_on.get(&test)?.contains(&branch)));
            Context {
                own,
                anywhere,
                builds_since: builds - own.last_build,
                waited: here.map_or(0, |(own, _)| own.waited),
                failing_on_branch: failing_on,
                nearness: None,
            }
        }
    }

    /// The same with the build's change, for the test at any place among all those of the job.
    pub(super) fn with_change<'a>(
        &'a self,
        (variant, branch): (Option<VariantId>, Option<Branch>),
        tests: &'a [TestId],
        Circumstances { change, spellings, .. }: Circumstances<'_>,
    ) -> impl Fn(usize) -> Context + use<'a> {
        let context = self.before(variant, branch);
        let nearness = change.map(|change| Nearness::of_each(tests, change, spellings));
        move |place| Context {
            nearness: nearness.as_ref().and_then(|each| each[place]),
            ..context(tests[place])
        }
    }

    /// Takes in one build.
    pub(super) fn add(&mut self, variants: &[VariantOutcomes], branch: Option<Branch>) {
        let mut verdicts = Vec::new();
        for VariantOutcomes { variant, ran, left_out } in variants {
            let past = self.variants.entry(*variant).or_default();
            past.builds += 1;
            let failing = ran.iter().filter(|(_, ran)| ran.faults > 0).count();
            for &(test, ran) in ran {
                past.traces.entry(test).or_default().add(ran, failing, past.builds);
                branch.inspect(|&branch| past.note(test, ran.faults > 0, branch));
                verdicts.push((test, ran));
            }
            left_out.iter().for_each(|&test| past.traces.entry(test).or_default().waited += 1);
        }
        // Of each test's verdicts, a failure is kept.
        verdicts.sort_by_key(|&(test, ran)| (test, ran.faults == 0));
        verdicts.dedup_by_key(|&mut (test, _)| test);
        let failing = verdicts.iter().filter(|(_, ran)| ran.faults > 0).count();
        self.builds += 1;
        for (test, ran) in verdicts {
            self.anywhere.get_mut(test).add(ran, failing, self.builds);
        }
    }
}

impl VariantPast {
    fn note(&mut self, test: TestId, failed: bool, branch: Branch) {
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

impl Renumber for Past {
    fn renumber(&mut self, ids: &Renumbering) {
        self.anywhere.renumber(ids);
        self.variants.renumber(ids);
    }
}

impl Renumber for VariantPast {
    fn renumber(&mut self, ids: &Renumbering) {
        self.traces.renumber(ids);
        self.failing_on.renumber(ids);
    }
}
