//! Histories from the store and from dataset files, and back into dataset files.

mod cells;
pub mod coleman;
mod doubts;
pub mod export;
mod flat;
mod format;
pub mod load;
mod omissions;
mod one_project;
pub mod orders;
pub mod results;
pub mod retecs;
pub mod rows;
pub mod rtptorrent;
pub mod tcp_ci;
pub mod training;

use std::path::{Path, PathBuf};

pub use format::{Export, Format};
pub use omissions::{Detail, Omissions};

use failfirst_engine::history::{Builder, History, Unordered};
use failfirst_engine::progress::Progress;

use crate::common::files::FileError;
use crate::common::table::{self, Column, Table};

/// A file or folder is read as the first of these that it fits. TCP-CI's columns are among ours.
pub static FORMATS: &[&Format] = &[
    &tcp_ci::FORMAT,
    &results::PARQUET,
    &results::CSV,
    &results::JSON_LINES,
    &coleman::FORMAT,
    &retecs::FORMAT,
    &rtptorrent::FORMAT,
];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Table(#[from] table::Error),
    #[error(transparent)]
    Store(#[from] crate::store::Error),
    #[error(transparent)]
    Assemble(#[from] crate::assemble::Error),
    #[error(transparent)]
    Training(#[from] training::Error),
    #[error(
        "no job has results that can be used.\n{reasons}To list each job, run: failfirst export --store {} --format audit --out audit.json",
        store.display()
    )]
    NothingUsable { store: PathBuf, reasons: String },
    #[error("{} is a dataset, and only a store has an audit; leave the dataset out, and name the store with --store", .0.display())]
    NoAudit(PathBuf),
    #[error("{}: {cause}", path.display())]
    Unordered { path: PathBuf, cause: Unordered },
    #[error("{} has a header but no results", .0.display())]
    Empty(PathBuf),
    #[error("{} is a folder in no layout that failfirst knows; name a dataset file", .0.display())]
    NoDataset(PathBuf),
    #[error("{} and {} are two datasets; name one", one.display(), other.display())]
    Several { one: PathBuf, other: PathBuf },
}

/// Reads a dataset in any supported format, given its file or a folder that holds it.
pub fn read(path: &Path) -> Result<History, Error> {
    read_path(path, &())
}

/// Reads a dataset's file or folder, with a note to `progress` of anything assumed or left out.
fn read_path(path: &Path, progress: &dyn Progress) -> Result<History, Error> {
    let file = if path.is_dir() { main_file(path)? } else { path.to_owned() };
    import(&file, |columns| Table::open(&file, columns), progress)
}

/// Recognizes the format of a dataset's main table, and reads the dataset.
///
/// `open` opens that table, looking for one format's columns. Messages call the table `name`.
fn import(
    name: &Path,
    open: impl Fn(&'static [Column]) -> Result<Table, table::Error>,
    progress: &dyn Progress,
) -> Result<History, Error> {
    // If no format has all its columns, the nearest one's error says which are missing.
    let mut nearest: Option<(&format::Layout, Table)> = None;
    for layout in format::layouts() {
        let table = open(layout.columns)?;
        let is_nearer = nearest.as_ref().is_none_or(|(_, other)| table.missing() < other.missing());
        if is_nearer && (layout.fits)(&table) {
            let is_complete = table.missing() == 0;
            nearest = Some((layout, table));
            if is_complete {
                break;
            }
        }
    }
    let (layout, table) = nearest.ok_or_else(|| Error::NoDataset(name.to_owned()))?;
    let note = |text: &str| progress.note(&format!("{}: {text}", name.display()));
    finish((layout.read)(&table, &note)?, name, &note)
}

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

/// The main table of each dataset in a folder, by the first layout that finds any.
fn main_files(folder: &Path) -> Vec<PathBuf> {
    let mut found = format::layouts().map(|layout| (layout.main_files)(folder));
    found.find(|files| !files.is_empty()).unwrap_or_default()
}

fn finish(builder: Builder, file: &Path, note: &format::Note<'_>) -> Result<History, Error> {
    let is_order_given = builder.given_order().is_some();
    let unordered = |cause| Error::Unordered { path: file.to_owned(), cause };
    let history = builder.finish().map_err(unordered)?;
    if history.jobs().is_empty() {
        return Err(Error::Empty(file.to_owned()));
    }
    let tie = if is_order_given { None } else { doubts::tied_builds(&history) };
    tie.into_iter().chain(doubts::lookalikes(&history)).for_each(|doubt| note(&doubt));
    Ok(history)
}
