//! The `order` and `select` commands: compute the test order for a job that is about to run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use failfirst_engine::prioritize::{CoverageUse, Orderer, Policy, Selector, Strategy};
use failfirst_engine::progress::Progress;
use failfirst_engine::score::Budget;
use foldhash::HashSet;

use super::load_diff_and_coverage::{ContextReader, StoredHistory};
use super::notes_between_commands::Notes;
use super::train_from_checkpoint::PolicyTrainer;
use super::{GivenCoverage, LiveJob, OrderedTest, RunnerOptions, Schedule, SelectOutcome};
use crate::error::Error;
use crate::source::coverage::{self, ParsedCoverage};
use crate::source::index::SourceIndex;
use crate::store::{self, Store};

/// How long `order` waits for the store's lock. A long `harvest`, which holds the lock while it
/// fetches logs, must not hold up a build.
const LOCK_TIMEOUT: Duration = Duration::from_secs(120);

/// A request for one job's test order, with all the options of `order` and `select`.
pub struct Order {
    pub job: LiveJob,
    /// The names of the tests to order. By default, the tests that the history says this job's
    /// variant (its configuration) currently has.
    pub tests: Option<Vec<String>>,
    pub policy: Policy,
    pub strategy: Strategy,
    pub seed: u64,
    pub coverage: GivenCoverage,
    /// Picks the tests to run, for `select`. The others are left out.
    pub selector: Option<Selector>,
    /// The limit on how much the job may run, as a time, a share or a number of tests. If there are
    /// several shards, each has this budget.
    pub budget: Budget,
    /// Whether to fail, and not just warn, if the store or the change cannot be read.
    pub strict: bool,
    /// Whether the order is only being shown, as by `--explain`. No tests will be run by it, so the
    /// store keeps no note of which were left out.
    pub is_dry_run: bool,
    /// The test runner to order for. With one, tests that it keeps together, such as a file or a
    /// class, are reordered as a whole.
    pub runner: Option<RunnerOptions>,
    /// The file with the [`ShardPlan`](crate::live::ShardPlan) that every shard of the build is
    /// given.
    pub plan: Option<PathBuf>,
    /// The files that the command itself reads or writes, which are not part of the code change.
    pub own_files: Vec<PathBuf>,
}

/// A job's computed test order, with the messages for the user.
#[derive(Default)]
pub struct OrderOutcome {
    /// This job's tests in order, including those that the budget or the selection leaves out.
    pub steps: Vec<OrderedTest>,
    /// The names of the tests that this job leaves out, which `--rest` writes for a later job to
    /// run.
    pub rest: Vec<String>,
    /// The order grouped as the test runner needs it, such as by file or class, if a runner was
    /// given.
    pub schedule: Option<Schedule>,
    /// The error to end the job with if no test fits the budget, since it would otherwise pass with
    /// no test run.
    pub refusal: Option<Error>,
    /// Whether the tests are unranked because no earlier build is recorded.
    pub(super) lacks_history: bool,
    /// Which tests the `select` command picked, or why it could not pick. `None` for `order`.
    pub selected: Option<SelectOutcome>,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

impl OrderOutcome {
    /// Returns the tests that run, and then those that are left out.
    pub fn split(&self) -> (Vec<&OrderedTest>, Vec<&OrderedTest>) {
        self.steps.iter().partition(|step| step.runs)
    }
}

impl Order {
    /// Computes the order. Unless `strict` is set, a store that is missing or unreadable gives an
    /// order without history, and not an error.
    pub fn run(&self, progress: &dyn Progress) -> Result<OrderOutcome, Error> {
        let trainer =
            PolicyTrainer { policy: &self.policy, strategy: self.strategy, seed: self.seed };
        // An oracle policy and unreadable coverage are errors whatever state the store is in.
        let untrained = trainer.untrained()?;
        let paths = Some(&self.coverage.paths).filter(|paths| !paths.is_empty());
        let mut given = paths.map(|paths| coverage::read(paths, progress)).transpose()?;
        let starts_runner = self.runner.as_ref().is_some_and(|options| !options.command.is_empty());
        let mut from_store = || {
            // Even a project's first job leaves notes for `record`, so the store may have to be
            // created.
            let store = &match starts_runner && !self.strict {
                true => Store::open_for_within(&self.job.store, "", Some(LOCK_TIMEOUT))?,
                false => Store::open_within(&self.job.store, Some(LOCK_TIMEOUT))?,
            };
            let index = &self.job.open_index(store, progress)?;
            let variant = index.variant_of(self.job.name(), self.job.keys.workflow.as_deref())?;
            let history = StoredHistory::before(index, &self.job.keys.build.name);
            let orderer = trainer.train_to(history.earlier, index, progress)?;
            self.order(orderer, &variant, Some(history), given.take())
        };
        let mut store_error = None;
        let mut ordered = from_store().or_else(|cause| {
            match cause {
                // Every project starts with no store, and coverage that the user gives needs none.
                Error::Store(store::Error::Missing(_)) if !self.strict || given.is_some() => {}
                cause if self.strict => return Err(cause),
                cause => store_error = Some(cause),
            }
            self.order(untrained, self.job.name(), None, given)
        })?;
        if let Some(cause) = store_error {
            let warning = format!("the order ignores the history, since {cause}");
            ordered.warnings.insert(0, warning);
        } else if ordered.lacks_history && !starts_runner {
            let outcome = match self.tests {
                Some(_) => "the tests keep their order",
                None => "there are no tests to order",
            };
            ordered.notes.push(format!("{outcome}, since no earlier build is recorded"));
        }
        Ok(ordered)
    }

