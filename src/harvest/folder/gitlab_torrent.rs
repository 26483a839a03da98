//! Reads the list of jobs in an archive made by GitLabCI Torrent, a tool that collects GitLab's job
//! logs. The list is the GitLab API's JSON, or CSV.

use std::io;
use std::path::Path;

use serde::Deserialize;

use super::metadata::{ListedJobs, json_entries};
use crate::common::table::{self, Column, ColumnKind, Row, Table};
use crate::common::time::parse_time;
use crate::harvest::service::{gitlab_build, gitlab_status};
use crate::store::JobRecord;

/// The index in [`COLUMNS`] of the column with the job's id. The constants below index the others.
const ID: usize = 0;
const PIPELINE: usize = 1;
const NAME: usize = 2;
const STATUS: usize = 3;
const REFERENCE: usize = 4;
const COMMIT: usize = 5;
const STARTED_AT: usize = 6;
const FINISHED_AT: usize = 7;

const COLUMNS: &[Column] = &[
    Column::required(&["job_id", "id"], ColumnKind::Id),
    Column::required(&["pipeline_id"], ColumnKind::Id),
    Column::optional(&["job_name", "name"], ColumnKind::Text),
    Column::optional(&["job_status", "status"], ColumnKind::Text),
    Column::optional(&["job_ref", "ref"], ColumnKind::Text),
    Column::optional(&["commit_id"], ColumnKind::Text),
    Column::optional(&["job_started_at", "started_at"], ColumnKind::Time),
    Column::optional(&["job_finished_at", "finished_at"], ColumnKind::Time),
];

#[derive(Deserialize)]
struct Job {
    id: u64,
    name: Option<String>,
    status: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    started_at: Option<String>,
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

pub(super) fn read_json(path: &Path) -> io::Result<ListedJobs> {
    Ok(json_entries::<Job>(path)?.into_iter().map(|job| job?.into_record()).collect())
}

pub(super) fn read_csv(path: &Path) -> io::Result<ListedJobs> {
    let mut listed = ListedJobs::new();
    let read = |table: Table| table.read_skipping_bad_rows(|row| add_row(row, &mut listed));
    let problems = Table::open(path, COLUMNS).and_then(read).map_err(|cause| match cause {
        table::Error::File(cause) => cause.cause,
        table::Error::Invalid { problem, .. } => io::Error::other(problem),
    })?;
    listed.extend(problems.into_iter().map(|problem| Err(io::Error::other(problem))));
    Ok(listed)
}

/// Adds the job that one CSV row describes to `listed`. A time that cannot be read is returned as
/// an error, but the job is still added, without that time.
fn add_row(row: &Row<'_>, listed: &mut ListedJobs) -> Result<(), String> {
    let number =
        |column| row.count(column)?.ok_or_else(|| row.unexpected_value(column, "a number"));
    let text = |column| row.text(column, &mut String::new()).map(str::to_owned);
    let started_at = row.time(STARTED_AT);
    let finished_at = row.time(FINISHED_AT);
    listed.push(Ok(JobRecord {
        build: gitlab_build(number(PIPELINE)?, row.known_text(COMMIT), text(REFERENCE), None),
        id: number(ID)?.to_string(),
        name: text(NAME),
        status: row.known_text(STATUS).map(|status| gitlab_status(&status.to_lowercase())),
        started_at: started_at.clone().unwrap_or_default(),
        finished_at: finished_at.clone().unwrap_or_default(),
        ..JobRecord::default()
    }));
    started_at.and(finished_at).map(drop)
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
