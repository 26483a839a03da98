//! GitLabCI Torrent's list of jobs, as the API's JSON or as CSV.

use std::io;
use std::path::Path;

use serde::Deserialize;

use super::{Listed, json_entries, parse_file};
use crate::harvest::service::{gitlab_build, gitlab_status};
use crate::store::JobRecord;
use crate::time::parse_time;

/// The aliases are the CSV's columns.
#[derive(Deserialize)]
struct Job {
    #[serde(alias = "job_id")]
    id: u64,
    #[serde(alias = "job_name")]
    name: Option<String>,
    #[serde(alias = "job_status")]
    status: Option<String>,
    #[serde(rename = "ref", alias = "job_ref")]
    reference: Option<String>,
    #[serde(alias = "job_started_at")]
    started_at: Option<String>,
    #[serde(alias = "job_finished_at")]
    finished_at: Option<String>,
    pipeline: Option<Pipeline>,
    pipeline_id: Option<u64>,
    commit_id: Option<String>,
}

#[derive(Deserialize)]
struct Pipeline {
    id: u64,
    sha: Option<String>,
    source: Option<String>,
}

pub(super) fn read_json(path: &Path) -> io::Result<Listed> {
    Ok(json_entries::<Job>(path)?.map(|job| job?.into_record()).collect())
}

pub(super) fn read_csv(path: &Path) -> io::Result<Listed> {
    parse_file(path, |text| {
        let mut table = csv::ReaderBuilder::new().delimiter(b';').from_reader(text);
        Ok(table.deserialize().map(|job: csv::Result<Job>| job?.into_record()).collect())
    })
}

impl Job {
    fn into_record(self) -> io::Result<JobRecord> {
        let flat = self.pipeline_id.map(|id| Pipeline { id, sha: self.commit_id, source: None });
        let no_pipeline = || io::Error::other(format!("job {} names no pipeline", self.id));
        let pipeline = self.pipeline.or(flat).ok_or_else(no_pipeline)?;
        Ok(JobRecord {
            build: gitlab_build(pipeline.id, pipeline.sha, self.reference, pipeline.source),
            id: self.id.to_string(),
            name: self.name,
            status: self.status.as_deref().map(gitlab_status),
            started_at: self.started_at.as_deref().and_then(parse_time),
            finished_at: self.finished_at.as_deref().and_then(parse_time),
            ..JobRecord::default()
        })
    }
}
