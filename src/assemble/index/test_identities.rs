//! Decides, from all the store's jobs, how tests that share a name are told apart.
//!
//! A name that any job has in two modules or packages gets the module before it in every job, so a
//! test keeps its name in a build where the other module did not run. In the same way, a report's
//! name that is an environment in one job is an environment in all.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_extractors::TestResult;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::assemble::jobs::JobEntry;
use crate::assemble::names::{Difference, NameOverlaps};
use crate::assemble::results::{FilePath, JobResults, Level};
use crate::common::parallel;
use crate::store::{self, Store, digest};

/// Whether the environments that one job ran its tests in, such as several browsers, are indexed
/// separately or together.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Environments {
    /// Each environment, such as a browser, is a separate variant (build configuration), as in an
    /// exported dataset.
    Split,
    /// The results of all of a job's environments, such as browsers, are added together, since a
    /// running job gets one test order for them all.
    Joined,
}

/// What tells apart tests that share a name: which names need a prefix, such as their module, and
/// which report files and folders hold the same tests run in different environments.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestIdentities {
    /// The names of the report files and folders that stand for an environment that the tests ran
    /// in, such as `py311`.
    environments: BTreeSet<String>,
    /// The test names that are in several packages, modules or files, each with its kind of prefix.
    qualified: BTreeMap<String, Qualifier>,
}

/// Which parts of a test's location go before its name.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Qualifier {
    has_package: bool,
    has_module: bool,
    /// Which parts of the path of the test's log or report go before its name, as indexes into
    /// `FilePath::parts`.
    path_parts: BTreeSet<usize>,
}

impl TestIdentities {
    /// Works out how to tell apart the tests that share a name. It looks for shared names within
    /// each job, and between the jobs of one variant (build configuration) in one build.
    pub(super) fn of(
        entries: &[JobEntry],
        mode: Environments,
        store: &Store,
        level: &Level,
    ) -> Result<Self, store::Error> {
        let used: Vec<&JobEntry> = entries.iter().filter(|entry| entry.is_used()).collect();
        let groups = groups_to_compare(&used);
        let key = |jobs: &Vec<&JobEntry>| {
            digest(&jobs.iter().map(|job| &job.version.fingerprint).collect::<Vec<_>>())
        };
        let keys: Vec<_> = groups.iter().map(key).collect();
        let table = format!("name-overlaps-{}", digest(level));
        let read = |index: usize| overlaps_between(&groups[index], store, level);
        let between = store.cache().memoize(&table, &keys, &(), read)?;
        Ok(Self::default().updated(&used, &between, mode))
    }

    /// Whether `self` still holds once some builds have gained jobs: no name collision and no
    /// environment, such as a `py311` folder of reports, appears or disappears. `before` and `after`
    /// are all the usable jobs of each build and variant (build configuration) that gained one.
    pub(super) fn is_unchanged_by(
        &self,
        before: &[&JobEntry],
        after: &[&JobEntry],
        store: &Store,
        level: &Level,
    ) -> Result<bool, store::Error> {
        let between = |jobs| {
            let groups = groups_to_compare(jobs);
            parallel::try_map(groups, |jobs| overlaps_between(&jobs, store, level))
        };
        let new = between(after)?;
        if self.clone().updated(after, &new, Environments::Joined) != *self {
            return Ok(false);
        }
        // With no collision or environment, none can disappear.
        Ok(*self == Self::default() || self.overlaps_remain(&between(before)?, &new))
    }

    /// Whether the `new` overlaps between jobs show every environment and every name collision that
    /// the `old` ones did.
    fn overlaps_remain(&self, old: &[NameOverlaps], new: &[NameOverlaps]) -> bool {
        let is_in_new = |name| new.iter().any(|overlaps| overlaps.environments.contains(name));
        let no_collisions = Self { environments: self.environments.clone(), ..Self::default() };
        let from_new = no_collisions.updated(&[], new, Environments::Joined);
        old.iter().flat_map(|overlaps| &overlaps.environments).all(is_in_new)
            && from_new.clone().updated(&[], old, Environments::Joined) == from_new
    }

    /// Adds the clashing test names and the environments (such as `py311`) that were found within
    /// each of the `used` jobs, and those that were found `between` jobs.
    fn updated(mut self, used: &[&JobEntry], between: &[NameOverlaps], mode: Environments) -> Self {
        let all = || used.iter().map(|entry| &entry.summary.overlaps).chain(between);
        self.environments.extend(all().flat_map(|overlaps| &overlaps.environments).cloned());
        // Live use skips this, since adding a few jobs at a time must equal adding all at once.
        if mode == Environments::Split {
            self.add_other_siblings(used);
        }
        for (difference, names) in all().flat_map(|overlaps| &overlaps.collisions) {
            let path_parts = match difference {
                Difference::Paths(paths) => Some(self.distinguishing_parts(paths)),
                _ => None,
            };
            if path_parts.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            for name in names {
                let known = self.qualified.entry(name.clone()).or_default();
                known.has_package |= *difference == Difference::Package;
                known.has_module |= *difference == Difference::Module;
                known.path_parts.extend(path_parts.iter().flatten());
            }
        }
        self
    }

