//! What a policy has learned from the builds so far, and its order for the next one.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::agent::{Agent, SavedAgent};
use super::strategy::fold;
use super::view::Occasion;
use super::{
    Assessment, Branch, PerTest, Picked, Policy, Scope, Seed, Selector, Strategy, Timeline,
};
use crate::features::Lookups;
use crate::history::{
    Change, CurrentTests, History, Names, Recalled, Renumber, Renumbering, TestId, VariantId,
};
use crate::score::{Allowance, Filter};

/// A test that is not current is forgotten after this many builds without it. That is longer
/// than `frrmab`'s default window.
const BUILDS_REMEMBERED: u32 = 128;

/// The agents of one policy and strategy, as the first run of a replay with no budget leaves them.
pub struct Learned {
    policy: Policy,
    seed: Seed,
    names: Names,
    name_hashes: Vec<u64>,
    sightings: Sightings,
    current: BTreeMap<VariantId, CurrentTests>,
    /// The one agent of WTS.
    shared: Option<Agent>,
    /// Those of VTS.
    own: BTreeMap<VariantId, Agent>,
}

/// A [`Learned`] at rest.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    names: Names,
    name_hashes: Vec<u64>,
    sightings: Sightings,
    current: BTreeMap<VariantId, CurrentTests>,
    agents: Vec<(Option<VariantId>, SavedAgent)>,
}

/// How many builds there have been, and how many there had been when each test was last in one.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Sightings {
    builds: u32,
    last: PerTest<u32>,
}

/// What is known of a build that is about to run.
#[derive(Clone, Copy, Default)]
pub struct NextBuild<'a> {
    pub branch: Option<Branch>,
    /// With none, it follows the last build at once.
    pub started_at: Option<Timestamp>,
    pub change: Option<&'a Change>,
    pub coverage: Option<&'a Recalled>,
}

/// One of its jobs.
pub struct NextJob<'a> {
    pub variant: VariantId,
    pub build: NextBuild<'a>,
    pub allowance: &'a Allowance,
    /// The tests of each thing to order, such as a test alone or a suite's cases.
    pub groups: &'a [Vec<TestId>],
}

/// A step of a live order.
pub struct Ranked {
    /// Its place among the job's groups.
    pub group: usize,
    pub expected_seconds: f64,
    /// Its chance of failing and the reason for its place, if the policy gives them.
    pub assessment: Option<(f64, String)>,
}

impl Learned {
    /// None for an oracle, which needs the answers of the build that it orders.
    pub fn new(policy: &Policy, strategy: Strategy, seed: u64) -> Option<Self> {
        let seed = Seed { seed, run: 0 };
        (!policy.is_oracle()).then(|| Self {
            policy: policy.clone(),
            seed,
            names: Names::default(),
            name_hashes: Vec::new(),
            sightings: Sightings::default(),
            current: BTreeMap::new(),
            shared: (strategy == Strategy::Wts).then(|| Agent::new(policy, seed)),
            own: BTreeMap::new(),
        })
    }

    /// None if the policy cannot be saved.
    pub fn save(&mut self) -> Option<Checkpoint> {
        let own = self.own.iter_mut().map(|(&variant, agent)| (Some(variant), agent));
        let agents = own.chain(self.shared.as_mut().map(|agent| (None, agent)));
        let agents = agents.map(|(variant, agent)| Some((variant, agent.save()?)));
        let agents = agents.collect::<Option<_>>()?;
        let names = self.names.clone();
        let name_hashes = self.name_hashes.clone();
        let sightings = self.sightings.clone();
        Some(Checkpoint { names, name_hashes, sightings, current: self.current.clone(), agents })
    }

