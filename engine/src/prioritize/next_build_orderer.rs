//! Orders the tests of the next build, from what a policy has learned of the earlier ones.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::policy_driver::{Agent, SavedAgent};
use super::replay_loop::simulate;
use super::tests_to_rank::JobContext;
use super::{
    Assessment, Branch, PerTest, Policy, Scope, Seed, SelectionResult, Selector, Strategy, Timeline,
};
use crate::features::ContextCache;
use crate::history::{
    BuildCoverage, Change, CurrentTests, EvidenceByTest, History, HistoryBuilder, Names, Renumber,
    Renumbering, TestId, VariantId,
};
use crate::score::{Filter, TestBudget};

/// How many builds must lack a test before it is forgotten, provided that no next job is expected
/// to have it. This is longer than the `frrmab` policy's default window of builds.
const BUILDS_REMEMBERED: u32 = 128;

/// Learns from finished builds, and orders the tests of the next one.
///
/// Its order is the one that the first repetition of a replay would have made for that build. A
/// policy need not be `Send`, so neither is an orderer: move a [`Checkpoint`] between threads
/// instead.
///
/// ```
/// use failfirst_engine::{HistoryBuilder, Orderer, Policy, Strategy, Verdict};
///
/// let mut builds = HistoryBuilder::default();
/// builds.add("1", "linux", "lexer", Verdict::Passed, Some(2.0));
/// builds.add("1", "linux", "parser", Verdict::Failed, Some(2.0));
/// builds.add("1", "mac", "lexer", Verdict::Failed, Some(2.0));
/// builds.add("1", "mac", "parser", Verdict::Passed, Some(2.0));
///
/// let mut orderer = Orderer::new(&Policy::default(), Strategy::Vts, 0).expect("not an oracle");
/// orderer.learn(&builds.finish()?);
/// assert_eq!(orderer.order_tests("linux", &["lexer", "parser"]), ["parser", "lexer"]);
/// assert_eq!(orderer.order_tests("mac", &["lexer", "parser"]), ["lexer", "parser"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Orderer {
    policy: Policy,
    seed: Seed,
    known: KnownTests,
    /// The policy instance that all variants share under [`Strategy::Wts`], or `None` if each
    /// variant has its own.
    shared: Option<Agent>,
    /// Each variant's own policy instance under [`Strategy::Vts`]. Empty if the variants share one.
    by_variant: BTreeMap<VariantId, Agent>,
}

/// The saved state of an [`Orderer`], which any serde format can store.
///
/// It spares a long history from being learned again. See [`Orderer::save`] and
/// [`Orderer::restore`].
#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// The crate's source hash, the policy and the strategy that saved this checkpoint. They must
    /// match for it to be restored.
    origin: String,
    known: KnownTests,
    agents: Vec<(Option<VariantId>, SavedAgent)>,
}

/// The tests and variants that an orderer knows, and which of them are still in use.
#[derive(Clone, Default, Serialize, Deserialize)]
struct KnownTests {
    names: Names,
    name_hashes: Vec<u64>,
    /// The number of builds so far.
    builds: u32,
    /// For each test, the number of the last build that had it.
    last_build: PerTest<u32>,
    current: BTreeMap<VariantId, CurrentTests>,
}

/// What is known of a build that is about to run.
#[derive(Clone, Copy, Default)]
pub struct NextBuild<'a> {
    /// The branch or pull request that the build tests.
    pub branch: Option<Branch>,
    /// When the build starts. If unknown, it is taken to follow the last build at once.
    pub started_at: Option<Timestamp>,
    /// The files and lines that the build changes, if known.
    pub change: Option<&'a Change>,
    /// The coverage of an earlier commit.
    pub coverage: Option<&'a BuildCoverage>,
    /// What the source code says about the tests and the change.
    pub source_evidence: Option<&'a EvidenceByTest>,
}

