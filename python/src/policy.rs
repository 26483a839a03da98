//! Adapts a test-ordering policy that is written in Python to the [`Prioritizer`] trait. The Python
//! code gets copies of the data that a built-in policy sees, and no more.

use std::cell::{Cell, OnceCell};
use std::time::{Duration, Instant};

use failfirst_engine::features::{BuildContext, FeatureRow, FeatureTracker};
use failfirst_engine::history::{Change, Renumber, Renumbering, TestId};
use failfirst_engine::prioritize::{
    Branch, Candidates, CoverageUse, Outcomes, Policy, PolicyState, Prioritizer, RunResult,
    VariantOutcomes, feature_rows,
};
use pyo3::prelude::*;

use crate::run_on_python_thread::Handle;

/// The name and properties of a test-ordering policy written in Python: the attributes of a
/// `failfirst._policy_loader.PolicySpec` that Rust needs.
#[derive(Clone, FromPyObject)]
pub struct PolicySpec {
    label: String,
    /// The fingerprint of the policy's source code, if it was loaded from a module.
    fingerprint: Option<String>,
    uses_features: bool,
    tells_variants_apart: bool,
}

/// One instance of a test-ordering policy written in Python. It has its own learned state, which
/// lasts for one pass over a project's builds.
struct PythonPolicy {
    spec: PolicySpec,
    /// The Python `PolicySpec` object, which creates the policy's Python instance.
    factory: Handle,
    /// The `failfirst._policy_adapter.PolicyAdapter` around the instance. It is made on first use,
    /// since a policy that is only asked for its properties needs none.
    adapter: OnceCell<Handle>,
    history: FeatureHistory,
    /// The time spent waiting for Python outside the policy's own code, which timings leave out.
    idle: Cell<Duration>,
}

/// The statistics of past test results from which a Python policy's features (its numeric inputs
/// for each test) are computed.
#[derive(Default)]
struct FeatureHistory(FeatureTracker);

/// What a Python policy is told of a build: its random seed, branch, start time and changed files.
/// Python receives it as a dict.
#[derive(IntoPyObject)]
struct Build {
    seed: u64,
    branch: Option<u64>,
    microseconds: Option<i64>,
    changed_files: Option<Vec<String>>,
}

/// The tests that a policy is to rank. Python receives them as a dict.
#[derive(IntoPyObject)]
struct Tests {
    tests: Vec<String>,
    expected_seconds: Vec<f64>,
    variant: Option<String>,
    features: Option<Vec<u8>>,
}

/// The outcomes of the tests that a build ran in one variant (a job configuration, such as
/// `linux-jdk17`). Python receives them as a dict.
#[derive(IntoPyObject)]
struct Job {
    variant: String,
    outcomes: Vec<Outcome>,
    features: Option<Vec<u8>>,
}

/// A test's outcome: its name, whether it ran, whether it failed, its number of failed cases and
/// its duration in seconds.
type Outcome = (String, bool, bool, u32, Option<f64>);

impl PolicySpec {
    /// Returns a policy whose instances are made by `factory`, the Python `PolicySpec`.
    pub fn into_policy(self, factory: Handle) -> Policy {
        Policy::plugin(self.label.clone(), self.fingerprint.clone(), move || PythonPolicy {
            spec: self.clone(),
            factory: factory.clone(),
            adapter: OnceCell::new(),
            history: FeatureHistory::default(),
            idle: Cell::default(),
        })
    }
}

impl PythonPolicy {
    /// Runs `call` on the policy's Python `PolicyAdapter`, which is created on first use. `call`
    /// returns its result and the seconds that the policy's own code took. The rest of the time is
    /// added to `idle`, which timings leave out.
    fn call<T: Send + 'static>(
        &self,
        seed: u64,
        call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<(T, f64)> + Send + 'static,
    ) -> T {
        let clock = Instant::now();
        let make =
            move |spec: &Bound<'_, PyAny>| Ok(spec.call_method1("adapter", (seed,))?.unbind());
        let adapter = self.adapter.get_or_init(|| self.factory.wrap(self.factory.with(make)));
        let (result, seconds) = adapter.with(call);
        let idle = clock.elapsed().saturating_sub(Duration::from_secs_f64(seconds));
        self.idle.set(self.idle.get() + idle);
        result
    }

    /// Converts the test outcomes of one variant (job configuration) to the form that Python
    /// receives. It has only the tests that ran, in the order in which `rank` was given them.
    fn job(&self, job: &VariantOutcomes, outcomes: &Outcomes<'_>) -> Job {
        let context = outcomes.context();
        let tests = &job.tests();
        let mut ran: Vec<_> = job.indexed(tests).collect();
        ran.sort_by_cached_key(|&(index, _)| outcomes.tie_break(tests[index]));
        let features = || {
            let row = self.history.0.rows(job.variant, tests, context);
            as_bytes(ran.iter().map(|&(index, _)| row(index)))
        };
        let each = ran.iter().map(|&(index, ran)| outcome(tests[index], Some(ran), context));
        Job {
            variant: context.tokens.names().variant(job.variant).to_owned(),
            outcomes: each.collect(),
            features: self.spec.uses_features.then(features),
        }
    }
}

