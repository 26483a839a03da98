//! Finds name collisions: test names that one job has in several packages, modules or files.
//!
//! Files that repeat nearly all of each other's tests are not collisions. They are the same tests,
//! run in several environments.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_extractors::{Granularity, TestResult, Verdict};
use foldhash::HashMap;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::normalize_and_mask::test_name_at_level;
use crate::assemble::results::{FilePath, Run, top_jvm_class};
use crate::assemble::stable_key_hash::hash;

/// How many tests two folders of reports must share to count as one test suite run in two
/// environments, unless their names (such as `py311`) suggest it. They must also share nine tests
/// in ten. A few shared tests are more likely two packages made from one template.
const SHARED_BY_FOLDERS: usize = 5;

/// What tells two tests of one name apart.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Difference {
    Package,
    Module,
    /// The tests differ only in the paths of the logs or reports that they appear in.
    Paths(Vec<FilePath>),
}

/// The test names that occur in several packages, modules or files of a job. Each is either one
/// test that ran in several environments, such as Python versions, or a collision between different
/// tests.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct NameOverlaps {
    /// The names of the report files and folders that repeat their siblings' tests, and so stand
    /// for environments, as `py311` and `py312` do.
    pub environments: BTreeSet<String>,
    /// The names that distinct tests share, grouped by what tells those tests apart.
    pub collisions: BTreeMap<Difference, BTreeSet<String>>,
}

/// The packages, modules or files in which one test name occurs, by index, with one result of that
/// name as an example.
struct NameLocations<'a> {
    example: &'a TestResult,
    first: usize,
    others: Vec<usize>,
}

impl NameOverlaps {
    /// Finds the test names that occur in several packages, modules or files of a job's test runs.
    pub fn of(runs: &[Run], granularity: Option<Granularity>) -> Self {
        let mut overlaps = Self::default();
        overlaps.add_modules(runs, granularity);
        overlaps.add_paths(runs, granularity);
        overlaps
    }

    /// Records as collisions the test names that are in several packages or modules. Classes of the
    /// same name in two modules collide even if they share no test case.
    fn add_modules(&mut self, runs: &[Run], granularity: Option<Granularity>) {
        let results = runs.iter().flat_map(|run| &run.results);
        let key = |result: &TestResult| {
            let is_case = granularity.unwrap_or(result.granularity) == Granularity::Case;
            let suite = if is_case { &result.suite } else { top_jvm_class(&result.suite) };
            hash((&result.environment, suite, result.case.as_ref().filter(|_| is_case)))
        };
        let in_packages = results.clone().filter_map(|one| Some((one.package.as_ref()?, one)));
        for examples in find_shared(in_packages, key).1.groups.values() {
            self.add_collision(Difference::Package, examples, granularity);
        }
        let in_modules = results.filter_map(|one| Some((one.module.as_ref()?, one)));
        let key_in_package = |result: &TestResult| hash((&result.package, key(result)));
        for examples in find_shared(in_modules, key_in_package).1.groups.values() {
            self.add_collision(Difference::Module, examples, granularity);
        }
    }