/// A job whose tests are to be ordered: one variant (CI configuration) of the next build.
pub struct NextJob<'a> {
    /// The job's variant.
    pub variant: VariantId,
    /// What is known of the build that the job belongs to.
    pub build: NextBuild<'a>,
    /// The job's test budget, which limits how much of the order will run.
    pub budget: &'a TestBudget,
    /// The groups of tests to order. Each is a single test, or tests that must run together.
    pub groups: &'a [Vec<TestId>],
}

/// One group of tests in the order computed for a [`NextJob`].
pub struct RankedGroup {
    /// The group's index in [`NextJob::groups`].
    pub group: usize,
    /// How long the group's tests are expected to take.
    pub expected_seconds: f64,
    /// The chance that a test in the group fails, and the reason for the group's rank, if the
    /// policy gives them.
    pub assessment: Option<(f64, String)>,
}

impl Orderer {
    /// Creates an orderer that has seen no build. The same seed gives the same orders.
    ///
    /// Returns `None` if the policy is an oracle, which needs the results of the build that it
    /// orders.
    pub fn new(policy: &Policy, strategy: Strategy, seed: u64) -> Option<Self> {
        let seed = Seed { seed, run: 0 };
        (!policy.is_oracle()).then(|| Self {
            policy: policy.clone(),
            seed,
            known: KnownTests::default(),
            shared: (strategy == Strategy::Wts).then(|| Agent::new(policy, seed)),
            by_variant: BTreeMap::new(),
        })
    }

    /// Saves what has been learned. Returns `None` if the policy has no
    /// [`PolicyState`](super::PolicyState).
    pub fn save(&mut self) -> Option<Checkpoint> {
        let by_variant = self.by_variant.iter_mut().map(|(&variant, agent)| (Some(variant), agent));
        let agents = by_variant.chain(self.shared.as_mut().map(|agent| (None, agent)));
        let agents = agents.map(|(variant, agent)| Some((variant, agent.save()?)));
        let agents = agents.collect::<Option<_>>()?;
        Some(Checkpoint { origin: self.origin(), known: self.known.clone(), agents })
    }

    /// Returns an orderer with this one's policy and seed, and the checkpoint's state.
    ///
    /// Returns `None` if the checkpoint was saved by another policy, strategy or version of this
    /// crate. Learn the history again in that case.
    pub fn restore(&self, checkpoint: Checkpoint) -> Option<Self> {
        let Checkpoint { origin, known, agents } = checkpoint;
        if origin != self.origin() {
            return None;
        }
        let mut shared = None;
        let mut by_variant = BTreeMap::new();
        for (variant, saved) in agents {
            let agent = Agent::restore(&self.policy, self.seed, saved)?;
            match variant {
                Some(variant) => drop(by_variant.insert(variant, agent)),
                None => shared = Some(agent),
            }
        }
        Some(Self { policy: self.policy.clone(), seed: self.seed, known, shared, by_variant })
    }

    fn origin(&self) -> String {
        format!("{} {} {}", crate::FINGERPRINT, self.policy, self.shared.is_some())
    }

    /// Returns the policy that the orderer was created with.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Returns the variants and tests that the orderer knows.
    pub fn names(&self) -> &Names {
        &self.known.names
    }

    /// Whether the orderer has yet to learn from any job.
    pub fn is_empty(&self) -> bool {
        self.known.current.is_empty()
    }

    /// Whether the policy has anything to order a job by: an earlier build or, if it can use them
    /// alone, the job's coverage or source evidence.
    pub fn can_order(&self, job: &NextJob<'_>) -> bool {
        let context_cache = ContextCache::new(&self.known.names);
        let context = job.context(&context_cache).build_context;
        !self.is_empty()
            || self.agent(job).learner().is_some_and(|policy| policy.orders_first_build(context))
    }

    /// Returns the tests that a variant's next job is expected to have.
    pub fn current_tests(&self, variant: VariantId) -> Option<&CurrentTests> {
        self.known.current.get(&variant)
    }

