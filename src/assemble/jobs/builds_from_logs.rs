//! Reassigns jobs that were imported from a folder of logs to the builds that those logs name.
//!
//! A folder such as `failed/` is not a build, and in a flat folder a file's number may be a job's.
//! The store keeps each job as it was found, so this is worked out at each assembly.

use std::collections::{BTreeMap, BTreeSet};

use super::summary::JobSummary;
use crate::harvest::number_in_name;
use crate::store::JobRecord;

/// Fills in each job's commit, branch and pull request from its log, where its record lacks them.
/// If a job was imported from a folder whose layout does not show its build, also names the build
/// after the log's build id, file number or commit.
pub(super) fn correct_builds<'a>(jobs: impl Iterator<Item = (&'a mut JobRecord, &'a JobSummary)>) {
    let mut folders: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for (record, summary) in jobs {
        // A job from a service has a status, and one from the other folder layouts has a commit.
        let has_known_build = record.status.is_some() || record.recording.is_some();
        let has_known_build =
            has_known_build || record.build.commit.is_some() || record.workflow.is_some();
        let build = &mut record.build;
        let printed = &summary.facts;
        build.commit = build.commit.take().or(printed.commit.clone());
        build.branch = build.branch.take().or(printed.branch.clone());
        build.pull_request = build.pull_request.or(printed.pull_request);
        if !has_known_build {
            folders.entry(build.name.clone()).or_default().push((record, summary));
        }
    }

    let mut misfiled = Vec::new();
    for (folder, jobs) in folders {
        let is_numbered = folder.contains(|c: char| c.is_ascii_digit());
        let ids: BTreeSet<_> = jobs.iter().filter_map(|(_, job)| job.facts.build_id).collect();
        let commits: BTreeSet<_> =
            jobs.iter().filter_map(|(_, job)| job.facts.commit.as_ref()).collect();
        let has_numbered_logs = jobs.iter().all(|(record, _)| file_number(record).is_some());
        let has_several_builds =
            ids.len() > 1 || commits.len() > 1 && (has_numbered_logs || !is_numbered);
        for (record, summary) in jobs {
            let is_flat =
                !record.files.iter().any(|file| file.name.split('/').any(|part| part == folder));
            let number =
                file_number(record).filter(|_| is_flat || !is_numbered || has_several_builds);
            if has_several_builds || number.is_some() {
                misfiled.push((number, record, summary));
            }
        }
    }

    // GitHub's logs print no build id. So jobs are one build if they tested one commit, until a job
    // name comes twice.
    misfiled.sort_by_key(|(number, record, job)| (*number, job.started_at, record.key()));
    let mut latest: BTreeMap<_, (String, BTreeSet<&String>)> = BTreeMap::new();
    for (number, record, JobSummary { facts, .. }) in misfiled {
        let own = facts.build_id.or(number).map(|id| id.to_string()).or(facts.commit.clone());
        let Some(own) = own else { continue };
        record.build.name = match (facts.build_id, &facts.commit, &facts.name) {
            (None, Some(commit), Some(name)) => {
                let key = (commit, &facts.branch, facts.pull_request);
                let (build, names) = latest.entry(key).or_insert((own.clone(), BTreeSet::new()));
                if !names.insert(name) {
                    (*build, *names) = (own, BTreeSet::from([name]));
                }
                build.clone()
            }
            _ => own,
        };
    }
}

/// Returns the number in the names of all of a job's files, as in `failed/1042.log`, if they agree
/// on one.
fn file_number(record: &JobRecord) -> Option<u64> {
    let mut numbers = record.files.iter().map(|file| {
        file.name.rsplit('/').find_map(|part| number_in_name(part).filter(|_| part.contains('.')))
    });
    let first = numbers.next()??;
    numbers.all(|number| number == Some(first)).then_some(first)
}
