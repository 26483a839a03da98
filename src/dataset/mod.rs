//! Loads a project's history of builds and test results from a dataset or from the store of
//! harvested CI jobs, and writes a history as a dataset.
//!
//! A dataset is a history in files: failfirst's own table of [`results`], or the format of a
//! published study ([`coleman`], [`retecs`], [`rtptorrent`], [`tcp_ci`]). Each is a [`Format`] in
//! [`FORMATS`], with a writer and an importer. A file's format is recognized by its columns. An
//! export reports what its format cannot hold, and an import warns of what it had to assume.
//! [`training`] writes rows of features instead, which are not read back.

pub mod coleman;
mod error;
pub mod export;
mod export_losses;
mod flatten_history;
mod format;
mod import_warnings;
pub mod in_memory_export;
pub mod jobs_table;
mod labels;
pub mod load;
mod parse_test_result;
pub mod replay_columns;
pub mod replayed_orders_csv;
pub mod results;
pub mod retecs;
pub mod rtptorrent;
mod single_project_check;
pub mod tcp_ci;
pub mod training;

use std::path::{Path, PathBuf};

pub use error::Error;
pub use export_losses::{LossKind, Losses};
pub use format::{ExportRequest, Format};
use format::{Importer, NoteSink};
use import_warnings::{lookalikes, tied_builds};

use failfirst_engine::history::{History, HistoryBuilder};
use failfirst_engine::progress::Progress;

use crate::common::table::{self, Column, Table};

/// The dataset formats. A file or folder is read as the first one that it fits. TCP-CI comes first,
/// since failfirst's own format accepts its columns too.
pub static FORMATS: &[&Format] = &[
    &tcp_ci::FORMAT,
    &results::PARQUET,
    &results::CSV,
    &results::JSON_LINES,
    &coleman::FORMAT,
    &retecs::FORMAT,
    &rtptorrent::FORMAT,
];

/// Reads a dataset in any supported format, given its file or a folder that holds it.
pub fn read(path: &Path) -> Result<History, Error> {
    read_path(path, &())
}

/// Reads a dataset's file or folder, with a note to `progress` of anything assumed or left out.
fn read_path(path: &Path, progress: &dyn Progress) -> Result<History, Error> {
    let file = if path.is_dir() { main_file(path)? } else { path.to_owned() };
    import(&file, |columns| Table::open(&file, columns), progress)
}

/// Recognizes the format of a dataset's table of test results, and reads the dataset.
///
/// `open` opens that table, looking for one format's columns. Messages call the table `name`.
fn import(
    name: &Path,
    open: impl Fn(&'static [Column]) -> Result<Table, table::Error>,
    progress: &dyn Progress,
) -> Result<History, Error> {
    // If no format has all its columns, the nearest one's error says which are missing.
    let mut nearest: Option<(&Importer, Table)> = None;
    for importer in importers() {
        let table = open(importer.columns)?;
        let missing = table.missing_columns();
        let is_nearer = nearest.as_ref().is_none_or(|(_, other)| missing < other.missing_columns());
        if is_nearer && (importer.recognizes)(&table) {
            nearest = Some((importer, table));
            if missing == 0 {
                break;
            }
        }
    }
    let (importer, table) = nearest.ok_or_else(|| Error::NoDataset(name.to_owned()))?;
    let note = |text: &str| progress.note(&format!("{}: {text}", name.display()));
    finish((importer.read)(&table, &note)?, name, &note)
}

/// Returns the path of the table of test results of the one dataset in a folder. Fails if the
/// folder has no dataset, or several.
fn main_file(folder: &Path) -> Result<PathBuf, Error> {
    let own = main_files(folder);
    if let [only] = own.as_slice() {
        return Ok(only.clone());
    }
    // Published collections have a folder for each project.
    let below = format::entries(folder).into_iter().flat_map(|entry| main_files(&entry));
    let mut files = own.into_iter().chain(below);
    match (files.next(), files.next()) {
        (Some(one), Some(other)) => Err(Error::Several { one, other }),
        _ => Err(Error::NoDataset(folder.to_owned())),
    }
}

/// Returns the path of the table of test results of each dataset in a folder. The formats are tried
/// in order, and only the first that finds any table is used.
fn main_files(folder: &Path) -> Vec<PathBuf> {
    let mut found = importers().map(|importer| (importer.main_files)(folder));
    found.find(|files| !files.is_empty()).unwrap_or_default()
}

/// Returns the importer of each dataset format, in order. Adjacent formats that share an importer,
/// as failfirst's Parquet and CSV do, yield it once.
fn importers() -> impl Iterator<Item = &'static Importer> {
    let sharing = FORMATS.chunk_by(|one, other| std::ptr::eq(one.importer, other.importer));
    sharing.map(|formats| formats[0].importer)
}

/// Completes an imported history, refuses an empty one, and reports any import warnings.
fn finish(builder: HistoryBuilder, file: &Path, note: &NoteSink<'_>) -> Result<History, Error> {
    let is_order_given = builder.explicit_order().is_some();
    let unordered = |cause| Error::Unordered { path: file.to_owned(), cause };
    let history = builder.finish().map_err(unordered)?;
    if history.jobs().is_empty() {
        return Err(Error::Empty(file.to_owned()));
    }
    let tied = if is_order_given { None } else { tied_builds(&history) };
    tied.into_iter().chain(lookalikes(&history)).for_each(|warning| note(&warning));
    Ok(history)
}
