//! Works out which job uploaded a GitHub artifact, since the API names neither the job nor the
//! attempt.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_extractors::Upload;

use crate::harvest::service::ci_run::Artifact;
use crate::store::JobRecord;

/// A job that ran and so may have uploaded an artifact, with the uploads that its log mentions.
pub(super) struct Candidate<'a> {
    /// The job's index among the run's jobs.
    pub(super) index: usize,
    pub(super) record: &'a JobRecord,
    pub(super) uploads: &'a [Upload],
}

/// The index of the job that uploaded an artifact, or the reason why that is unknown.
pub(super) type Uploader = Result<usize, &'static str>;

/// Finds the job that uploaded an artifact. The evidence, strongest first, is a log that has the
/// artifact's id, a log that has its name, and then the job's name and running time.
pub(super) fn find_uploader(artifact: &Artifact, jobs: &[Candidate<'_>]) -> Uploader {
    let has_id = |upload: &Upload| upload.id == Some(artifact.id);
    if let Some(job) = jobs.iter().find(|job| job.uploads.iter().any(has_id)) {
        return Ok(job.index);
    }
    let candidates = latest_attempts(artifact, jobs);
    let among = |fits: &dyn Fn(&Candidate<'_>) -> bool| -> Vec<&Candidate<'_>> {
        candidates.iter().copied().filter(|job| fits(job)).collect()
    };
    let has_name = |upload: &Upload| upload.id.is_none() && upload.name == artifact.name;
    match among(&|job| job.uploads.iter().any(has_name))[..] {
        [] => {}
        [only] => return Ok(only.index),
        _ => return Err("several jobs uploaded files to it"),
    }

    // A log that names any upload names them all, so only the jobs that name none remain.
    let silent = among(&|job| job.uploads.is_empty());
    let was_running = |job: &&Candidate<'_>| {
        artifact.created_at.is_some() && artifact.created_at <= job.record.finished_at
    };
    let words = split_words(&artifact.name);
    let by_matrix = best_name_matches(&silent, &words, matrix_values);
    let matrices: BTreeSet<&str> = by_matrix.iter().map(|job| job.matrix()).collect();
    let by_name = best_name_matches(&silent, &words, |name| name);

    let mut remaining = if by_matrix.is_empty() { silent.clone() } else { by_matrix };
    // A job can upload only while it runs, but an older artifact is stamped with the end of the
    // whole run. Within one matrix, the values in the artifact's name are the better evidence.
    let mut running = candidates.iter().copied().filter(was_running);
    if remaining.iter().any(was_running) || running.any(|job| !matrices.contains(job.matrix())) {
        remaining.retain(was_running);
    }
    let is_named = |job: &&Candidate<'_>| by_name.iter().any(|other| other.index == job.index);
    if !by_name.is_empty() && (remaining.len() > 1 || !matrices.is_empty()) {
        remaining.retain(is_named);
    }
    // Being the only job whose log names no upload is not enough evidence.
    let has_evidence = |job: &&Candidate<'_>| {
        candidates.len() == 1 || !matrices.is_empty() || was_running(job) || is_named(job)
    };
    match remaining[..] {
        [only] if has_evidence(&only) => Ok(only.index),
        _ => Err("neither the logs nor its name or upload time show which job uploaded it"),
    }
}

impl Candidate<'_> {
    /// Returns the job's name without its matrix values.
    fn matrix(&self) -> &str {
        self.record.name.as_deref().and_then(|name| name.split('(').next()).unwrap_or_default()
    }
}

/// Returns each job's last attempt that had begun when the artifact was created. Only those can
/// have uploaded it.
fn latest_attempts<'a>(artifact: &Artifact, jobs: &'a [Candidate<'a>]) -> Vec<&'a Candidate<'a>> {
    let had_begun = |job: &&Candidate<'_>| {
        artifact.created_at.is_none_or(|created| job.record.started_at <= Some(created))
    };
    let mut begun: Vec<_> = jobs.iter().filter(had_begun).collect();
    begun.sort_by_key(|job| job.record.attempt);
    let latest: BTreeMap<_, _> =
        begun.into_iter().map(|job| ((&job.record.name, job.record.lane), job)).collect();
    latest.into_values().collect()
}

/// Returns the jobs whose names best match `words`, the words of an artifact's name. `part` picks
/// the part of a job's name to compare, and all its words must be in `words`. A job whose words
/// come in the same order wins, and then one with more words.
fn best_name_matches<'a>(
    jobs: &[&'a Candidate<'a>],
    words: &[String],
    part: fn(&str) -> &str,
) -> Vec<&'a Candidate<'a>> {
    let score = |job: &Candidate<'_>| {
        let own = split_words(part(job.record.name.as_deref().unwrap_or_default()));
        let is_in = |word: &String| words.contains(word);
        // `1, 2` and `2, 1` differ only in their order.
        let in_order = !own.is_empty() && words.windows(own.len()).any(|window| window == own);
        let distinct = own.iter().collect::<BTreeSet<_>>().len();
        (!own.is_empty() && own.iter().all(is_in)).then_some((in_order, distinct))
    };
    let best = jobs.iter().filter_map(|job| score(job)).max();
    jobs.iter().copied().filter(|job| best.is_some() && score(job) == best).collect()
}

