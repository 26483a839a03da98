//! What `record` archives of a job. Local reports hold unmasked properties and output, and a store
//! ends up in CI caches, so only what was extracted is kept.

use failfirst_extractors::{Diagnostic, Extraction, JobFacts};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The one file of a recorded job.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Recorded {
    /// One for each log or report, with no message, attribute or variable.
    pub extractions: Vec<Extraction>,
    /// The path of each, from the working folder. It tells the reports of two packages apart.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// A file that may have held results could not be read.
    pub lost: bool,
    /// The tests that `order` left out of the job, for its budget.
    pub deferred: Vec<String>,
}

impl Recorded {
    /// Every field is named, so that a new one cannot slip into the store.
    pub fn add(&mut self, path: String, extraction: Extraction) {
        let Extraction {
            origin,
            formats,
            complete,
            totals,
            results,
            empty_class_seconds,
            diagnostics,
            job,
        } = extraction;
        let blank = |Diagnostic { kind, line, message: _ }| Diagnostic {
            kind,
            line,
            message: format!("{kind:?}"),
        };
        let diagnostics = diagnostics.into_iter().map(blank).collect();
        let job = JobFacts { failed: job.failed, runners: job.runners, ..JobFacts::default() };
        let kept = Extraction {
            origin,
            formats,
            complete,
            totals,
            results,
            empty_class_seconds,
            diagnostics,
            job,
        };
        self.extractions.push(kept);
        self.paths.push(path);
    }
}