    /// Returns the tests that any variant's next job is expected to have.
    pub fn all_current_tests(&self) -> BTreeSet<TestId> {
        self.known.current.values().flat_map(CurrentTests::tests).copied().collect()
    }

    /// Learns from builds that follow those already seen. Pass only the new builds, since one that
    /// is passed again counts twice. Returns how test and variant ids shifted, if new names were
    /// added.
    pub fn learn(&mut self, history: &History) -> Option<Renumbering> {
        let history = &*history.including(&self.known.names);
        let moved = Renumbering::between(&self.known.names, history.names());
        moved.iter().for_each(|ids| self.renumber(ids));
        let timeline = Timeline::new(history, Filter::All);
        self.known.names = history.names().clone();
        for job in history.jobs() {
            let current = self.known.current.entry(job.variant).or_default();
            current.add(job, history.build(job.build), history.names());
            let builds = self.known.builds + job.build.index() as u32 + 1;
            let tests = job.results.iter().map(|result| &result.test).chain(&job.deferred);
            tests.for_each(|&test| *self.known.last_build.get_mut(test) = builds);
        }
        self.known.builds += history.builds().len() as u32;
        let budget = &TestBudget::default();
        let settings = timeline.settings(budget, true);
        self.known.name_hashes = settings.name_hashes.to_vec();
        if let Some(agent) = &mut self.shared {
            simulate(&timeline, Scope::Union, agent, settings, &mut |_| {});
            return moved;
        }
        for variant in history.variants() {
            let fresh = || Agent::new(&self.policy, self.seed);
            let agent = self.by_variant.entry(variant).or_insert_with(fresh);
            simulate(&timeline, Scope::Variant(variant), agent, settings, &mut |_| {});
        }
        moved
    }

    /// Forgets the tests that have stopped appearing, so that names which differ in each run do not
    /// pile up.
    pub fn forget_old_tests(&mut self) {
        let current = self.all_current_tests();
        let KnownTests { names, name_hashes, builds, last_build, .. } = &mut self.known;
        let is_recent = |test| *builds - last_build.get(test) < BUILDS_REMEMBERED;
        let is_kept = |test| is_recent(test) || current.contains(&test);
        if names.tests().all(|(test, _)| is_kept(test)) {
            return;
        }
        let ids = Renumbering::retain_tests(names, is_kept);
        let mut each = ids.tests().iter();
        name_hashes.retain(|_| each.next().is_some_and(Option::is_some));
        self.renumber(&ids);
    }

    fn renumber(&mut self, ids: &Renumbering) {
        self.known.last_build.renumber(ids);
        self.known.current.renumber(ids);
        self.by_variant.renumber(ids);
        self.shared.iter_mut().for_each(|agent| agent.renumber(ids));
    }

    /// Selects the tests that a job's code change needs. Returns all the job's tests, sorted, and
    /// the selection among them.
    pub fn select(&self, job: &NextJob<'_>, selector: &Selector) -> (Vec<TestId>, SelectionResult) {
        let tests = job.tests();
        let context_cache = ContextCache::new(&self.known.names);
        let context = job.context(&context_cache);
        let candidates = self.agent(job).candidates(&tests, context, &self.known.name_hashes);
        let selection = selector.select(&candidates);
        (tests, selection)
    }

    fn agent(&self, job: &NextJob<'_>) -> &Agent {
        self.shared.as_ref().unwrap_or_else(|| &self.by_variant[&job.variant])
    }