    /// Marks every report in a folder as standing for an environment, such as a hardware board, if
    /// most of the folder's reports already do. That includes any report that shares no test with
    /// the others.
    fn add_other_siblings(&mut self, entries: &[&JobEntry]) {
        if self.environments.is_empty() {
            return;
        }
        let mut folders: HashMap<_, BTreeSet<&str>> = HashMap::default();
        for JobEntry { variant, summary, .. } in entries {
            let paths = summary.sources.iter().filter_map(|source| source.path.as_ref());
            for path in paths.filter(|path| !path.file().is_empty()) {
                folders.entry((variant, path.folders())).or_default().insert(path.file());
            }
        }
        folders.retain(|_, files| {
            2 * files.iter().filter(|&&file| self.environments.contains(file)).count() > files.len()
        });
        self.environments.extend(folders.into_values().flatten().map(str::to_owned));
    }

    /// Returns the indexes of the path components that tell these logs or reports apart. Paths that
    /// name different environments, such as `py311` and `py312`, are not compared.
    fn distinguishing_parts(&self, paths: &[FilePath]) -> Vec<usize> {
        let mut paths: Vec<_> =
            paths.iter().map(|path| (self.environment_in(path), path)).collect();
        paths.sort();
        let alike = paths.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        alike.filter_map(|pair| pair[0].1.first_difference(pair[1].1)).collect()
    }

    /// Returns the test environment that the path of a log or report names, if any, such as `py311`
    /// for `py311/junit.xml`.
    pub(super) fn environment_in(&self, path: &FilePath) -> Option<String> {
        let parts = path.parts().iter().rev().filter(|&part| self.environments.contains(part));
        parts.cloned().reduce(|outer, inner| format!("{outer} {inner}"))
    }

    /// Returns the prefix for the name of this result's test, if other tests share that name.
    pub(super) fn prefix(
        &self,
        name: &str,
        result: &TestResult,
        path: Option<&FilePath>,
    ) -> Option<String> {
        let Qualifier { has_package, has_module, path_parts } = self.qualified.get(name)?;
        let in_path = path_parts.iter().rev().filter_map(|&index| path?.parts().get(index));
        // A log names the package or module, where a report has only its folder. Each substitutes
        // for the other.
        let folder = path.and_then(|path| path.folders().first());
        let package = result.package.as_ref().or(folder);
        let package = package.filter(|_| *has_package || path.is_none() && !path_parts.is_empty());
        let module = result.module.as_ref().or(folder).filter(|_| *has_module);
        let mut parts: Vec<&str> =
            in_path.chain(package).chain(module).map(String::as_str).collect();
        parts.retain(|part| !part.is_empty());
        parts.dedup();
        (!parts.is_empty()).then(|| parts.join("/"))
    }
}

/// Groups jobs by build and variant (build configuration). Returns only the groups whose jobs have
/// tests in different modules or files, since only there can two jobs use one name for different
/// tests.
fn groups_to_compare<'a>(entries: &[&'a JobEntry]) -> Vec<Vec<&'a JobEntry>> {
    let mut groups: BTreeMap<_, Vec<&JobEntry>> = BTreeMap::new();
    for &entry in entries {
        groups.entry((&entry.record.build.name, &entry.variant)).or_default().push(entry);
    }
    let differ = |jobs: &Vec<&JobEntry>| {
        jobs.iter().any(|job| job.summary.locations_hash != jobs[0].summary.locations_hash)
    };
    groups.into_values().filter(differ).collect()
}

/// Finds the test names that occur in several packages, modules or files across these jobs, such as
/// the shards of one test suite. File paths are compared only if all the jobs are calls of
/// `failfirst record` in one CI job, since those share a working folder.
fn overlaps_between(
    jobs: &[&JobEntry],
    store: &Store,
    level: &Level,
) -> Result<NameOverlaps, store::Error> {
    let job_of = |entry: &JobEntry| {
        entry.record.recording.as_ref().map(|job| (job.shard.clone(), entry.record.attempt))
    };
    let is_one_job = jobs.iter().all(|job| job_of(job).is_some() && job_of(job) == job_of(jobs[0]));
    let mut runs = Vec::new();
    for job in jobs {
        runs.append(&mut JobResults::read(store, &job.record, level)?.runs);
    }
    for run in &mut runs {
        let path = run.path.take().filter(|_| is_one_job);
        run.path = path.map(|path| path.split_attempt().0);
    }
    Ok(NameOverlaps::of(&runs, level.setting))
}
