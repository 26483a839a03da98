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
        let blank = |Diagnostic { kind, line, message: _ }| Diagnostic {
            kind,
            line,
            message: format!("{kind:?}"),
        };
        let JobFacts { failed, runners, .. } = extraction.job;
        self.extractions.push(Extraction {
            origin: extraction.origin,
            formats: extraction.formats,
            complete: extraction.complete,
            totals: extraction.totals,
            results: extraction.results,
            empty_class_seconds: extraction.empty_class_seconds,
            diagnostics: extraction.diagnostics.into_iter().map(blank).collect(),
            job: JobFacts { failed, runners, ..JobFacts::default() },
        });
        self.paths.push(path);
    }
}
