//! Reads and writes the store's job records. Records are immutable, so an update adds a new
//! revision, and reading a job merges all of its revisions.

use std::collections::{BTreeMap, HashSet};

use super::{Error, JobKey, JobRecord, RecordedResults, Store, StoredFile};

const RECORDED_NAME: &str = "recorded.json";

impl Store {
    /// Merges `record` over the job's existing record `stored`, archives the result as a new
    /// revision unless nothing is new, and returns it. The job's files must be archived first, so
    /// that no record ever lacks them.
    pub fn update_job(
        &self,
        mut record: JobRecord,
        stored: Option<&JobRecord>,
    ) -> Result<JobRecord, Error> {
        // A file may come twice, as when a folder has a log both compressed and not. An intact copy
        // sorts first, and is kept.
        record.files.sort_by_cached_key(|file| (file.name.clone(), file.problem.is_some()));
        record.files.dedup_by(|later, kept| later.name == kept.name);
        if let Some(stored) = stored {
            record = record.merged_over(stored);
            if record == *stored {
                return Ok(record);
            }
            record.revision = record.revision.saturating_add(1);
        }
        self.jobs.add_record(&record)?;
        Ok(record)
    }

    /// Archives the results of a recorded job as one JSON file.
    pub fn add_recorded(&self, recorded: &RecordedResults) -> Result<StoredFile, Error> {
        self.add_json(RECORDED_NAME, recorded)
    }

    /// Reads the test results that `failfirst record` saved for a job. Returns `None` if the file
    /// was deleted. That is not an error, since the file cannot be downloaded again.
    pub fn recorded(&self, file: &StoredFile) -> Result<Option<RecordedResults>, Error> {
        let hash = file.sha256.as_ref().filter(|_| self.has_file(file));
        hash.map(|hash| self.files.record(hash)).transpose()
    }

    /// Whether all of a job's files are still in the archive.
    pub fn has_all_files(&self, job: &JobRecord) -> bool {
        job.files.iter().all(|file| self.has_file(file))
    }

    /// Returns every job, sorted by build and id. It bypasses the cache, so that a harvest notices
    /// a damaged record.
    pub fn jobs(&self) -> Result<Vec<JobRecord>, Error> {
        Ok(merge_revisions(self.jobs.records()?))
    }

    /// Returns every job, sorted by build and id, reading only the records that the cache lacks.
    pub fn cached_jobs(&self) -> Result<Vec<JobRecord>, Error> {
        Ok(merge_revisions(self.jobs.cached_records(&self.cache(), "job-records")?))
    }
}

/// Merges the revisions of each job into one record. Drops a record that has only metadata if
/// another with the same job id and commit has the job's files.
fn merge_revisions(mut records: Vec<JobRecord>) -> Vec<JobRecord> {
    // Merged stores may each have revised a job, so every revision contributes. If a job was
    // recorded twice, the earlier time is kept.
    records.sort_by_key(|record| {
        (record.revision, record.files.len(), std::cmp::Reverse(record.started_at))
    });
    let mut latest: BTreeMap<JobKey, JobRecord> = BTreeMap::new();
    for mut record in records {
        let key = record.key();
        if let Some(earlier) = latest.get(&key) {
            record = JobRecord { revision: record.revision, ..record.merged_over(earlier) };
        }
        latest.insert(key, record);
    }

    // Travis's metadata lists a job without its build's number, which only a log's name gives.
    let with_files = latest.values().filter(|record| !record.files.is_empty());
    let logged: HashSet<_> =
        with_files.filter_map(|r| Some((r.id.clone(), r.build.commit.clone()?))).collect();
    let superseded = |record: &JobRecord| {
        let is_bare = record.files.is_empty() && record.no_log.is_none();
        let commit = record.build.commit.as_ref().filter(|_| is_bare);
        commit.is_some_and(|commit| logged.contains(&(record.id.clone(), commit.clone())))
    };
    latest.into_values().filter(|record| !superseded(record)).collect()
}
