//! What tells tests of one name apart, worked out from all the store's jobs.
//!
//! A name that any job has in two modules or packages gets the module before it in every job, so a
//! test keeps its name in a build where the other module did not run. In the same way, a report's name
//! that is an environment in one job is one in all.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_extractors::{Granularity, TestResult};
use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::evidence::count;
use super::file_path::FilePath;
use super::layout::Environments;
use super::overlaps::{Difference, Overlaps};
use super::weigh::Entry;
use crate::store::{self, Store, digest};

const CACHE_NAME: &str = "overlaps";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Identities {
    /// The names of files and folders that stand for an environment.
    environments: BTreeSet<String>,
    /// The names that are in several places.
    qualified: BTreeMap<String, Qualifier>,
}

/// Which parts of its place go before a test's name.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Qualifier {
    has_package: bool,
    has_module: bool,
    /// Indexes among the parts of its file's path.
    path_parts: BTreeSet<usize>,
}

impl Identities {
    /// Takes in the overlaps within these jobs, and between those that make one variant of one build.
    /// `entries` are sorted by build.
    pub(super) fn add(
        &mut self,
        entries: &[&Entry],
        environments: Environments,
        store: &Store,
        granularity: Option<Granularity>,
    ) -> Result<(), store::Error> {
        let used: Vec<&Entry> = entries.iter().copied().filter(|entry| entry.is_used()).collect();
        let between = overlaps_between_jobs(&used, store, granularity)?;
        let all = || used.iter().map(|entry| &entry.evidence.overlaps).chain(&between);
        self.environments.extend(all().flat_map(|it| &it.environments).cloned());
        match environments {
            Environments::Split => self.add_other_siblings(&used),
            // Live use adds a few jobs at a time, which must give the same as adding all at once.
            Environments::Joined => {}
        }
        for (difference, names) in all().flat_map(|it| &it.collisions) {
            let path_parts = match difference {
                Difference::Paths(paths) => Some(self.telling_parts(paths)),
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
        Ok(())
    }

    /// Where most of a folder's files are environments, so is one that shares no test with the others.
    fn add_other_siblings(&mut self, entries: &[&Entry]) {
        if self.environments.is_empty() {
            return;
        }
        let mut folders: HashMap<_, BTreeSet<&str>> = HashMap::default();
        for Entry { variant, evidence, .. } in entries {
            let paths = evidence.sources.iter().filter_map(|source| source.path.as_ref());
            for path in paths.filter(|path| !path.file().is_empty()) {
                folders.entry((variant, path.folders())).or_default().insert(path.file());
            }
        }
        folders.retain(|_, files| {
            2 * files.iter().filter(|&&file| self.environments.contains(file)).count() > files.len()
        });
        self.environments.extend(folders.into_values().flatten().map(str::to_owned));
    }

    /// The indexes of the parts that tell paths apart. Those in different environments need none.
    fn telling_parts(&self, paths: &[FilePath]) -> Vec<usize> {
        let mut paths: Vec<_> =
            paths.iter().map(|path| (self.environment_in(path), path)).collect();
        paths.sort();
        let alike = paths.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        alike.filter_map(|pair| pair[0].1.first_difference(pair[1].1)).collect()
    }

    /// The environment that a file's path names.
    pub(super) fn environment_in(&self, path: &FilePath) -> Option<String> {
        let parts = path.parts().iter().rev().filter(|&part| self.environments.contains(part));
        parts.cloned().reduce(|outer, inner| format!("{outer} {inner}"))
    }

    /// What goes before the name of this result's test, if others share that name.
    pub(super) fn prefix(
        &self,
        name: &str,
        result: &TestResult,
        path: Option<&FilePath>,
    ) -> Option<String> {
        let Qualifier { has_package, has_module, path_parts } = self.qualified.get(name)?;
        let in_path = path_parts.iter().rev().filter_map(|&index| path?.parts().get(index));
        // What a log names, a report shows by its folder, and the other way round.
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

/// The shards and recordings of a variant are read together, where their places differ.
fn overlaps_between_jobs(
    entries: &[&Entry],
    store: &Store,
    granularity: Option<Granularity>,
) -> Result<Vec<Overlaps>, store::Error> {
    let mut groups: BTreeMap<_, Vec<&Entry>> = BTreeMap::new();
    for &entry in entries {
        groups.entry((&entry.record.build.name, &entry.variant)).or_default().push(entry);
    }
    let differ = |jobs: &Vec<&Entry>| {
        jobs.iter().any(|job| job.evidence.locations_hash != jobs[0].evidence.locations_hash)
    };
    let groups: Vec<(String, Vec<&Entry>)> = (groups.into_values().filter(differ))
        .map(|jobs| (digest(&jobs.iter().map(|job| &job.stamp).collect::<Vec<_>>()), jobs))
        .collect();
    if groups.is_empty() {
        return Ok(Vec::new());
    }
    let cache = store.cache();
    let mut known: HashMap<String, Overlaps> = cache.get(CACHE_NAME).unwrap_or_default();
    let new = groups.par_iter().filter(|(stamp, _)| !known.contains_key(stamp));
    let new =
        new.map(|(stamp, jobs)| Ok((stamp.clone(), read_together(jobs, store, granularity)?)));
    let new = new.collect::<Result<Vec<_>, store::Error>>()?;
    if !new.is_empty() {
        known.extend(new);
        // What fails to be saved is only read again.
        let _ = cache.put(CACHE_NAME, &known);
    }
    Ok(groups.iter().filter_map(|(stamp, _)| known.remove(stamp)).collect())
}

/// Paths compare only between recordings of one job, which share a working folder.
fn read_together(
    jobs: &[&Entry],
    store: &Store,
    granularity: Option<Granularity>,
) -> Result<Overlaps, store::Error> {
    let job_of = |entry: &Entry| {
        entry.record.recording.as_ref().map(|it| (it.shard.clone(), entry.record.attempt))
    };
    let is_one_job = jobs.iter().all(|job| job_of(job).is_some() && job_of(job) == job_of(jobs[0]));
    let mut runs = Vec::new();
    for job in jobs {
        runs.append(&mut count(store, &job.record, granularity)?.0.runs);
    }
    for run in &mut runs {
        let path = run.path.take().filter(|_| is_one_job);
        run.path = path.map(|path| path.split_attempt().0);
    }
    Ok(Overlaps::of(&runs, granularity))
}
