//! Finds the job that made a GitHub artifact, which names neither job nor attempt.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_extractors::Upload;

use super::provider::Artifact;
use crate::store::JobRecord;

/// A job that ran, and what its log says it uploaded.
pub(super) struct Suspect<'a> {
    pub(super) place: usize,
    pub(super) record: &'a JobRecord,
    pub(super) uploads: &'a [Upload],
}

/// The place of the artifact's job, or why none can be named. The strongest evidence comes first.
pub(super) fn maker(artifact: &Artifact, jobs: &[Suspect<'_>]) -> Result<usize, &'static str> {
    if let Some(job) =
        jobs.iter().find(|job| job.uploads.iter().any(|up| up.id == Some(artifact.id)))
    {
        return Ok(job.place);
    }
    let candidates = latest_attempts(artifact, jobs);
    let among = |fits: &dyn Fn(&Suspect<'_>) -> bool| -> Vec<&Suspect<'_>> {
        candidates.iter().copied().filter(|job| fits(job)).collect()
    };
    match among(&|job| job.uploads.iter().any(|up| up.id.is_none() && up.name == artifact.name))[..]
    {
        [] => {}
        [only] => return Ok(only.place),
        _ => return Err("several jobs uploaded files to it"),
    }

    // A log that names its uploads has named them all.
    let open = among(&|job| job.uploads.is_empty());
    let running = among(&|job| {
        artifact
            .created_at
            .zip(job.record.finished_at)
            .is_some_and(|(created, finished)| created <= finished)
    });
    let words = words_of(&artifact.name);
    let by_matrix = best_named(&open, &words, matrix_values);
    let matrices: BTreeSet<&str> = by_matrix.iter().map(|job| job.matrix()).collect();
    let by_name = best_named(&open, &words, |name| name);

    let mut suspects = if by_matrix.is_empty() { open.clone() } else { by_matrix };
    // A job can upload only while it runs, but an old artifact bears the time of the run's end.
    // Within one matrix, the values in a name are the better evidence.
    let was_running = |job: &&Suspect<'_>| running.iter().any(|other| other.place == job.place);
    if suspects.iter().any(was_running)
        || running.iter().any(|job| !matrices.contains(job.matrix()))
    {
        suspects.retain(was_running);
    }
    let is_named = |job: &&Suspect<'_>| by_name.iter().any(|other| other.place == job.place);
    if !by_name.is_empty() && (suspects.len() > 1 || !matrices.is_empty()) {
        suspects.retain(is_named);
    }
    // That the others name their uploads is too little to go on.
    let has_evidence = |job: &&Suspect<'_>| {
        candidates.len() == 1 || !matrices.is_empty() || was_running(job) || is_named(job)
    };
    match suspects[..] {
        [only] if has_evidence(&only) => Ok(only.place),
        _ => Err("neither the logs, its name nor its time show which job made it"),
    }
}

impl Suspect<'_> {
    /// Its name without the matrix's values.
    fn matrix(&self) -> &str {
        self.record.name.as_deref().and_then(|name| name.split('(').next()).unwrap_or_default()
    }
}

/// Of each job, the last attempt that had begun when the artifact was made.
fn latest_attempts<'a, 'b>(artifact: &Artifact, jobs: &'a [Suspect<'b>]) -> Vec<&'a Suspect<'b>> {
    let mut begun: Vec<_> = jobs
        .iter()
        .filter(|job| {
            artifact.created_at.is_none_or(|created| job.record.started_at <= Some(created))
        })
        .collect();
    begun.sort_by_key(|job| job.record.attempt);
    let latest: BTreeMap<_, _> =
        begun.into_iter().map(|job| ((&job.record.name, job.record.lane), job)).collect();
    latest.into_values().collect()
}

/// The jobs that have the most words in `part` of their name, and all of them among `words`.
fn best_named<'a, 'b>(
    jobs: &[&'a Suspect<'b>],
    words: &[String],
    part: fn(&str) -> &str,
) -> Vec<&'a Suspect<'b>> {
    let score = |job: &Suspect<'_>| {
        let own = words_of(part(job.record.name.as_deref().unwrap_or_default()));
        let is_in = |word: &String| words.contains(word);
        // `1, 2` and `2, 1` differ only in their order.
        let in_order = !own.is_empty() && words.windows(own.len()).any(|window| window == own);
        let distinct = own.iter().collect::<BTreeSet<_>>().len();
        (!own.is_empty() && own.iter().all(is_in)).then_some((in_order, distinct))
    };
    let best = jobs.iter().filter_map(|job| score(job)).max();
    jobs.iter().copied().filter(|job| best.is_some() && score(job) == best).collect()
}

