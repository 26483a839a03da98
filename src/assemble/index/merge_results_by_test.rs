//! Gives a job's results the names that they have in the history, and merges them into one result
//! for each test.
//!
//! Results are distinct by default. Cases with the same name are numbered, and all the cases of a
//! suite add up. Only the attempts at one job can make a test flaky here.

use std::hash::Hash;

use failfirst_engine::history::{self, HistoryBuilder, TestResult, test_name};
use failfirst_extractors::{Granularity, TestResult as Printed, Verdict};
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use indexmap::map::Entry;

use super::split_jobs_by_environment::environment_name;
use super::test_identities::TestIdentities;
use crate::assemble::names::{has_placeholder, stable_name, test_name_at_level};
use crate::assemble::results::{Run, add_up, take_worst};
use crate::assemble::stable_key_hash::hash;
use crate::common::secrets::numbered;

/// The results of one job, or of several combined, keyed by test and kept in the order first seen.
#[derive(Default)]
pub struct NamedResults(ResultMap<Key>);

type ResultMap<K> = IndexMap<K, Printed, foldhash::fast::RandomState>;

/// A function that merges a second result of the same test into the first.
pub type Combine = fn(&mut Printed, &Printed);

/// Identifies one test case, or one suite that was reported as a single result, so that its results
/// can be matched between shards and retries.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    test: String,
    environment: Option<String>,
    /// Tells apart the cases of a suite that the history tracks as one test: a hash of the case's
    /// name, and how many cases of that name came before it. `None` for other results.
    case: Option<(u64, usize)>,
}

/// The final result of one test in one job, with the test's name.
#[derive(Clone)]
pub struct MergedResult {
    pub(super) name: String,
    pub(super) result: Printed,
}

impl NamedResults {
    /// Keys each result in one job's test runs by the name that its test has in the history.
    /// `level` says whether a test is a single case or a whole suite.
    pub fn of(runs: Vec<Run>, identities: &TestIdentities, level: Option<Granularity>) -> Self {
        let size = runs.iter().map(|run| run.results.len()).sum();
        let mut named = Self(result_map(size));
        let mut repeats = HashMap::default();
        for (run, Run { results, path, .. }) in (0..).zip(runs) {
            let in_path = path.as_ref().and_then(|path| identities.environment_in(path));
            for mut result in results {
                result.run = run;
                let case = result.case.as_deref().map(|case| (hash((&result.suite, case)), 0));
                let failed_case =
                    result.case.clone().filter(|_| result.failures > 0 || result.flaky);
                let mut test = test_name_at_level(&mut result, level);
                if case.is_some() && result.case.is_none() {
                    result.failed_cases.extend(failed_case);
                    // The rest of the suite's cases are unnamed, so its size and time are unknown.
                    result.uncounted |= result.partial;
                    result.seconds = result.seconds.filter(|_| !result.partial);
                }
                if let Some(prefix) = identities.prefix(&test, &result, path.as_ref()) {
                    let prefix = stable_name(&prefix).into_owned();
                    test = test_name::qualified(&prefix, &test);
                    result.module.get_or_insert(prefix);
                }
                let environment =
                    environment_name(in_path.as_deref(), result.environment.as_deref());
                let key = Key { test, environment, case: case.filter(|_| result.case.is_none()) };
                named.add(key, result, &mut repeats);
            }
        }
        named
    }