    /// Notes that `--rest` wrote this file with no test in it, for [`Order::is_empty_rest`].
    pub fn note_empty_rest(&self, file: &Path) -> Result<(), Error> {
        let store = Store::open_for_within(&self.job.store, "", Some(LOCK_TIMEOUT))?;
        Ok(Notes::of(&store, &self.job).save_empty_rest(file)?)
    }

    /// Whether an empty list of tests was written by `--rest`. Any other empty list is taken to be
    /// a mistake.
    pub fn is_empty_rest(&self, file: &Path) -> bool {
        let store = Store::open_within(&self.job.store, Some(LOCK_TIMEOUT));
        store.is_ok_and(|store| Notes::of(&store, &self.job).is_empty_rest(file))
    }

    /// Reads the job's change and coverage, and then ranks its tests with a trained policy.
    fn order(
        &self,
        orderer: Orderer,
        variant: &str,
        history: Option<StoredHistory<'_>>,
        given: Option<ParsedCoverage>,
    ) -> Result<OrderOutcome, Error> {
        let Self { ref job, ref policy, ref own_files, strict, .. } = *self;
        let selects = self.selector.is_some();
        let coverage_use = policy.coverage_use();
        let unused = (given.is_some() && !selects && coverage_use == CoverageUse::None)
            .then(|| format!("{policy} does not use coverage"));
        let given = given.map(|parsed| (parsed, self.coverage.at.as_deref()));
        let reader =
            ContextReader { job, history, given, coverage_use, selects, strict, own_files };
        // The index is loaded on another thread while git reads the working tree.
        let cache = history.map(|history| history.index.store().cache());
        let (context, source) = std::thread::scope(|scope| {
            let load = || {
                (coverage_use == CoverageUse::Feature).then(|| SourceIndex::load(cache.as_ref()))
            };
            let source = scope.spawn(load);
            (reader.read(), source.join().ok().flatten())
        });
        let mut context = context?;
        let lacks_coverage = coverage_use == CoverageUse::Required && context.coverage.is_none();
        if strict && (lacks_coverage || selects && context.coverage.is_none()) {
            return Err(Error::NoCoverage);
        }
        if strict && selects && context.change.is_none() {
            return Err(Error::UnknownChange);
        }
        let fallback = lacks_coverage.then(|| {
            format!("{policy} puts the latest failures first, since {}", Error::NoCoverage)
        });
        let mut ordered = self.rank_and_filter(orderer, variant, &mut context, source, history)?;
        ordered.warnings.splice(..0, context.warnings.into_iter().chain(unused).chain(fallback));
        ordered.notes.splice(..0, context.notes);
        Ok(ordered)
    }

    /// Returns the tests that the user listed, without duplicates, or `None` if there is no list.
    pub(super) fn listed(&self) -> Option<Vec<&str>> {
        let lines = self.tests.as_ref()?.iter();
        let mut seen = HashSet::default();
        Some(lines.map(String::as_str).filter(|&line| seen.insert(line)).collect())
    }
}
