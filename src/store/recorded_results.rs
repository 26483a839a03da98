//! What `failfirst record` archives of a job: only the parsed test results. The reports themselves
//! are not kept, since they contain unmasked properties and output, and a store ends up in CI
//! caches.

use std::mem::take;

use failfirst_extractors::{Diagnostic, Extraction, Failure, JobFacts};
use serde::{Deserialize, Serialize};

/// The parsed test results that `failfirst record` saves for a job, instead of its logs and
/// reports.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RecordedResults {
    /// What was extracted from each log or report, without messages, attributes or variables.
    pub extractions: Vec<Extraction>,
    /// The path of each log or report, from the working folder. It tells the reports of two
    /// packages apart.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// Whether a file that may have had results could not be read.
    pub lost: bool,
    /// The tests that the job did not run, because a time budget or test selection left them out.
    pub deferred: Vec<String>,
}

impl RecordedResults {
    /// Adds what was parsed from one log or report, without the text that may contain secrets. Each
    /// field is copied by name, so that a new field cannot reach the store unnoticed.
    pub fn add(&mut self, path: String, mut extraction: Extraction) {
        for failure in extraction.results.iter_mut().flat_map(|result| &mut result.failure_details)
        {
            let Failure { case, file, kind, exception, signature, message: _ } = take(failure);
            // An absolute path would reveal the machine's folders.
            let file = file.filter(|path| !path.starts_with('/') && !path.contains(':'));
            *failure = Failure { case, file, kind, exception, signature, message: None };
        }
        let blank =
            |Diagnostic { kind, line, .. }| Diagnostic { kind, line, message: format!("{kind:?}") };
        let JobFacts { failed, cause, runners, given_options, ran_subset, .. } = extraction.job;
        self.extractions.push(Extraction {
            origin: extraction.origin,
            formats: extraction.formats,
            complete: extraction.complete,
            totals: extraction.totals,
            results: extraction.results,
            empty_class_seconds: extraction.empty_class_seconds,
            test_tasks: extraction.test_tasks,
            allure_ids: extraction.allure_ids,
            diagnostics: extraction.diagnostics.into_iter().map(blank).collect(),
            job: JobFacts {
                failed,
                cause,
                runners,
                given_options,
                ran_subset,
                ..JobFacts::default()
            },
        });
        self.paths.push(path);
    }
}

#[cfg(test)]
mod tests {
    use super::RecordedResults;

    #[test]
    fn a_job_keeps_its_cause_and_options_but_not_its_commands() {
        let log = "$ pytest -vv --junitxml=hunter2.xml\nDone: Job Cancelled\n";
        let mut recorded = RecordedResults::default();
        recorded
            .add("a.log".into(), failfirst_extractors::extract("a.log", log.as_bytes()).unwrap());
        let job = &recorded.extractions[0].job;
        assert_eq!(job.cause.unwrap().as_str(), "cancelled");
        assert!(job.given_options.contains("pytest -vv"));
        assert!(!serde_json::to_string(&recorded).unwrap().contains("hunter2"));
    }
}
