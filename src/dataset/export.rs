//! Implements `failfirst export`: loads a project's history of test results, and writes it as a
//! dataset, as an audit of which CI jobs were used, or as features to train a model on.

use std::path::Path;

use failfirst_engine::history::{History, HistorySummary};
use failfirst_engine::progress::Progress;
use serde::Serialize;

use super::load::{HistorySource, LoadedHistory};
use super::{Error, ExportRequest, FORMATS, Format, Losses, jobs_table, results, training};
use crate::assemble::assemble;
use crate::common::files::{FileError, remove_temporary_files_beside, write_json};
use crate::common::table::TableWriter;
use crate::store::Store;

/// A kind of output that `failfirst export` can write.
#[derive(Clone, Copy)]
pub enum ExportFormat {
    /// A dataset of test results in this format, which failfirst can read back.
    Dataset(&'static Format),
    /// The audit, as JSON: whether each CI job's results were used or left out, and why.
    Audit,
    /// A table with a row for each CI job, used or not.
    Jobs,
    /// Rows of features to train a test-ranking model on.
    Features,
}

/// The summary of an export, which `export --json` prints.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ExportSummary {
    /// The format that was written.
    pub format: &'static str,
    /// The counts of builds, tests and results in the history that was exported.
    #[serde(flatten)]
    pub history: HistorySummary,
    #[serde(flatten)]
    pub losses: Losses,
    /// The files and row counts of the training dataset that was written. Only for the format
    /// `features`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub features: Option<training::TrainingSummary>,
}

impl ExportFormat {
    /// Returns every format that `export` can write.
    pub fn all() -> impl Iterator<Item = Self> {
        let datasets = FORMATS.iter().map(|&format| Self::Dataset(format));
        datasets.chain([Self::Audit, Self::Jobs, Self::Features])
    }

    /// Returns the format's name, as `--format` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dataset(format) => format.name,
            Self::Audit => "audit",
            Self::Jobs => "jobs",
            Self::Features => "features",
        }
    }

    /// Returns the format that a path's extension implies, if any.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::all().find(|format| {
            let known = match format {
                Self::Dataset(format) => format.extensions,
                Self::Audit => &["audit"],
                Self::Jobs => &[],
                Self::Features => training::LIBSVM_EXTENSIONS,
            };
            known.iter().any(|known| extension.eq_ignore_ascii_case(known))
        })
    }
}

/// Loads a history of test results from `source`, and writes it to `out` in `format`. Returns a
/// summary of the export, and the history.
///
/// An audit or a table of jobs is written even if no job can be used. `options` apply only to
/// [`ExportFormat::Features`].
pub fn export(
    source: &HistorySource,
    format: ExportFormat,
    out: &Path,
    options: &training::Options,
    progress: &dyn Progress,
) -> Result<(ExportSummary, LoadedHistory), Error> {
    let loaded = match (source, format) {
        (HistorySource::Dataset { path, .. }, ExportFormat::Audit | ExportFormat::Jobs) => {
            return Err(Error::NoAudit(path.clone()));
        }
        (HistorySource::Store { folder, config }, ExportFormat::Audit | ExportFormat::Jobs) => {
            LoadedHistory::from_store(assemble(&Store::open(folder)?, config, progress)?, folder)
        }
        _ => source.load(progress)?,
    };
    let LoadedHistory { name, history, audit } = &loaded;
    remove_temporary_files_beside(out);
    let mut losses = Losses::default();
    let mut features = None;
    match format {
        ExportFormat::Audit => write_json(out, audit)?,
        ExportFormat::Jobs => audit.iter().try_for_each(|audit| jobs_table::write(audit, out))?,
        ExportFormat::Dataset(format) => {
            let stem = source.path().file_stem().unwrap_or_default().to_string_lossy();
            let project = if audit.is_some() { short_project_name(name) } else { &stem };
            losses = (format.write)(&ExportRequest { history, project, out })?;
        }
        ExportFormat::Features => {
            // A card is published, so it must not show the local path of the history.
            let project =
                audit.as_ref().map(|audit| &*audit.project).filter(|name| !name.is_empty());
            let file = Path::new(name).file_name().unwrap_or_default().to_string_lossy();
            features = Some(training::write(history, project.unwrap_or(&file), out, options)?);
        }
    }
    let history = HistorySummary::of(history);
    Ok((ExportSummary { format: format.name(), history, losses, features }, loaded))
}

/// Writes a history to a Parquet file in failfirst's own format, with a row for each test result.
pub fn write_parquet(history: &History, path: &Path) -> Result<(), FileError> {
    results::write(history, TableWriter::parquet(path, results::FIELDS)?)
}

/// Writes a history to a CSV file in failfirst's own format, with a row for each test result.
pub fn write_csv(history: &History, path: &Path) -> Result<(), FileError> {
    results::write(history, TableWriter::csv(path, results::FIELDS, b',')?)
}

/// Returns a project's name without its owner: `repo` for `owner/repo`.
pub fn short_project_name(project: &str) -> &str {
    project.rsplit('/').next().unwrap_or(project)
}
