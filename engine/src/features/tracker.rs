//! The one pass over a history from which every row comes.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::files::{FileHistory, FileRates};
use super::runs::{Runs, Window};
use super::{Circumstances, FEATURES, Nearness, Row, Run};
use crate::history::{Change, Renumber, Renumbering, TestId, VariantId};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tracker {
    builds: u32,
    variants: BTreeMap<VariantId, VariantPast>,
    anywhere: HashMap<TestId, Anywhere>,
    files: FileHistory,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct VariantPast {
    clock: Clock,
    /// Each with the last build that ran it here, counted over all variants.
    tests: HashMap<TestId, (Runs, u32)>,
}

/// A test in all the variants together.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Anywhere {
    ever: Tally,
    last_build: u32,
    in_last_build: Tally,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Tally {
    runs: u32,
    failures: u32,
}

/// All that a row is made from.
pub(super) struct Known<'a> {
    /// Counted in this variant.
    pub(super) build: u32,
    pub(super) runs: Option<&'a Runs>,
    pub(super) windows: [Window; 3],
    pub(super) others: OtherVariants,
    pub(super) nearness: Option<Nearness>,
    pub(super) change_coverage: Option<f64>,
    pub(super) with_files: Option<FileRates>,
    pub(super) changed_files: Option<f64>,
    pub(super) changed_lines: Option<f64>,
}

pub(super) struct OtherVariants {
    pub(super) last_failed: Option<f64>,
    pub(super) fail_rate: Option<f64>,
}

impl Tracker {
    /// The row of the test at any place in `tests`, which are all those of a job that has not run.
    pub fn rows<'a>(
        &'a self,
        variant: VariantId,
        tests: &'a [TestId],
        Circumstances { started_at, change, coverage, spellings }: Circumstances<'_>,
    ) -> impl Fn(usize) -> Row + use<'a> {
        let past = self.variants.get(&variant);
        let (build, firsts) =
            past.map_or((0, [0; 3]), |past| (past.clock.build, past.clock.windows(started_at)));
        let nearness = change.map(|change| Nearness::of_each(tests, change, spellings));
        let shares = coverage.and_then(|recall| recall.shares_of_change(tests));
        let with_files = change.and_then(|change| self.files.rates(change));
        let changed_files = change.map(|change| change.files.len() as f64);
        let changed_lines = change.and_then(Change::lines).map(|lines| lines as f64);
        move |place| {
            let test = tests[place];
            let own = past.and_then(|past| past.tests.get(&test));
            let runs = own.map(|(runs, _)| runs);
            let window = |first| runs.map(|runs| runs.window(first, build)).unwrap_or_default();
            let known = Known {
                build,
                runs,
                windows: firsts.map(window),
                others: self.anywhere.get(&test).copied().unwrap_or_default().without(own),
                nearness: nearness.as_ref().and_then(|each| each[place]),
                change_coverage: shares.as_ref().and_then(|each| each[place]),
                with_files: with_files.as_ref().map(|rates| rates(test)),
                changed_files,
                changed_lines,
            };
            std::array::from_fn(|feature| (FEATURES[feature].value)(&known).unwrap_or(f64::NAN))
        }
    }

    /// Takes in what each variant of the next build ran.
    pub fn add(&mut self, jobs: &[(VariantId, Vec<Run>)], circumstances: Circumstances<'_>) {
        self.builds += 1;
        let mut failures = Vec::new();
        for (variant, ran) in jobs {
            let VariantPast { clock, tests } = self.variants.entry(*variant).or_default();
            for &run in ran {
                let (runs, last_build) = tests.entry(run.test).or_default();
                let passed_last = runs.count > 0 && !runs.failed_last();
                failures.extend(run.failed.then_some((run.test, passed_last)));
                runs.add(run, clock.build, clock.horizon);
                *last_build = self.builds;
                self.anywhere.entry(run.test).or_default().add(run.failed, self.builds);
            }
            clock.add(circumstances.started_at);
        }
        circumstances.change.inspect(|change| self.files.add(change, failures));
    }
}

impl Anywhere {
    fn add(&mut self, failed: bool, build: u32) {
        if self.last_build != build {
            (self.last_build, self.in_last_build) = (build, Tally::default());
        }
        for tally in [&mut self.ever, &mut self.in_last_build] {
            *tally = Tally { runs: tally.runs + 1, failures: tally.failures + u32::from(failed) };
        }
    }

    fn without(self, own: Option<&(Runs, u32)>) -> OtherVariants {
        let share = |all: Tally, own: Option<(u32, u32)>| {
            let (runs, failures) = own.unwrap_or_default();
            (all.runs > runs)
                .then(|| f64::from(all.failures - failures) / f64::from(all.runs - runs))
        };
        let last = own.filter(|&&(_, build)| build == self.last_build);
        OtherVariants {
            last_failed: share(
                self.in_last_build,
                last.map(|(own, _)| (1, own.failed_last().into())),
            ),
            fail_rate: share(self.ever, own.map(|(own, _)| (own.count, own.totals.failures))),
        }
    }
}

impl Renumber for Tracker {
    fn renumber(&mut self, ids: &Renumbering) {
        self.variants.renumber(ids);
        self.anywhere.renumber(ids);
        self.files.renumber(ids);
    }
}

impl Renumber for VariantPast {
    fn renumber(&mut self, ids: &Renumbering) {
        self.tests.renumber(ids);
    }
}