    /// Finds the test names that are in several logs or reports, and decides whether those are the
    /// same tests run in different environments, or different tests. Shards write one class to
    /// several files, so files are compared by test case.
    fn add_paths(&mut self, runs: &[Run], granularity: Option<Granularity>) {
        let with_path = || runs.iter().filter_map(|run| Some((run.path.as_ref()?, &run.results)));
        let is_one_folder = with_path().map(|(path, _)| path.folders()).is_sorted_by(|a, b| a == b);
        // A shard may list the others' tests as skipped.
        let counts = |result: &&TestResult| !is_one_folder || result.verdict != Verdict::Skipped;
        let located = with_path()
            .flat_map(|(path, all)| all.iter().filter(counts).map(move |one| (path, one)));
        let key =
            |of: &TestResult| hash((&of.environment, &of.package, &of.module, &of.suite, &of.case));
        let (paths, SharedNames { groups, names, repeated }) = find_shared(located, key);
        for (holders, examples) in groups {
            let differences =
                holders.windows(2).map(|pair| paths[pair[0]].first_difference(paths[pair[1]]));
            let differences: BTreeSet<usize> = differences.flatten().collect();
            let is_mostly_shared = |&path: &usize| 2 * repeated[path] > names[path];
            let parts_of = |&path: &usize| {
                let parts = paths[path].parts();
                differences.iter().filter_map(move |&index| parts.get(index))
            };
            let is_all_shared = |&path: &usize| {
                let is_named_so = parts_of(&path).any(|part| is_like_an_environment(part));
                (repeated[path] >= SHARED_BY_FOLDERS || is_named_so)
                    && 10 * repeated[path] >= 9 * names[path]
            };
            let are_siblings = differences.iter().eq(&[0]);
            if are_siblings && holders.iter().any(is_mostly_shared)
                || holders.iter().all(is_all_shared)
            {
                let parts = holders.iter().flat_map(parts_of);
                self.environments.extend(parts.filter(|part| !part.is_empty()).cloned());
            } else {
                let paths = holders.iter().map(|&path| paths[path].clone()).collect();
                self.add_collision(Difference::Paths(paths), &examples, granularity);
            }
        }
    }

    fn add_collision(
        &mut self,
        difference: Difference,
        examples: &[&TestResult],
        granularity: Option<Granularity>,
    ) {
        let names = examples.iter().map(|&one| test_name_at_level(&mut one.clone(), granularity));
        self.collisions.entry(difference).or_default().extend(names);
    }
}

/// Whether a folder is named after a version, as `py311` is, or a Gradle task, as
/// `testDebugUnitTest` is.
fn is_like_an_environment(folder: &str) -> bool {
    folder.contains(|c: char| c.is_ascii_digit()) || folder.ends_with("Test")
}

/// The test names that occur in several locations (packages, modules or files). Each location is
/// given by its index.
#[derive(Default)]
struct SharedNames<'a> {
    /// For each set of packages, modules or files (by index), one result for each test name that
    /// occurs in exactly that set.
    groups: BTreeMap<Vec<usize>, Vec<&'a TestResult>>,
    /// For each package, module or file, how many distinct test names it has.
    names: Vec<usize>,
    /// For each package, module or file, how many of its test names another one has too.
    repeated: Vec<usize>,
}

/// Finds the test names, as hashed by `key`, that are in several locations (packages, modules or
/// files). Also returns the locations, in the order of their indexes.
fn find_shared<'a, L: Copy + Eq + std::hash::Hash>(
    located: impl Iterator<Item = (L, &'a TestResult)> + Clone,
    key: impl Fn(&TestResult) -> u64,
) -> (IndexSet<L>, SharedNames<'a>) {
    let mut locations = IndexSet::new();
    if located.clone().map(|(location, _)| location).is_sorted_by(|one, next| one == next) {
        return (locations, SharedNames::default());
    }
    let mut all: HashMap<u64, NameLocations<'_>> = HashMap::default();
    let mut last = None;
    for (location, example) in located {
        // Results come in runs from one location, so most need no look-up.
        let index = match last {
            Some((same, index)) if same == location => index,
            _ => last.insert((location, locations.insert_full(location).0)).1,
        };
        let new = NameLocations { example, first: index, others: Vec::new() };
        let holders = all.entry(key(example)).or_insert(new);
        if holders.first != index && holders.others.last() != Some(&index) {
            holders.others.push(index);
        }
    }
    let zeros = vec![0; locations.len()];
    let mut shared = SharedNames { groups: BTreeMap::new(), names: zeros.clone(), repeated: zeros };
    for NameLocations { example, first, mut others } in all.into_values() {
        if others.is_empty() {
            shared.names[first] += 1;
            continue;
        }
        others.push(first);
        others.sort_unstable();
        others.dedup();
        for &location in &others {
            shared.names[location] += 1;
            shared.repeated[location] += 1;
        }
        shared.groups.entry(others).or_default().push(example);
    }
    (locations, shared)
}