/// Returns the matrix values in a job's name: what follows the bracket in
/// `test (ubuntu-latest, 3.11)`.
fn matrix_values(name: &str) -> &str {
    name.split_once('(').map_or("", |(_, values)| values)
}

/// Splits a name into lower-case runs of letters and dotted numbers, so that `py3.11` contains
/// `3.11` and not `3.1`.
fn split_words(name: &str) -> Vec<String> {
    let name = name.to_lowercase();
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let runs = name.as_bytes().chunk_by(|one, next| {
        is_numeric(one) && is_numeric(next)
            || one.is_ascii_alphabetic() && next.is_ascii_alphabetic()
    });
    let words = runs.filter_map(|run| str::from_utf8(run).ok()).map(|word| word.trim_matches('.'));
    words.filter(|word| word.starts_with(char::is_alphanumeric)).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    /// A job's name, start, end, and the name and id of any upload in its log.
    type Job<'a> = (&'a str, i64, i64, Option<(&'a str, Option<u64>)>);

    /// Returns the index of the job in `jobs` that is taken to have uploaded an artifact called
    /// `name`, created at `created`, with the id 7.
    fn find(name: &str, created: i64, jobs: &[Job<'_>]) -> Option<usize> {
        let at = |second| Timestamp::from_second(second).ok();
        let record = |(attempt, &(name, start, end, _)): (u32, &Job<'_>)| JobRecord {
            name: Some(name.to_owned()),
            attempt: Some(attempt),
            started_at: at(start),
            finished_at: at(end),
            ..JobRecord::default()
        };
        let records: Vec<_> = (1..).zip(jobs).map(record).collect();
        let upload = |job: &Job<'_>| job.3.map(|(name, id)| Upload { name: name.to_owned(), id });
        let uploads: Vec<_> = jobs.iter().map(upload).collect();
        let candidate = |index: usize| Candidate {
            index,
            record: &records[index],
            uploads: uploads[index].as_slice(),
        };
        let candidates: Vec<_> = (0..jobs.len()).map(candidate).collect();
        let name = name.to_owned();
        let artifact = Artifact { id: 7, name, created_at: at(created), ..Artifact::default() };
        find_uploader(&artifact, &candidates).ok()
    }

    #[test]
    fn the_log_beats_the_name_and_the_name_beats_the_time() {
        let a = ("t (linux, 3.1)", 0, 10, None);
        let b = ("t (linux, 3.11)", 0, 20, None);
        let says = |(name, start, end, _), id| (name, start, end, Some(("py3.1-linux", id)));
        assert_eq!(find("py3.1-linux", 5, &[a, says(b, Some(7))]), Some(1));
        assert_eq!(find("py3.1-linux", 5, &[a, says(b, None)]), Some(1));
        assert_eq!(find("py3.1-linux", 5, &[says(a, None), says(b, None)]), None);
        assert_eq!(find("py3.1-linux", 5, &[says(a, Some(8))]), None);
        assert_eq!(find("py3.1-linux", 20, &[a, b]), Some(0));
        assert_eq!(find("results", 15, &[a, b]), Some(1));
        assert_eq!(find("results", 5, &[a, b]), None);
        assert_eq!(find("results", 25, &[a, b]), None);
        assert_eq!(
            find("r-2-1", 5, &[("t (1, 2)", 0, 9, None), ("t (2, 1)", 0, 9, None)]),
            Some(1)
        );
        assert_eq!(find("unit-results", 5, &[("lint", 0, 9, None), ("unit", 0, 9, None)]), Some(1));
    }

    #[test]
    fn a_job_that_had_long_ended_or_another_s_name_rules_out_a_guess() {
        let compile = ("compile (17)", 0, 25, None);
        let integration = ("integration", 9, 999, None);
        assert_eq!(find("integration-jdk17", 950, &[compile, integration]), None);
        assert_eq!(find("integration-jdk17", 20, &[compile, integration]), None);
        assert_eq!(find("integration-results", 950, &[compile, integration]), Some(1));
        let lint = ("lint", 0, 25, None);
        let test = ("test", 0, 999, Some(("other", Some(8))));
        assert_eq!(find("test-results", 800, &[lint, test]), None);
        assert_eq!(find("test-results", 1000, &[lint, test]), None);
    }

    #[test]
    fn the_time_tells_the_attempt() {
        let attempts = [("t", 0, 10, Some(("r", None))), ("t", 50, 60, Some(("r", None)))];
        assert_eq!(find("r", 12, &attempts), Some(0));
        assert_eq!(find("r", 55, &attempts), Some(1));
    }
}
