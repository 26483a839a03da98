//! A history laid out for play: each variant's builds, and their unions, with the answers.

use std::sync::OnceLock;

use jiff::Timestamp;

use super::agent::Terms;
use super::{Branch, PerTest, dice};
use crate::features::Lookups;
use crate::history::{Build, BuildId, History, Job, JobStatus, TestId, VariantId};
use crate::score::{Allowance, Execution, Filter, Filtering};
use crate::stats::median;

pub struct Timeline<'h> {
    history: &'h History,
    filter: Filter,
    name_hashes: Vec<u64>,
    lookups: Lookups<'h>,
    /// For each variant, the builds in which it had something to order.
    cycles: Vec<Vec<Cycle>>,
    /// Only WTS needs these.
    unions: OnceLock<Vec<Cycle>>,
}

/// One build of one variant, or of the union of all.
pub struct Cycle {
    pub build: BuildId,
    /// The earliest time that is known of the build.
    pub started_at: Option<Timestamp>,
    pub branch: Option<Branch>,
    /// The candidates, sorted.
    pub tests: Vec<TestId>,
    /// What happened to each of them.
    pub answers: Vec<Answer>,
    /// The tests that the real job's budget left out.
    pub(super) deferred: Vec<TestId>,
    /// False if the scoring filter leaves the build out.
    pub scored: bool,
}

#[derive(Clone, Copy)]
pub struct Answer {
    pub faults: u32,
    /// Measured, or else estimated.
    pub seconds: f64,
    pub(super) position: u32,
    pub(super) extent: Extent,
    measured: bool,
    scored: bool,
}

/// How much of a suite a result covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub cases: u32,
    /// Its job was interrupted, or was meant to run only some tests.
    is_in_doubt: bool,
}

impl Extent {
    /// Whether it may be only some of a suite that had so many cases, and so says little of the rest.
    pub fn is_part_of(self, cases: u32) -> bool {
        self.is_in_doubt && self.cases < cases
    }
}

impl Answer {
    pub fn measured_seconds(&self) -> Option<f64> {
        self.measured.then_some(self.seconds)
    }

    /// The faults that pass the scoring filter.
    pub fn scored_faults(&self) -> u32 {
        if self.scored { self.faults } else { 0 }
    }

    /// As it is scored.
    pub fn execution(&self, ran: bool) -> Execution {
        Execution { faults: self.scored_faults(), seconds: self.seconds, ran }
    }

    /// In a union a test has its greatest duration and faults. A measurement beats any estimate.
    fn absorb(&mut self, other: &Self) {
        if (other.measured, other.seconds) > (self.measured, self.seconds) {
            (self.measured, self.seconds, self.extent) =
                (other.measured, other.seconds, other.extent);
        }
        self.faults = self.faults.max(other.faults);
        self.position = self.position.min(other.position);
        self.scored |= other.scored;
    }
}

impl<'h> Timeline<'h> {
    pub fn new(history: &'h History, filter: Filter) -> Self {
        let overall_median = OnceLock::new();
        let typical_seconds = || {
            let results = history.jobs().iter().flat_map(Job::candidates);
            *overall_median
                .get_or_init(|| median(results.filter_map(|r| r.seconds())).unwrap_or(0.0))
        };
        let starts = history.build_starts();
        let cycles_of = |variant: VariantId| {
            let (mut past, mut filtering) = (PerTest::default(), Filtering::new(filter));
            let jobs = history.jobs_of(variant);
            let cycle =
                |job: &Job| Cycle::of(job, history.build(job.build), starts[job.build.index()].1);
            let mut cycles: Vec<Cycle> = jobs.filter_map(cycle).collect();
            for cycle in &mut cycles {
                cycle.estimate_unknown_durations(&mut past, typical_seconds);
                cycle.apply(&mut filtering);
            }
            cycles
        };
        let cycles = history.variants().map(cycles_of).collect();
        Self {
            history,
            filter,
            name_hashes: dice::name_hashes(history.names()),
            lookups: Lookups::new(history.names()),
            cycles,
            unions: OnceLock::new(),
        }
    }

    /// Has the first so many builds learned from, and not scored.
    #[must_use]
    pub fn without_scoring(mut self, builds: usize) -> Self {
        for cycle in self.cycles.iter_mut().flatten().filter(|cycle| cycle.build.index() < builds) {
            cycle.scored = false;
            cycle.answers.iter_mut().for_each(|answer| answer.scored = false);
        }
        self
    }