    /// Adds a test result. A case whose key is already taken gets a number, so that both are kept.
    /// `repeats` counts how often each key has been repeated so far.
    fn add(&mut self, key: Key, mut result: Printed, repeats: &mut HashMap<usize, usize>) {
        let mut first = match self.0.entry(key) {
            Entry::Vacant(slot) => {
                slot.insert(result);
                return;
            }
            Entry::Occupied(first) => first,
        };
        // A run may list as skipped the tests that it left to another.
        let is_placeholder = first.get().run != result.run
            && [first.get().verdict, result.verdict].contains(&Verdict::Skipped);
        if first.key().case.is_none() && result.case.is_none() {
            return add_up(first.get_mut(), &result);
        }
        if is_placeholder {
            if result.verdict != Verdict::Skipped {
                first.insert(result);
            }
            return;
        }
        let earlier = repeats.entry(first.index()).or_default();
        *earlier += 1;
        let Key { test, environment, case } = first.key();
        let key = Key {
            test: if case.is_none() { numbered(test, *earlier + 1) } else { test.clone() },
            environment: environment.clone(),
            case: case.map(|(name, _)| (name, *earlier)),
        };
        // Once an address or a secret is masked, only the number tells the cases apart.
        if let Some(case) = result.case.as_mut().filter(|case| has_placeholder(case)) {
            *case = numbered(case, *earlier + 1);
        }
        self.add(key, result, repeats);
    }

    /// Divides the results into groups by applying `group` to the environment that each ran in,
    /// such as a browser. The keys of the returned results no longer have an environment.
    pub fn split<G: Eq + Hash>(self, group: impl Fn(&Option<String>) -> G) -> HashMap<G, Self> {
        if self.0.keys().all(|key| key.environment.is_none()) {
            return [(group(&None), self)].into_iter().collect();
        }
        let mut groups: HashMap<G, Self> = HashMap::default();
        for (mut key, result) in self.0 {
            let named = groups.entry(group(&key.environment.take())).or_default();
            add(&mut named.0, key, result, take_worst);
        }
        groups
    }

    /// Returns each result with its test's name. A suite's cases are not yet added up.
    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &Printed)> {
        self.0.iter().map(|(key, result)| (key.test.as_str(), result))
    }

    /// Gives a result the name, suite and case of the test that `find` returns for it, if any.
    pub(super) fn rename<'a>(&mut self, find: impl Fn(&str, &Printed) -> Option<&'a MergedResult>) {
        for (mut key, mut result) in std::mem::take(&mut self.0) {
            if let Some(test) = find(&key.test, &result).filter(|test| test.name != key.test) {
                key.test.clone_from(&test.name);
                result.suite.clone_from(&test.result.suite);
                result.case.clone_from(&test.result.case);
            }
            add(&mut self.0, key, result, add_up);
        }
    }

    /// Adds an inferred pass for each of `tests` that has no result, and puts the results in the
    /// order of `tests`. Left as printed, the failures would seem to have run first.
    pub(super) fn add_passes(&mut self, tests: &[&MergedResult]) {
        let observed: HashSet<String> = self.0.keys().map(|key| key.test.clone()).collect();
        for test in tests.iter().filter(|test| !observed.contains(&test.name)) {
            let key = Key { test: test.name.clone(), environment: None, case: None };
            self.0.insert(key, test.as_inferred_pass().result);
        }
        let positions: HashMap<&str, usize> =
            tests.iter().map(|test| test.name.as_str()).zip(0..).collect();
        self.0.sort_by_cached_key(|key, _| {
            positions.get(key.test.as_str()).copied().unwrap_or(usize::MAX)
        });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `self` and `other` have results of at least one test case or suite in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.keys().any(|key| other.0.contains_key(key))
    }

    pub fn has_failure(&self) -> bool {
        self.0.values().any(|result| result.verdict == Verdict::Failed)
    }

    /// Adds another job's results, and applies `combine` where both have the same key.
    pub fn combine(&mut self, other: Self, combine: Combine) {
        if self.0.is_empty() {
            return *self = other;
        }
        other.0.into_iter().for_each(|(key, result)| add(&mut self.0, key, result, combine));
    }

    /// Adds another shard's results. A case counts once if one shard only lists it as skipped, or
    /// if the service gave the same report to every shard.
    pub fn add_shard(&mut self, other: Self) {
        if self.0.is_empty() {
            return *self = other;
        }
        for (key, result) in other.0 {
            let is_case = key.case.is_some() || result.case.is_some();
            let is_same_run = self.0.get(&key).is_some_and(|first| {
                (first.verdict, first.seconds) == (result.verdict, result.seconds)
                    || [first.verdict, result.verdict].contains(&Verdict::Skipped)
            });
            add(&mut self.0, key, result, if is_case && is_same_run { take_worst } else { add_up });
        }
    }

    /// Returns one result for each test, adding up the cases of each suite that is tracked as one
    /// test. If one attempt reported such a suite as a single result and another case by case,
    /// `combine` merges the two.
    pub fn finish(self, combine: Combine) -> Vec<MergedResult> {
        // Usually each result is a whole test already.
        if self.0.keys().all(|key| key.case.is_none() && key.environment.is_none()) {
            let merged = |(key, result): (Key, Printed)| MergedResult { name: key.test, result };
            return self.0.into_iter().map(merged).collect();
        }
        let mut sums = result_map(0);
        for (Key { test, case, .. }, mut part) in self.0 {
            if case.is_some() {
                part.seconds = part.seconds.map(|own| own + part.fixture_seconds.unwrap_or(0.0));
            }
            add(&mut sums, (test, case.is_some()), part, add_up);
        }
        let mut tests = result_map(sums.len());
        for ((name, _), sum) in sums {
            add(&mut tests, name, sum, combine);
        }
        tests.into_iter().map(|(name, result)| MergedResult { name, result }).collect()
    }
}

