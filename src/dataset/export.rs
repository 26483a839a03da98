//! Writes a history as a dataset.

use std::path::Path;

use failfirst_engine::history::{History, Shape};
use failfirst_engine::progress::Progress;
use schemars::JsonSchema;
use serde::Serialize;

use super::load::{Loaded, Source};
use super::{Error, Export, Omissions, results, training};
use crate::assemble::assemble;
use crate::common::files::{FileError, remove_abandoned_beside, write_json};
use crate::common::table::TableFile;
use crate::dataset;
use crate::store::Store;

#[derive(Clone, Copy)]
pub enum Format {
    Dataset(&'static dataset::Format),
    /// Each job's fate, as JSON.
    Audit,
    /// Rows to train a ranker on.
    Features,
}

/// What `export --json` prints.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Exported {
    pub format: &'static str,
    /// Of the history that was read.
    #[serde(flatten)]
    pub shape: Shape,
    #[serde(flatten)]
    pub omissions: Omissions,
    /// Only for `features`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub features: Option<training::Written>,
}

impl Format {
    pub fn all() -> impl Iterator<Item = Self> {
        dataset::FORMATS
            .iter()
            .map(|&format| Self::Dataset(format))
            .chain([Self::Audit, Self::Features])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Dataset(format) => format.name,
            Self::Audit => "audit",
            Self::Features => "features",
        }
    }

    /// The format that a path's extension stands for.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::all().find(|format| {
            let known = match format {
                Self::Dataset(format) => format.extensions,
                Self::Audit => &["audit"],
                Self::Features => training::LIBSVM_EXTENSIONS,
            };
            known.iter().any(|known| extension.eq_ignore_ascii_case(known))
        })
    }
}

/// Also gives the history that was read. The audit is written even if no job can be used.
/// `options` are for [`Format::Features`].
pub fn export(
    source: &Source,
    format: Format,
    out: &Path,
    options: &training::Options,
    progress: &dyn Progress,
) -> Result<(Exported, Loaded), Error> {
    let loaded = match (source, format) {
        (Source::Dataset(path), Format::Audit) => return Err(Error::NoAudit(path.clone())),
        (Source::Store { folder, config }, Format::Audit) => {
            Loaded::from_store(assemble(&Store::open(folder)?, config, progress)?, folder)
        }
        _ => source.load(progress)?,
    };
    let Loaded { name, history, audit } = &loaded;
    remove_abandoned_beside(out);
    let mut omissions = Omissions::default();
    let mut features = None;
    match format {
        Format::Audit => write_json(out, audit)?,
        Format::Dataset(format) => {
            let system = match source {
                Source::Dataset(path) => path.file_stem().unwrap_or_default().to_string_lossy(),
                Source::Store { .. } => system_name(name).into(),
            };
            omissions = (format.write)(&Export { history, system: &system, out })?;
        }
        Format::Features => {
            // A card is published, so it must not show where the history lay.
            let project =
                audit.as_ref().map(|audit| &*audit.project).filter(|name| !name.is_empty());
            let file = Path::new(name).file_name().unwrap_or_default().to_string_lossy();
            features = Some(training::write(history, project.unwrap_or(&file), out, options)?);
        }
    }
    Ok((Exported { format: format.name(), shape: Shape::of(history), omissions, features }, loaded))
}

pub fn write_parquet(history: &History, path: &Path) -> Result<(), FileError> {
    results::write(history, TableFile::parquet(path, results::FIELDS)?)
}

pub fn write_csv(history: &History, path: &Path) -> Result<(), FileError> {
    results::write(history, TableFile::csv(path, results::FIELDS, b',')?)
}

/// `repo` for `owner/repo`.
pub fn system_name(project: &str) -> &str {
    project.rsplit('/').next().unwrap_or(project)
}