    /// The same policy and strategy, as they stood at a checkpoint of theirs.
    pub fn restored(&self, checkpoint: Checkpoint) -> Option<Self> {
        let Checkpoint { names, name_hashes, sightings, current, agents } = checkpoint;
        let policy = self.policy.clone();
        let seed = self.seed;
        let mut shared = None;
        let mut own = BTreeMap::new();
        for (variant, saved) in agents {
            let agent = Agent::restore(&policy, seed, saved)?;
            match variant {
                Some(variant) => drop(own.insert(variant, agent)),
                None => shared = Some(agent),
            }
        }
        Some(Self { policy, seed, names, name_hashes, sightings, current, shared, own })
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    /// Whether it has seen no job.
    pub fn is_untaught(&self) -> bool {
        self.current.is_empty()
    }

    pub fn current(&self, variant: VariantId) -> Option<&CurrentTests> {
        self.current.get(&variant)
    }

    /// The current tests of all the variants, sorted.
    pub fn all_current(&self) -> BTreeSet<TestId> {
        self.current.values().flat_map(CurrentTests::tests).copied().collect()
    }

    /// Takes in the next builds. Their history must have every name that is known so far, as one
    /// from [`Builder::after`](crate::history::Builder::after) has. Says how the ids moved, if they did.
    pub fn learn(&mut self, history: &History) -> Option<Renumbering> {
        let moved = Renumbering::between(&self.names, history.names());
        moved.iter().for_each(|ids| self.renumber(ids));
        let timeline = Timeline::new(history, Filter::All);
        self.names = history.names().clone();
        for job in history.jobs() {
            let current = self.current.entry(job.variant).or_default();
            current.add(job, history.build(job.build), history.names());
            let builds = self.sightings.builds + job.build.index() as u32 + 1;
            let tests = job.results.iter().map(|result| &result.test).chain(&job.deferred);
            tests.for_each(|&test| *self.sightings.last.get_mut(test) = builds);
        }
        self.sightings.builds += history.builds().len() as u32;
        let allowance = &Allowance::default();
        let terms = timeline.terms(allowance, true);
        self.name_hashes = terms.name_hashes.to_vec();
        if let Some(agent) = &mut self.shared {
            fold(&timeline, Scope::Union, agent, terms, &mut |_| {});
            return moved;
        }
        for variant in history.variants() {
            let fresh = || Agent::new(&self.policy, self.seed);
            let agent = self.own.entry(variant).or_insert_with(fresh);
            fold(&timeline, Scope::Variant(variant), agent, terms, &mut |_| {});
        }
        moved
    }

    /// Forgets the tests that have stopped appearing, so that names that differ in each run do not pile up.
    pub fn forget_old_tests(&mut self) {
        let current = self.all_current();
        let Sightings { builds, last } = &self.sightings;
        let is_kept = |test| builds - last.get(test) < BUILDS_REMEMBERED || current.contains(&test);
        if self.names.tests().all(|(test, _)| is_kept(test)) {
            return;
        }
        let ids = Renumbering::forgetting(&mut self.names, is_kept);
        let mut each = ids.tests().iter();
        self.name_hashes.retain(|_| each.next().is_some_and(Option::is_some));
        self.renumber(&ids);
    }

    fn renumber(&mut self, ids: &Renumbering) {
        self.sightings.last.renumber(ids);
        self.current.renumber(ids);
        self.own.renumber(ids);
        self.shared.iter_mut().for_each(|agent| agent.renumber(ids));
    }

    /// The job's tests, sorted, and what the selector picks of them.
    pub fn select(&self, job: &NextJob<'_>, selector: &Selector) -> (Vec<TestId>, Picked) {
        let tests = job.tests();
        let lookups = Lookups::new(&self.names);
        let candidates =
            self.agent(job).candidates(&tests, job.occasion(&lookups), &self.name_hashes);
        let selection = selector.select(&candidates);
        (tests, selection)
    }

    fn agent(&self, job: &NextJob<'_>) -> &Agent {
        self.shared.as_ref().unwrap_or_else(|| &self.own[&job.variant])
    }

    /// Every group of the job, in order. Its variant and tests must be among [`Learned::names`].
    pub fn order(&self, job: &NextJob<'_>) -> Vec<Ranked> {
        let agent = self.agent(job);
        let tests = job.tests();
        let lookups = Lookups::new(&self.names);
        let policy = agent.learner().expect("an oracle learns nothing");
        let variant = job.variant;
        let occasion = job.occasion(&lookups);
        let candidates = agent.candidates(&tests, occasion, &self.name_hashes);
        let groups: Vec<Vec<usize>> =
            job.groups.iter().map(|group| places(group, &tests)).collect();
        let ranked = |group: usize, assessment| {
            let seconds = groups[group].iter().map(|&place| candidates.expected_seconds(place));
            Ranked { group, expected_seconds: seconds.sum(), assessment }
        };
        if let Some(assessed) = policy.assess(&candidates, &groups) {
            let step = |Assessment { group, chance, reason }| ranked(group, Some((chance, reason)));
            return assessed.into_iter().map(step).collect();
        }

        let mut pool = tests.clone();
        let mut occasion = occasion;
        if self.shared.is_some() && !policy.tells_variants_apart() {
            // The other variants are expected to run their current tests.
            let others = self.current.iter().filter(|&(&other, _)| other != variant);
            let others = others.flat_map(|(_, current)| current.tests().iter().copied());
            pool = others.chain(pool).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>();
            occasion.variant = None;
        }
        let mut steps = vec![0; pool.len()];
        let order = policy.rank(&agent.candidates(&pool, occasion, &self.name_hashes));
        order.into_iter().enumerate().for_each(|(step, place)| steps[place] = step);
        let first_step = |&group: &usize| {
            places(&job.groups[group], &pool).into_iter().map(|place| steps[place]).min()
        };
        let mut order: Vec<usize> = (0..groups.len()).collect();
        order.sort_by_cached_key(first_step);
        order.into_iter().map(|group| ranked(group, None)).collect()
    }
}

impl<'a> NextJob<'a> {
    fn tests(&self) -> Vec<TestId> {
        self.groups.iter().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn occasion(&self, lookups: &'a Lookups<'a>) -> Occasion<'a> {
        let NextBuild { branch, started_at, change, coverage } = self.build;
        let circumstances = lookups.circumstances(started_at, change, coverage);
        Occasion { variant: Some(self.variant), branch, circumstances, allowance: self.allowance }
    }
}

fn places(tests: &[TestId], among: &[TestId]) -> Vec<usize> {
    tests.iter().filter_map(|test| among.binary_search(test).ok()).collect()
}