fn result_map<K>(results: usize) -> ResultMap<K> {
    ResultMap::with_capacity_and_hasher(results, Default::default())
}

fn add<K: Eq + Hash>(all: &mut ResultMap<K>, key: K, result: Printed, combine: Combine) {
    all.entry(key).and_modify(|first| combine(first, &result)).or_insert(result);
}

impl MergedResult {
    /// Returns a pass of this test that stands for no printed result.
    fn as_inferred_pass(&self) -> Self {
        let Printed { module, suite, case, granularity, .. } = &self.result;
        let pass = Printed::of_case(suite, "", Verdict::Passed, *granularity);
        let result = Printed {
            module: module.clone(),
            case: case.clone(),
            count: 0,
            uncounted: true,
            ..pass
        };
        Self { name: self.name.clone(), result }
    }

    /// Whether the result is an inferred pass. Any printed result of a suite with no count has at
    /// least one case, so this also holds only if no observed result was merged in.
    fn is_inferred(&self) -> bool {
        self.result.uncounted && self.result.count == 0 && self.result.verdict == Verdict::Passed
    }

    /// Registers the test with the history's builder, and returns the result in the history's
    /// compact form.
    pub fn intern(self, builder: &mut HistoryBuilder) -> TestResult {
        let inferred = self.is_inferred();
        let Printed { module, suite, case, verdict, seconds, failures, flaky, .. } = self.result;
        let count = Some(self.result.count).filter(|_| !self.result.uncounted);
        let (test, details) = builder.test(&self.name);
        details.suite = details.suite.take().or(Some(suite).filter(|suite| !suite.is_empty()));
        details.case = details.case.take().or(case);
        let clean_module =
            || Some(stable_name(module.as_ref()?).into_owned()).filter(|name| !name.is_empty());
        details.module = details.module.take().or_else(clean_module);
        // Sums of decimals pick up noise, and no runner measures below a nanosecond.
        let seconds = seconds.map(|seconds| (seconds * 1e9).round() / 1e9);
        let verdict = match verdict {
            Verdict::Skipped => history::Verdict::Skipped,
            Verdict::Passed => history::Verdict::Passed,
            Verdict::Failed => history::Verdict::Failed,
        };
        let mut result =
            TestResult::new(test, verdict).with_seconds(seconds).with_counts(count, Some(failures));
        result.flaky = flaky;
        result.inferred = inferred;
        result
    }
}
