//! Detects stale reports: those that an earlier run left behind, and that this job did not write.

use std::path::Path;
use std::time::{Duration, SystemTime};

use failfirst_extractors::FileKind;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::common::format_numbers::counted;
use crate::error::Error;
use crate::harvest::extract::ExtractedFile;
use crate::store::digest;

/// How far a file's modification time can lag the system time, since it comes from a coarser clock.
pub(super) const CLOCK_SLACK: Duration = Duration::from_millis(20);
/// How many paths of files that `record` has read are remembered before the list is cleared. It is
/// more than the number of reports in a large project's build.
const FILES_KEPT: usize = 20_000;

/// The times at which `order` started a job's test runner since the last `record`. It may have
/// started it several times.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct RunnerStarts {
    /// The earliest time at which the test runner was started since the last `record`.
    pub(super) first: SystemTime,
    /// The earliest time at which the test runner was certainly started for this build. If no build
    /// was named, that is the time of the last start.
    pub(super) first_of_build: SystemTime,
}

/// The files that `record` has read. They are keyed by a hash of their path, since a store ends up
/// in CI caches.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct RecordedFiles {
    files: HashMap<String, RecordedFile>,
}

/// One version of a file that `record` has read.
#[derive(Clone, Serialize, Deserialize)]
struct RecordedFile {
    modified: SystemTime,
    /// The first build that recorded the file with this modification time.
    build: String,
}

impl RecordedFiles {
    /// Whether `record` has read this file. `path` must be absolute, with links resolved.
    pub(super) fn has(&self, path: &Path) -> bool {
        !self.files.is_empty() && self.files.contains_key(&key(path))
    }

    /// Notes that a build has recorded this file. Returns its modification time, and the first
    /// build that recorded it with that time. Returns `None` for a path that is not on disk, such
    /// as a member of a zip.
    pub(super) fn add(&mut self, path: &Path, build: &str) -> Option<(SystemTime, &str)> {
        let path = path.canonicalize().ok()?;
        let modified = path.metadata().and_then(|file| file.modified()).ok()?;
        let now = RecordedFile { modified, build: build.to_owned() };
        let seen = self.files.entry(key(&path)).or_insert_with(|| now.clone());
        if seen.modified != modified {
            *seen = now;
        }
        Some((modified, &seen.build))
    }

    /// Removes from `files` the reports that are clearly stale: another build recorded them, and
    /// they were not written since this job's runner started. Returns warnings for those, and for
    /// files that meet only one of the two conditions. Fails if every file is older than the job's
    /// run of the tests.
    pub(super) fn drop_stale(
        &mut self,
        files: &mut Vec<ExtractedFile>,
        build: &str,
        starts: Option<RunnerStarts>,
    ) -> Result<Vec<String>, Error> {
        if self.files.len() > FILES_KEPT {
            self.files.clear();
        }
        let mut stale = Vec::new();
        let mut older = Vec::new();
        let mut repeated = Vec::new();
        let mut has_fresh = files.is_empty();
        // Allure's adapters add files to those of earlier runs, which would be taken for retries.
        let is_allure = |file: &str| FileKind::of(file) == FileKind::AllureResult;
        let has_new_allure = files.iter().any(|ExtractedFile { file, .. }| {
            is_allure(file)
                && self.add(Path::new(file), build).is_some_and(|(_, first)| first == build)
        });
        files.retain(|ExtractedFile { file, .. }| {
            let (modified, first_build) = self.add(Path::new(file), build).unzip();
            let other_build = first_build.filter(|&first| first != build);
            let times = modified.map(|modified| modified + CLOCK_SLACK).zip(starts);
            let is_older = times.is_some_and(|(modified, starts)| modified < starts.first_of_build)
                || has_new_allure && other_build.is_some() && is_allure(file);
            match (is_older, other_build) {
                (true, Some(_)) => stale.push(file.clone()),
                (true, None) => older.push(file.clone()),
                (false, Some(other)) => repeated.push(format!("{file} (build {other})")),
                (false, None) => {}
            }
            let is_kept = !(is_older && other_build.is_some());
            has_fresh |= is_kept && times.is_none_or(|(modified, starts)| modified >= starts.first);
            is_kept
        });
        if let Some(file) = stale.iter().chain(&older).next().filter(|_| !has_fresh) {
            return Err(Error::StaleResults(file.clone()));
        }
        let unwritten = "an earlier build recorded it, and this job did not write it";
        let kinds = [
            (stale, "is left out as stale", unwritten),
            (older, "may be stale", "it is older than this job's run of the tests"),
            (repeated, "may be stale", "it has not changed since another build recorded it"),
        ];
        let warn = |(files, fate, reason): (Vec<String>, &str, &str)| {
            let more = (files.len() > 1)
                .then(|| format!("; the same goes for {}", counted(files.len() - 1, "more file")));
            Some(format!("{} {fate}, since {reason}{}", files.first()?, more.unwrap_or_default()))
        };
        Ok(kinds.into_iter().filter_map(warn).collect())
    }
}

fn key(path: &Path) -> String {
    digest(&path.to_string_lossy())
}
