//! Harvesting, the first step in mining a project's history: copies CI jobs from a folder or a CI
//! service into the store, a local folder of their logs and reports.
//!
//! A harvest archives logs, reports and metadata as the source has them. Deciding which variant a
//! job belongs to, and which tests are the same, is left to `assemble`. A harvest can be repeated
//! or killed at any point, and the next one adds only what is missing.
//!
//! [`extract`] reads the same kinds of files without a store.

mod error;
pub mod extract;
mod folder;
mod select_files;
pub mod service;
mod summary;

use std::path::{Path, PathBuf};

use failfirst_engine::progress::Progress;

pub use error::Error;
pub use folder::{number_in_name, visible_entries};
pub use service::ServiceSource;
pub use summary::HarvestSummary;

use crate::store::Store;

/// Where CI jobs are harvested from: a local folder or a CI service.
pub enum Source {
    /// A local folder of logs and reports.
    Folder(PathBuf),
    /// A project on a CI service, with what to fetch from it and how.
    Service(Box<ServiceSource>),
}

impl Source {
    /// Returns the URL that git can clone the project from, if it is known.
    pub fn clone_url(&self) -> Option<String> {
        match self {
            Self::Folder(_) => None,
            Self::Service(service) => service.remote.clone_url(),
        }
    }

    /// Copies the source's jobs into the store in `store_folder`, and returns the open store with
    /// a summary. `project` overrides the project name that the source implies.
    pub fn harvest(
        &self,
        store_folder: &Path,
        project: Option<&str>,
        progress: &dyn Progress,
    ) -> Result<(Store, HarvestSummary), Error> {
        let (store, mut summary) = match self {
            Self::Folder(root) => folder::harvest(root, store_folder, project, progress)?,
            Self::Service(service) => service::harvest(service, store_folder, project, progress)?,
        };
        summary.mask_credentials();
        Ok((store, summary))
    }
}