    /// Orders the tests of a variant's next job, the first to run coming first.
    ///
    /// The variant and the tests may be new, though under [`Strategy::Vts`] nothing is known of a
    /// new variant's tests. A name that is given twice is returned twice. To pass the job's branch,
    /// code change or budget, or to keep tests together, use [`Self::order`].
    pub fn order_tests<'t>(&mut self, variant: &str, tests: &[&'t str]) -> Vec<&'t str> {
        let variant = self.add_names(variant, tests).0;
        let ids = tests.iter().filter_map(|name| self.known.names.find_test(name));
        let groups: &Vec<_> = &ids.map(|test| vec![test]).collect();
        let budget = &TestBudget::default();
        let job = NextJob { variant, build: NextBuild::default(), budget, groups };
        self.order(&job).iter().map(|ranked| tests[ranked.group]).collect()
    }

    /// Makes a variant and some tests known before they have run. Returns the variant's id, and how
    /// the earlier ids changed if they did.
    pub fn add_names(&mut self, variant: &str, tests: &[&str]) -> (VariantId, Option<Renumbering>) {
        let mut builder = HistoryBuilder::with_names(&self.known.names);
        builder.variant(variant);
        tests.iter().for_each(|name| _ = builder.test(name));
        let ids = self.learn(&builder.finish().expect("it has no builds to put in order"));
        (self.known.names.find_variant(variant).expect("it was just added"), ids)
    }

    /// Orders a job's groups of tests, the first to run coming first. Every group is returned,
    /// whether or not it fits the budget.
    ///
    /// # Panics
    ///
    /// If the job's variant or tests are not among [`Self::names`]. See [`Self::add_names`].
    pub fn order(&self, job: &NextJob<'_>) -> Vec<RankedGroup> {
        let agent = self.agent(job);
        let tests = job.tests();
        let context_cache = ContextCache::new(&self.known.names);
        let policy = agent.learner().expect("an oracle learns nothing");
        let mut context = job.context(&context_cache);
        let candidates = agent.candidates(&tests, context, &self.known.name_hashes);
        let groups: Vec<_> = job.groups.iter().map(|group| indexes(group, &tests)).collect();
        let ranked = |group: usize, assessment| {
            let seconds = groups[group].iter().map(|&index| candidates.expected_seconds(index));
            RankedGroup { group, expected_seconds: seconds.sum(), assessment }
        };
        if let Some(assessed) = policy.assess(&candidates, &groups) {
            let rank = |Assessment { group, chance, reason }| ranked(group, Some((chance, reason)));
            return assessed.into_iter().map(rank).collect();
        }

        let mut pool = tests.clone();
        if self.shared.is_some() && !policy.ranks_each_variant() {
            // The other variants are expected to run their current tests.
            let others = self.known.current.iter().filter(|&(&other, _)| other != job.variant);
            let others = others.flat_map(|(_, current)| current.tests().iter().copied());
            pool = others.chain(pool).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>();
            context.variant = None;
        }
        let mut ranks = vec![0; pool.len()];
        let order = agent.rank(policy, &agent.candidates(&pool, context, &self.known.name_hashes));
        order.into_iter().enumerate().for_each(|(rank, index)| ranks[index] = rank);
        let first_rank = |&group: &usize| {
            indexes(&job.groups[group], &pool).into_iter().map(|index| ranks[index]).min()
        };
        let mut order: Vec<usize> = (0..groups.len()).collect();
        order.sort_by_cached_key(first_rank);
        order.into_iter().map(|group| ranked(group, None)).collect()
    }
}

impl<'a> NextJob<'a> {
    fn tests(&self) -> Vec<TestId> {
        self.groups.iter().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn context(&self, context_cache: &'a ContextCache<'a>) -> JobContext<'a> {
        let NextBuild { branch, started_at, change, coverage, source_evidence } = self.build;
        let build_context = context_cache.build_context(started_at, change, coverage);
        let build_context = build_context.with_source_evidence(source_evidence);
        JobContext { variant: Some(self.variant), branch, build_context, budget: self.budget }
    }
}

fn indexes(tests: &[TestId], among: &[TestId]) -> Vec<usize> {
    tests.iter().filter_map(|test| among.binary_search(test).ok()).collect()
}
