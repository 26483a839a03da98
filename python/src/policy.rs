//! A Python object as a [`Prioritizer`]. It gets copies of what one of ours is shown, and no more.

use std::cell::{Cell, OnceCell};
use std::time::{Duration, Instant};

use failfirst_engine::features::{Circumstances, Row, Tracker};
use failfirst_engine::history::{Renumber, Renumbering, TestId};
use failfirst_engine::prioritize::{
    Branch, Candidates, CoverageUse, Memory, Outcomes, Policy, Prioritizer, Ran, VariantOutcomes,
    tracked,
};
use pyo3::prelude::*;

use crate::host::Handle;

/// What we need of `failfirst._recipes.Recipe`.
#[derive(Clone, FromPyObject)]
pub struct Recipe {
    label: String,
    code: Option<String>,
    uses_features: bool,
    tells_variants_apart: bool,
}

struct Guest {
    recipe: Recipe,
    maker: Handle,
    /// A `failfirst._agent.Agent`. A guest that is only asked about its nature needs none.
    agent: OnceCell<Handle>,
    tracked: Tracked,
    idle: Cell<Duration>,
}

#[derive(Default)]
struct Tracked(Tracker);

/// The next three become dicts, from which `failfirst._agent` makes what the policy sees.
#[derive(IntoPyObject)]
struct Build {
    seed: u64,
    branch: Option<u64>,
    microseconds: Option<i64>,
    changed_files: Option<Vec<String>>,
}

#[derive(IntoPyObject)]
struct Offered {
    tests: Vec<String>,
    expected_seconds: Vec<f64>,
    variant: Option<String>,
    features: Option<Vec<u8>>,
}

#[derive(IntoPyObject)]
struct Job {
    variant: String,
    outcomes: Vec<Outcome>,
    features: Option<Vec<u8>>,
}

/// The test, whether it ran, whether it failed, its faults and its seconds.
type Outcome = (String, bool, bool, u32, Option<f64>);

impl Recipe {
    pub fn into_policy(self, maker: Handle) -> Policy {
        Policy::guest(self.label.clone(), self.code.clone(), move || Guest {
            recipe: self.clone(),
            maker: maker.clone(),
            agent: OnceCell::new(),
            tracked: Tracked::default(),
            idle: Cell::default(),
        })
    }
}

impl Guest {
    /// `ask` also gives the seconds that the policy's own code took. The rest is not held against it.
    fn ask<T: Send + 'static>(
        &self,
        seed: u64,
        ask: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<(T, f64)> + Send + 'static,
    ) -> T {
        let clock = Instant::now();
        let maker = &self.maker;
        let make =
            move |recipe: &Bound<'_, PyAny>| Ok(recipe.call_method1("agent", (seed,))?.unbind());
        let (answer, seconds) = self.agent.get_or_init(|| maker.to(maker.ask(make))).ask(ask);
        let idle = clock.elapsed().saturating_sub(Duration::from_secs_f64(seconds));
        self.idle.set(self.idle.get() + idle);
        answer
    }

    /// Only the tests that ran, in the order in which `rank` was given them.
    fn job(&self, job: &VariantOutcomes, outcomes: &Outcomes<'_>) -> Job {
        let circumstances = outcomes.circumstances();
        let tests = &job.tests();
        let mut ran: Vec<_> = job.indexed(tests).collect();
        ran.sort_by_cached_key(|&(place, _)| outcomes.tie_break(tests[place]));
        let features = || {
            let row = self.tracked.0.rows(job.variant, tests, circumstances);
            as_bytes(ran.iter().map(|&(place, _)| row(place)))
        };
        let each = ran.iter().map(|&(place, ran)| outcome(tests[place], Some(ran), circumstances));
        Job {
            variant: circumstances.spellings.names().variant(job.variant).to_owned(),
            outcomes: each.collect(),
            features: self.recipe.uses_features.then(features),
        }
    }
}

impl Prioritizer for Guest {
    /// The tests go to Python in the order of their ties. Its sorts are stable, so they break ties
    /// just as ours do.
    fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
        let places = candidates.sorted_by(|_, _| ());
        let circumstances = candidates.circumstances();
        let each = || places.iter().copied();
        let names = circumstances.spellings.names();
        let features = || as_bytes(each().map(tracked::rows(&self.tracked.0, candidates)));
        let offered = Offered {
            tests: each().map(|place| names.test(candidates.tests()[place]).name.clone()).collect(),
            expected_seconds: each().map(|place| candidates.expected_seconds(place)).collect(),
            variant: candidates.variant().map(|variant| names.variant(variant).to_owned()),
            features: self.recipe.uses_features.then(features),
        };
        let build = Build::of(candidates.seed(), candidates.branch(), circumstances);
        let order: Vec<usize> =
            self.ask(build.seed, |agent| agent.call_method1("rank", (build, offered))?.extract());
        order.into_iter().map(|step| places[step]).collect()
    }

    fn observe(&mut self, outcomes: &Outcomes<'_>) {
        let circumstances = outcomes.circumstances();
        let order = outcomes.in_order().map(|step| outcome(step.test, step.ran, circumstances));
        let jobs = outcomes.by_variant().map(|job| self.job(&job, outcomes));
        let build = Build::of(outcomes.seed(), outcomes.branch(), circumstances);
        let seed = build.seed;
        let told = (build, order.collect::<Vec<_>>(), jobs.collect::<Vec<_>>());
        self.ask(seed, |agent| Ok(((), agent.call_method1("observe", told)?.extract()?)));
        if self.recipe.uses_features {
            tracked::track(&mut self.tracked.0, outcomes);
        }
    }

    fn memory(&mut self) -> Option<&mut dyn Memory> {
        Some(&mut self.tracked)
    }

    fn tells_variants_apart(&self) -> bool {
        self.recipe.tells_variants_apart || self.recipe.uses_features
    }

    fn coverage_use(&self) -> CoverageUse {
        if self.recipe.uses_features { CoverageUse::Feature } else { CoverageUse::None }
    }

    fn take_idle_time(&self) -> Duration {
        self.idle.take()
    }
}

/// It is never saved. That would take a pickle, which runs code, and a store is passed around.
impl Memory for Tracked {
    fn save(&self) -> Option<Vec<u8>> {
        None
    }

    fn restore(&mut self, _: &[u8]) -> Option<()> {
        None
    }
}

impl Renumber for Tracked {
    fn renumber(&mut self, ids: &Renumbering) {
        self.0.renumber(ids);
    }
}

impl Build {
    fn of(seed: u64, branch: Option<Branch>, known: Circumstances<'_>) -> Self {
        let changed = known.change.map(|change| change.files.iter().map(|file| file.path.clone()));
        Self {
            seed,
            branch: branch.map(|Branch(number)| number),
            microseconds: known.started_at.map(|time| time.as_microsecond()),
            changed_files: changed.map(Iterator::collect),
        }
    }
}

fn outcome(test: TestId, ran: Option<Ran>, circumstances: Circumstances<'_>) -> Outcome {
    let name = circumstances.spellings.names().test(test).name.clone();
    let faults = ran.map_or(0, |ran| ran.faults);
    (name, ran.is_some(), faults > 0, faults, ran.and_then(|ran| ran.seconds))
}

fn as_bytes(rows: impl Iterator<Item = Row>) -> Vec<u8> {
    let cells: Vec<_> = rows.flat_map(|row| row.map(f64::to_ne_bytes)).collect();
    cells.into_flattened()
}
