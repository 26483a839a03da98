//! Loads a project's history of builds and test results, from a dataset or from the store of
//! harvested CI jobs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use failfirst_engine::history::History;
use failfirst_engine::progress::Progress;

use super::Error;
use crate::assemble::{Assembled, Audit, assemble, describe_set_aside};
use crate::common::config::Config;
use crate::common::table::{MemoryTable, Table};
use crate::store::Store;

/// Where on disk a project's history of builds and test results is loaded from.
pub enum HistorySource {
    /// A dataset on disk.
    Dataset {
        /// The dataset's file or folder.
        path: PathBuf,
        /// Whether to leave out the dataset's inferred results.
        observed_only: bool,
    },
    /// A store of harvested CI logs and reports, from which the history is built.
    Store {
        /// The store's folder.
        folder: PathBuf,
        /// The settings from `failfirst.toml` that decide how the store's jobs become a history,
        /// such as which job configurations to merge.
        config: Config,
    },
}

/// A dataset to read, on disk or in memory.
pub enum Dataset {
    /// A dataset's file or folder.
    Path(PathBuf),
    /// A table that the calling program holds.
    Table {
        /// The name by which output and error messages refer to the table.
        name: String,
        /// The table's columns and rows.
        table: Arc<dyn MemoryTable>,
    },
}

/// A loaded history of builds and test results, with its name and, if it came from harvested CI
/// jobs, the audit of which jobs were used.
pub struct LoadedHistory {
    /// The name to show for the history: the dataset's path or name or, for a store of harvested
    /// jobs, its project's name or else its folder.
    pub name: String,
    pub history: History,
    /// Which CI jobs were used or left out, and why. Only a history that was built from a store of
    /// harvested jobs has this.
    pub audit: Option<Audit>,
}

impl LoadedHistory {
    /// Leaves out the inferred results if `observed_only` is set.
    #[must_use]
    pub fn filtered(mut self, observed_only: bool) -> Self {
        if observed_only {
            self.history.remove_inferred();
        }
        self
    }

    /// Wraps a history that was built from the store of harvested jobs in `folder`, and names it
    /// after the store's project or else that folder.
    pub fn from_store(Assembled { history, audit }: Assembled, folder: &Path) -> Self {
        let project = Some(audit.project.clone()).filter(|name| !name.is_empty());
        let name = project.unwrap_or_else(|| folder.display().to_string());
        Self { name, history, audit: Some(audit) }
    }
}

impl Dataset {
    /// Reads the dataset, with a note to `progress` of anything assumed or left out.
    pub fn load(&self, progress: &dyn Progress) -> Result<LoadedHistory, Error> {
        let (name, history) = match self {
            Self::Path(path) => (path.display().to_string(), super::read_path(path, progress)?),
            Self::Table { name, table } => {
                let open =
                    |columns| Ok(Table::in_memory(name.as_ref(), Arc::clone(table), columns));
                (name.clone(), super::import(name.as_ref(), open, progress)?)
            }
        };
        Ok(LoadedHistory { name, history, audit: None })
    }
}

impl HistorySource {
    /// Returns the path of the dataset or of the store.
    pub fn path(&self) -> &Path {
        let (Self::Dataset { path, .. } | Self::Store { folder: path, .. }) = self;
        path
    }

    /// Loads the history of test results: reads the dataset, or builds the history from the store's
    /// CI jobs. Fails if the store has no usable job.
    pub fn load(&self, progress: &dyn Progress) -> Result<LoadedHistory, Error> {
        match self {
            Self::Dataset { path, observed_only } => {
                Ok(Dataset::Path(path.clone()).load(progress)?.filtered(*observed_only))
            }
            Self::Store { folder, config } => {
                let assembled = assemble(&Store::open(folder)?, config, progress)?;
                Ok(LoadedHistory::from_store(require_usable_jobs(assembled, folder)?, folder))
            }
        }
    }
}

/// Returns `assembled`, the history built from a store's CI jobs, if any job could be used.
/// Otherwise fails, with the reasons why the jobs were left out.
pub fn require_usable_jobs(assembled: Assembled, store: &Path) -> Result<Assembled, Error> {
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
