//! Writes a history as a dataset.

use std::path::Path;

use super::{Error, Loaded, Source, write_json};
use crate::dataset::assemble::assemble;
use crate::dataset::table::TableFile;
use crate::dataset::{coleman, results};
use crate::files::{FileError, Staging};
use crate::history::History;
use crate::progress::Progress;
use crate::store::Store;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Parquet,
    Csv,
    /// A folder in COLEMAN's layout.
    Coleman,
    /// Each job's fate, as JSON.
    Audit,
}

/// Gives the history that was written. The audit is written even if no job can be used.
pub fn export(
    source: &Source,
    format: Format,
    out: &Path,
    progress: &dyn Progress,
) -> Result<Loaded, Error> {
    let loaded = match (source, format) {
        (Source::Dataset(path), Format::Audit) => return Err(Error::NoAudit(path.clone())),
        (Source::Store { folder, config }, Format::Audit) => {
            assemble(&Store::open(folder)?, config, progress)?.into()
        }
        _ => source.load(progress)?,
    };
    match format {
        Format::Parquet => write_parquet(&loaded.history, out)?,
        Format::Csv => write_csv(&loaded.history, out)?,
        Format::Audit => write_json(out, &loaded.audit)?,
        Format::Coleman => {
            let system = match source {
                Source::Dataset(path) => path.file_stem().unwrap_or_default().to_string_lossy(),
                Source::Store { .. } => system_name(&loaded.name).into(),
            };
            coleman::check_replaceable(out)?;
            let staging = Staging::beside(out)?;
            coleman::write(&loaded.history, &system, &staging.root().join("coleman"))?;
            staging.publish("coleman", out)?;
        }
    }
    Ok(loaded)
}

pub(super) fn write_parquet(history: &History, path: &Path) -> Result<(), FileError> {
    results::write(history, TableFile::parquet(path, results::FIELDS)?)
}

pub(super) fn write_csv(history: &History, path: &Path) -> Result<(), FileError> {
    results::write(history, TableFile::csv(path, results::FIELDS, b',')?)
}

/// `repo` for `owner/repo`.
pub(super) fn system_name(project: &str) -> &str {
    project.rsplit('/').next().unwrap_or(project)
}
