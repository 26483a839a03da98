//! TravisTorrent's `repo-data-travis.json`, in the original's spelling and the fork's.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::{Listed, json_entries};
use crate::common::time::parse_time;
use crate::store::{BuildRecord, JobRecord};

#[derive(Deserialize)]
struct Build {
    build_id: u64,
    commit: Option<String>,
    branch: Option<String>,
    /// A number in some archives, and a flag in others.
    pull_req: Option<Value>,
    pull_request_number: Option<Value>,
    event_type: Option<String>,
    started_at: Option<String>,
    jobs: Option<Vec<u64>>,
}

/// A record for each job listed. `build_names` gives the build's number for each job with a log.
pub(super) fn read(path: &Path, build_names: &BTreeMap<&str, &str>) -> io::Result<Listed> {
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
        jobs.into_iter().map(move |id| JobRecord {
            build: record.clone(),
            id,
            ..JobRecord::default()
        })
    };
    let listed = |build: io::Result<Build>| match build {
        Ok(build) => jobs_of(build).map(Ok).collect(),
        Err(cause) => vec![Err(cause)],
    };
    Ok(json_entries(path)?.flat_map(listed).collect())
}
