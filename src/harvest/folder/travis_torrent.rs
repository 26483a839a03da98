//! Reads `repo-data-travis.json`, the list of builds in a TravisTorrent archive. The original tool
//! and its fork name some fields differently, and both are accepted.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::metadata::{ListedJobs, json_entries};
use crate::common::time::parse_time;
use crate::store::{BuildRecord, JobRecord};

#[derive(Deserialize)]
struct Build {
    build_id: u64,
    commit: Option<String>,
    branch: Option<String>,
    /// The pull request's number in some archives, and a boolean in others.
    pull_req: Option<Value>,
    pull_request_number: Option<Value>,
    event_type: Option<String>,
    started_at: Option<String>,
    jobs: Option<Vec<u64>>,
}

/// Returns a record for each job in the `repo-data-travis.json` at `path`. `build_names` maps the
/// id of each job that has a log to its build's number.
pub(super) fn read(path: &Path, build_names: &BTreeMap<&str, &str>) -> io::Result<ListedJobs> {
    let jobs_of = |build: Build| {
        let jobs: Vec<String> = build.jobs.iter().flatten().map(u64::to_string).collect();
        let name = jobs.iter().find_map(|job| build_names.get(job.as_str()));
        let number = build.pull_request_number.or(build.pull_req);
        let pull_request = number.and_then(|number| number.as_u64());
        let record = BuildRecord {
            name: name.map_or_else(|| build.build_id.to_string(), |&name| name.to_owned()),
            commit: build.commit,
            target_branch: pull_request.and(build.branch.clone()),
            branch: build.branch,
            pull_request,
            event: build.event_type,
            started_at: build.started_at.as_deref().and_then(parse_time),
        };
        // The build's status says nothing of any one job, so it is left out.
        let job = |id| Ok(JobRecord { build: record.clone(), id, ..JobRecord::default() });
        jobs.into_iter().map(job).collect()
    };
    let builds = json_entries(path)?.into_iter();
    Ok(builds.flat_map(|build| build.map_or_else(|cause| vec![Err(cause)], jobs_of)).collect())
}