    pub fn history(&self) -> &'h History {
        self.history
    }

    pub fn filter(&self) -> Filter {
        self.filter
    }

    pub fn cycles(&self, variant: VariantId) -> &[Cycle] {
        &self.cycles[variant.index()]
    }

    pub(super) fn terms<'a>(&'a self, allowance: &'a Allowance, is_live: bool) -> Terms<'a>
    where
        'h: 'a,
    {
        let Self { history, name_hashes, lookups, .. } = self;
        Terms { builds: history.builds(), name_hashes, lookups, allowance, is_live, selector: None }
    }

    /// For each build, the union of its variants.
    pub(super) fn unions(&self) -> &[Cycle] {
        self.unions.get_or_init(|| {
            let mut all: Vec<&Cycle> = self.cycles.iter().flatten().collect();
            all.sort_by_key(|cycle| cycle.build);
            all.chunk_by(|one, other| one.build == other.build).map(Cycle::union).collect()
        })
    }
}

impl Cycle {
    /// Whether the real job's budget or selection left tests out.
    pub fn is_subset(&self) -> bool {
        !self.deferred.is_empty()
    }

    pub fn has_scored_faults(&self) -> bool {
        self.answers.iter().any(|answer| answer.scored_faults() > 0)
    }

    fn of(job: &Job, build: &Build, started_at: Option<Timestamp>) -> Option<Self> {
        let answers = job.candidates().zip(0..).map(|(result, position)| {
            let (seconds, measured) = (result.seconds().unwrap_or(0.0), result.seconds().is_some());
            let cases = result.count().unwrap_or(1) as u32;
            let extent = Extent { cases, is_in_doubt: job.status == Some(JobStatus::Incomplete) };
            (
                result.test,
                Answer {
                    faults: result.faults(),
                    seconds,
                    position,
                    extent,
                    measured,
                    scored: false,
                },
            )
        });
        let mut answers: Vec<(TestId, Answer)> = answers.collect();
        answers.sort_unstable_by_key(|&(test, _)| test);
        let (tests, answers): (Vec<_>, _) = answers.into_iter().unzip();
        let deferred = job.deferred.iter().filter(|test| tests.binary_search(test).is_err());
        let deferred = deferred.copied().collect();
        (!tests.is_empty()).then_some(Self {
            build: job.build,
            started_at,
            branch: Branch::of(build.branch.as_deref(), build.pull_request),
            tests,
            answers,
            deferred,
            scored: true,
        })
    }

    fn union(cycles: &[&Self]) -> Self {
        let each = cycles
            .iter()
            .flat_map(|cycle| cycle.tests.iter().copied().zip(cycle.answers.iter().copied()));
        let mut answers: Vec<(TestId, Answer)> = each.collect();
        answers.sort_by_key(|&(test, _)| test);
        answers.dedup_by(|(test, answer), (kept_test, kept)| {
            let repeated = test == kept_test;
            if repeated {
                kept.absorb(answer);
            }
            repeated
        });
        let (tests, answers) = answers.into_iter().unzip();
        let Self { build, started_at, branch, .. } = *cycles[0];
        Self { build, started_at, branch, tests, answers, deferred: Vec::new(), scored: true }
    }

    /// From the test's last measured run, else from the build's median, else from the history's.
    fn estimate_unknown_durations(
        &mut self,
        past: &mut PerTest<Option<f64>>,
        typical_seconds: impl Fn() -> f64,
    ) {
        for (&test, answer) in self.tests.iter().zip(&self.answers) {
            let last = past.get_mut(test);
            *last = answer.measured_seconds().or(*last);
        }
        if self.answers.iter().all(|answer| answer.measured) {
            return;
        }
        let usual = median(self.tests.iter().filter_map(|&test| past.get(test)))
            .unwrap_or_else(typical_seconds);
        for (&test, answer) in self.tests.iter().zip(&mut self.answers) {
            answer.seconds = past.get(test).unwrap_or(usual);
        }
    }

    fn apply(&mut self, filtering: &mut Filtering) {
        let failing = self.tests.iter().zip(&self.answers).filter(|(_, answer)| answer.faults > 0);
        let scored = filtering.next(&self.tests, failing.map(|(&test, _)| test).collect());
        self.scored = scored.is_some();
        for test in scored.unwrap_or_default() {
            if let Ok(place) = self.tests.binary_search(&test) {
                self.answers[place].scored = true;
            }
        }
    }
}
