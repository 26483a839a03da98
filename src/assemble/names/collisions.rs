//! Finds the names that a job has in several places, and whether those places are packages or environments.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_extractors::{Granularity, TestResult, Verdict};
use foldhash::HashMap;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::stable_name::test_name_at_level;
use crate::assemble::hash::hash;
use crate::assemble::results::{FilePath, Run, top_jvm_class};

/// Folders are environments if they share nine tests in ten, and at least this many unless their
/// names suggest it. A few shared tests are more likely two packages made from one template.
const SHARED_BY_FOLDERS: usize = 5;

/// What tells two tests of one name apart.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Difference {
    Package,
    Module,
    /// Only the paths of the files that hold them.
    Paths(Vec<FilePath>),
}

/// What one job shows of the tests' identities.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct NameOverlaps {
    /// The names of files and folders that hold the same tests as their siblings.
    pub environments: BTreeSet<String>,
    /// The names that several tests share, by what tells those apart.
    pub collisions: BTreeMap<Difference, BTreeSet<String>>,
}

/// The places that hold one name.
struct NameLocations<'a> {
    example: &'a TestResult,
    first: usize,
    others: Vec<usize>,
}

impl NameOverlaps {
    pub fn of(runs: &[Run], granularity: Option<Granularity>) -> Self {
        let mut overlaps = Self::default();
        overlaps.add_modules(runs, granularity);
        overlaps.add_paths(runs, granularity);
        overlaps
    }

    /// Two modules with a class of one name have two classes, even if they share no case.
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

    /// Shards write one class to several files, so files collide only in their cases.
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

/// Whether a folder is named after a version, as `py311` is, or a Gradle task, as `testDebugUnitTest` is.
fn is_like_an_environment(folder: &str) -> bool {
    folder.contains(|c: char| c.is_ascii_digit()) || folder.ends_with("Test")
}

/// The names that several places hold. A place is its index.
#[derive(Default)]
struct SharedNames<'a> {
    /// Each set of places, and a result for each name that is in exactly those.
    groups: BTreeMap<Vec<usize>, Vec<&'a TestResult>>,
    /// For each place: how many names it has, and how many of those another has too.
    names: Vec<usize>,
    repeated: Vec<usize>,
}

/// Finds the names that several places hold. Returns them after the places, which are in the order of
/// their indexes.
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