impl Prioritizer for PythonPolicy {
    /// Asks Python for the order. The tests are sent in tie-breaking order, and Python's sorts are
    /// stable, so they break ties just as the built-in policies do.
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        let indexes = candidates.sorted_by(|_, _| ());
        let context = candidates.context();
        let each = || indexes.iter().copied();
        let names = context.tokens.names();
        let features = || as_bytes(each().map(feature_rows::rows(&self.history.0, candidates)));
        let tests = Tests {
            tests: each().map(|index| names.test(candidates.tests()[index]).name.clone()).collect(),
            expected_seconds: each().map(|index| candidates.expected_seconds(index)).collect(),
            variant: candidates.variant().map(|variant| names.variant(variant).to_owned()),
            features: self.spec.uses_features.then(features),
        };
        let build = Build::of(candidates.seed(), candidates.branch(), context);
        let order: Vec<usize> = self
            .call(build.seed, |adapter| adapter.call_method1("rank", (build, tests))?.extract());
        order.into_iter().map(|step| indexes[step]).collect()
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        let context = outcomes.context();
        let order = outcomes.in_order().map(|step| outcome(step.test, step.ran, context));
        let jobs = outcomes.by_variant().map(|job| self.job(&job, outcomes));
        let build = Build::of(outcomes.seed(), outcomes.branch(), context);
        let seed = build.seed;
        let arguments = (build, order.collect::<Vec<_>>(), jobs.collect::<Vec<_>>());
        self.call(seed, |adapter| Ok(((), adapter.call_method1("observe", arguments)?.extract()?)));
        if self.spec.uses_features {
            feature_rows::track(&mut self.history.0, outcomes);
        }
    }

    fn state(&mut self) -> Option<&mut dyn PolicyState> {
        Some(&mut self.history)
    }

    fn ranks_each_variant(&self) -> bool {
        self.spec.tells_variants_apart || self.spec.uses_features
    }

    fn coverage_use(&self) -> CoverageUse {
        if self.spec.uses_features { CoverageUse::Feature } else { CoverageUse::None }
    }

    fn take_idle_time(&self) -> Duration {
        self.idle.take()
    }
}

/// A Python policy's state is never saved. That would take a pickle, which runs code when it is
/// loaded, and stores are passed around.
impl PolicyState for FeatureHistory {
    fn save(&self) -> Option<Vec<u8>> {
        None
    }

    fn restore(&mut self, _: &[u8]) -> Option<()> {
        None
    }
}

impl Renumber for FeatureHistory {
    fn renumber(&mut self, ids: &Renumbering) {
        self.0.renumber(ids);
    }
}

impl Build {
    fn of(seed: u64, branch: Option<Branch>, context: BuildContext<'_>) -> Self {
        let paths = |change: &Change| change.files.iter().map(|file| file.path.clone()).collect();
        Self {
            seed,
            branch: branch.map(|Branch(number)| number),
            microseconds: context.started_at.map(|time| time.as_microsecond()),
            changed_files: context.change.map(paths),
        }
    }
}

fn outcome(test: TestId, ran: Option<RunResult>, context: BuildContext<'_>) -> Outcome {
    let name = context.tokens.names().test(test).name.clone();
    let faults = ran.map_or(0, |ran| ran.faults);
    (name, ran.is_some(), faults > 0, faults, ran.and_then(|ran| ran.seconds))
}

/// Returns rows of features as the bytes of a NumPy array of floats.
fn as_bytes(rows: impl Iterator<Item = FeatureRow>) -> Vec<u8> {
    let cells: Vec<_> = rows.flat_map(|row| row.map(f64::to_ne_bytes)).collect();
    cells.into_flattened()
}
