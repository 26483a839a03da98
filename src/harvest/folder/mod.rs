//! Harvests jobs from a local folder, in any of the layouts that `docs/mining.md` lists.
//!
//! There are two steps. [`group_files_into_jobs`] groups the files into jobs by their paths and by
//! any metadata file, without reading a log, so that a wrong folder is refused before a store is
//! created. [`archive`] then copies the jobs into the store, in parallel.

mod allure_reports;
mod archive;
mod gitlab_torrent;
mod group_files_into_jobs;
mod log_names;
mod metadata;
mod travis_torrent;
mod walk;

pub use archive::harvest;
pub use log_names::number_in_name;
pub use walk::visible_entries;