/// What stands in brackets in `test (ubuntu-latest, 3.11)`.
fn matrix_values(name: &str) -> &str {
    name.split_once('(').map_or("", |(_, values)| values)
}

/// Runs of letters, and numbers with their points, so that `py3.11` holds `3.11` and not `3.1`.
fn words_of(name: &str) -> Vec<String> {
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

    /// A name, start, end and upload.
    type Job<'a> = (&'a str, i64, i64, Option<(&'a str, Option<u64>)>);

    /// The artifact has the id 7.
    fn tie(name: &str, created: i64, jobs: &[Job<'_>]) -> Option<usize> {
        let at = |second| Timestamp::from_second(second).ok();
        let jobs: Vec<_> = (1..)
            .zip(jobs)
            .map(|(attempt, &(name, start, end, upload))| {
                let record = JobRecord {
                    name: Some(name.to_owned()),
                    attempt: Some(attempt),
                    started_at: at(start),
                    finished_at: at(end),
                    ..JobRecord::default()
                };
                (
                    record,
                    upload
                        .map(|(name, id)| Upload { name: name.to_owned(), id })
                        .into_iter()
                        .collect::<Vec<_>>(),
                )
            })
            .collect();
        let suspects: Vec<_> = jobs
            .iter()
            .enumerate()
            .map(|(place, (record, uploads))| Suspect { place, record, uploads })
            .collect();
        let name = name.to_owned();
        maker(
            &Artifact { id: 7, name, bytes: 0, url: None, created_at: at(created), job: None },
            &suspects,
        )
        .ok()
    }

    #[test]
    fn the_log_beats_the_name_and_the_name_beats_the_time() {
        let a = ("t (linux, 3.1)", 0, 10, None);
        let b = ("t (linux, 3.11)", 0, 20, None);
        let says = |(name, start, end, _), id| (name, start, end, Some(("py3.1-linux", id)));
        assert_eq!(tie("py3.1-linux", 5, &[a, says(b, Some(7))]), Some(1));
        assert_eq!(tie("py3.1-linux", 5, &[a, says(b, None)]), Some(1));
        assert_eq!(tie("py3.1-linux", 5, &[says(a, None), says(b, None)]), None);
        assert_eq!(tie("py3.1-linux", 5, &[says(a, Some(8))]), None);
        assert_eq!(tie("py3.1-linux", 20, &[a, b]), Some(0));
        assert_eq!(tie("results", 15, &[a, b]), Some(1));
        assert_eq!(tie("results", 5, &[a, b]), None);
        assert_eq!(tie("results", 25, &[a, b]), None);
        assert_eq!(tie("r-2-1", 5, &[("t (1, 2)", 0, 9, None), ("t (2, 1)", 0, 9, None)]), Some(1));
        assert_eq!(tie("unit-results", 5, &[("lint", 0, 9, None), ("unit", 0, 9, None)]), Some(1));
    }

    #[test]
    fn a_job_that_had_long_ended_or_another_s_name_rules_out_a_guess() {
        let compile = ("compile (17)", 0, 25, None);
        let integration = ("integration", 9, 999, None);
        assert_eq!(tie("integration-jdk17", 950, &[compile, integration]), None);
        assert_eq!(tie("integration-jdk17", 20, &[compile, integration]), None);
        assert_eq!(tie("integration-results", 950, &[compile, integration]), Some(1));
        let lint = ("lint", 0, 25, None);
        let test = ("test", 0, 999, Some(("other", Some(8))));
        assert_eq!(tie("test-results", 800, &[lint, test]), None);
        assert_eq!(tie("test-results", 1000, &[lint, test]), None);
    }

    #[test]
    fn the_time_tells_the_attempt() {
        let attempts = [("t", 0, 10, Some(("r", None))), ("t", 50, 60, Some(("r", None)))];
        assert_eq!(tie("r", 12, &attempts), Some(0));
        assert_eq!(tie("r", 55, &attempts), Some(1));
    }
}
