//! Loads a history, from a dataset or from the store.

use std::path::{Path, PathBuf};

use failfirst_engine::history::History;
use failfirst_engine::progress::Progress;

use super::Error;
use crate::assemble::describe_set_aside;
use crate::assemble::{Assembled, Audit, assemble};
use crate::common::config::Config;
use crate::dataset;
use crate::store::Store;

/// Where a history comes from.
pub enum Source {
    Dataset(PathBuf),
    Store { folder: PathBuf, config: Config },
}

/// A history, and what it is called.
pub struct Loaded {
    /// The dataset's path, or the store's project or else its folder.
    pub name: String,
    pub history: History,
    /// Only a store has one.
    pub audit: Option<Audit>,
}

impl Loaded {
    pub fn from_store(Assembled { history, audit }: Assembled, folder: &Path) -> Self {
        let project = Some(audit.project.clone()).filter(|name| !name.is_empty());
        let name = project.unwrap_or_else(|| folder.display().to_string());
        Self { name, history, audit: Some(audit) }
    }
}

impl Source {
    pub fn path(&self) -> &Path {
        let (Self::Dataset(path) | Self::Store { folder: path, .. }) = self;
        path
    }

    pub fn load(&self, progress: &dyn Progress) -> Result<Loaded, Error> {
        match self {
            Self::Dataset(path) => Ok(Loaded {
                name: path.display().to_string(),
                history: dataset::read_noting(path, progress)?,
                audit: None,
            }),
            Self::Store { folder, config } => {
                let assembled = assemble(&Store::open(folder)?, config, progress)?;
                Ok(Loaded::from_store(usable(assembled, folder)?, folder))
            }
        }
    }
}

pub fn usable(assembled: Assembled, store: &Path) -> Result<Assembled, Error> {
    if assembled.audit.jobs_used > 0 {
        return Ok(assembled);
    }
    let Audit { reasons, advice, warnings, .. } = &assembled.audit;
    let warnings: String = warnings.iter().map(|warning| format!("Also, {warning}.\n")).collect();
    Err(Error::NothingUsable {
        store: store.to_owned(),
        reasons: describe_set_aside(reasons, advice) + &warnings,
    })
}
