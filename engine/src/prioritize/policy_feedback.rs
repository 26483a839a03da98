//! What a policy may see of a build after it ran.

use super::keyed_rng::KeyedRng;
use super::{ActualResult, Branch, CaseCount, Cycle, SelectionResult};
use crate::features::BuildContext;
use crate::history::{TestId, TestList, VariantId};

/// What a policy learns from after a build: every test in its order, with results only for those
/// that the budget let run.
pub struct Outcomes<'a> {
    pub(super) whole: &'a Executed<'a>,
    pub(super) variants: &'a [Executed<'a>],
    pub(super) context: BuildContext<'a>,
    /// The random numbers that the build was ranked with.
    pub(super) rng: KeyedRng<'a>,
}

/// One simulated job, or a build's jobs merged, with the order that the policy gave its tests and
/// which of them ran.
pub(super) struct Executed<'a> {
    /// The job's variant, or `None` if the build's variants are merged.
    pub(super) variant: Option<VariantId>,
    pub(super) cycle: &'a Cycle<'a>,
    /// The policy's order, as indexes into `cycle.tests`.
    pub(super) order: Vec<usize>,
    /// Whether each test of the order ran.
    pub(super) ran: Vec<bool>,
    /// The policy's order, adjusted so that the test runner could follow it (files and classes stay
    /// whole), if that was asked for.
    pub(super) runner_order: Option<Vec<usize>>,
    /// The tests that test selection would have run, if the replay has a selector.
    pub(super) selection: Option<SelectionResult>,
}

/// What happened to one of the tests that a policy ordered: whether it ran, and its result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// The test.
    pub test: TestId,
    /// The test's result, or `None` if the budget left it out.
    pub ran: Option<RunResult>,
}

/// The result of a test that ran.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RunResult {
    /// The number of the test's cases that failed. It is 0 for a test that passed.
    pub faults: u32,
    /// The test's duration, if that was measured.
    pub seconds: Option<f64>,
    /// The test's position in the order in which CI really ran the job, from 0.
    pub position: u32,
    /// How many of the test's cases ran.
    pub extent: CaseCount,
}

impl Executed<'_> {
    pub(super) fn results_that_ran(&self) -> impl Iterator<Item = (TestId, ActualResult)> + Clone {
        let steps = self.order.iter().zip(&self.ran).filter(|&(_, &ran)| ran);
        steps.map(|(&index, _)| (self.cycle.tests[index], self.cycle.result(index)))
    }
}

impl Outcome {
    /// Whether the test ran and failed.
    pub fn failed(&self) -> bool {
        self.ran.is_some_and(|ran| ran.faults > 0)
    }
}

impl RunResult {
    fn of(actual: ActualResult) -> Self {
        let ActualResult { faults, position, extent, .. } = actual;
        Self { faults, seconds: actual.measured_seconds(), position, extent }
    }
}

impl<'a> Outcomes<'a> {
    /// Returns a test's name.
    pub fn name(&self, test: TestId) -> &'a str {
        &self.context.tokens.names().test(test).name
    }

    /// Returns each test's outcome, in the order that the policy gave.
    ///
    /// Under [`Strategy::Wts`](super::Strategy::Wts), the outcomes of all variants are merged. If
    /// the policy then ranked each variant separately, they are sorted by name, and a test ran if
    /// any variant ran it.
    pub fn in_order(&self) -> impl ExactSizeIterator<Item = Outcome> + Clone {
        let Executed { cycle, order, ran, .. } = self.whole;
        order.iter().zip(ran).map(|(&index, &ran)| Outcome {
            test: cycle.tests[index],
            ran: ran.then(|| RunResult::of(cycle.result(index))),
        })
    }

    /// Returns the build's tests, sorted by name.
    pub fn tests(&self) -> &[TestId] {
        &self.whole.cycle.tests
    }

    /// Returns whether some of the tests that ran in CI are unknown, as when a runner names only
    /// its failures. The tests' positions then mean nothing.
    pub fn is_partial(&self) -> bool {
        self.whole.cycle.test_list == TestList::Partial
    }

    /// Returns the tests that ran and failed, in no particular order.
    pub fn failures(&self) -> Vec<TestId> {
        let Executed { cycle, ran, .. } = self.whole;
        if cycle.failing.is_empty() || ran.iter().fold(true, |all, &ran| all & ran) {
            return cycle.failing.clone();
        }
        self.in_order().filter(Outcome::failed).map(|outcome| outcome.test).collect()
    }

    /// Returns what each variant ran under its own budget.
    pub fn by_variant(&self) -> impl Iterator<Item = VariantOutcomes> {
        self.variants.iter().filter_map(VariantOutcomes::of)
    }

    /// Returns the build's branch or pull request, if that is known.
    pub fn branch(&self) -> Option<Branch> {
        self.whole.cycle.branch
    }

    /// Returns the [seed](super::Candidates::seed) that the build was ranked with.
    pub fn seed(&self) -> u64 {
        self.rng.key()
    }

    /// Returns the [number that broke this test's ties](super::Candidates::tie_break).
    pub fn tie_break(&self, test: TestId) -> u32 {
        self.rng.tie_break(test)
    }

    /// Returns the build's start time, code change and coverage.
    pub fn context(&self) -> BuildContext<'a> {
        self.context
    }
}

/// The test results of one variant (CI configuration) in one build. They do not reveal the order
/// that the policy gave.
pub struct VariantOutcomes {
    /// The variant (CI configuration) that these results are from.
    pub variant: VariantId,
    /// The tests that ran, sorted by name, with their results.
    pub ran: Vec<(TestId, RunResult)>,
    /// The tests that did not run, because either the replay's budget or the real CI job's left
    /// them out.
    pub left_out: Vec<TestId>,
    /// Whether CI ran other tests too, whose names are unknown.
    pub is_partial: bool,
}

impl VariantOutcomes {
    /// Returns all of the variant's tests, run or not, sorted by name.
    pub fn tests(&self) -> Vec<TestId> {
        let ran = self.ran.iter().map(|&(test, _)| test);
        let mut tests: Vec<_> = ran.chain(self.left_out.iter().copied()).collect();
        tests.sort();
        tests
    }

    /// Returns each result with its test's index in `tests`, which must be sorted.
    pub fn indexed(&self, tests: &[TestId]) -> impl Iterator<Item = (usize, RunResult)> {
        let mut tests = tests.iter().enumerate();
        let ran = self.ran.iter();
        ran.filter_map(move |(test, ran)| Some((tests.find(|(_, own)| *own == test)?.0, *ran)))
    }

    fn of(Executed { variant, cycle, order, ran, .. }: &Executed<'_>) -> Option<Self> {
        let mut did_run = vec![false; ran.len()];
        order.iter().zip(ran).for_each(|(&index, &ran)| did_run[index] = ran);
        let mut outcomes = Self {
            variant: (*variant)?,
            ran: Vec::new(),
            left_out: cycle.deferred.clone(),
            is_partial: cycle.test_list == TestList::Partial,
        };
        for ((&test, actual), ran) in cycle.tests.iter().zip(cycle.results()).zip(did_run) {
            if ran {
                outcomes.ran.push((test, RunResult::of(actual)))
            } else {
                outcomes.left_out.push(test)
            }
        }
        Some(outcomes)
    }
}
