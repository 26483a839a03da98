//! Reads and writes tables in CSV, JSON Lines and Parquet, as rows of cells. It knows nothing of
//! what the columns mean.
//!
//! A reader lists the [`Column`]s that it wants. [`Table`] finds them under any of their names, and
//! passes each [`Row`] to a callback, which asks for a cell by its column's index in that list.
//! Reading accepts tables as people save them, with any usual separator, decimal mark or date
//! order, and refuses a value that could be read in two ways. [`TableWriter`] writes a table.

mod cell;
mod column_conventions;
mod csv_escape;
mod header;
mod markdown_escape;
mod parquet_durations;
mod parquet_footer;
mod parquet_panics;
mod read_csv;
mod read_data_frame;
mod read_jsonl;
mod read_parquet;
mod reader_trait;
mod row;
mod text_file;
mod write;
mod write_parquet;

use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use cell::{Cell, ColumnKind};
use column_conventions::Conventions;
pub use header::Column;
pub use markdown_escape::escape_markdown;
pub use parquet_panics::hide_caught_panics;
use read_data_frame::InMemory;
pub use read_data_frame::MemoryTable;
use reader_trait::Source;
pub use row::{RepeatDetector, Row};
pub use write::{Field, TableWriter};

use failfirst_engine::interrupt;

use super::files::{AtPath, FileError};

/// Why a table cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: {problem}", path.display())]
    Invalid { path: PathBuf, problem: String },
}

/// A table that is open for reading, of which only the header has been read.
pub struct Table {
    /// The file's path, or the name of a table in memory.
    name: PathBuf,
    is_file: bool,
    columns: &'static [Column],
    source: Box<dyn Source>,
}

impl Table {
    /// Opens a table file, detects its format, and locates `columns` in its header. A missing
    /// column is not an error until rows are read.
    pub fn open(path: &Path, columns: &'static [Column]) -> Result<Self, Error> {
        let invalid = |problem: String| Error::Invalid { path: path.to_owned(), problem };
        if !std::fs::metadata(path).at("read", path)?.is_file() {
            let problem = "a table is read more than once, so it must be a plain file and not a pipe; save it to a file";
            return Err(invalid(problem.to_owned()));
        }
        let mut magic = Vec::new();
        File::open(path).and_then(|file| file.take(4).read_to_end(&mut magic)).at("read", path)?;
        let open = || -> Result<Box<dyn Source>, String> {
            if magic == b"PAR1" || path.extension().is_some_and(|e| e == "parquet") {
                return Ok(Box::new(read_parquet::Parquet::open(path, columns)?));
            }
            let head = text_file::head(path)?;
            Ok(if read_jsonl::is_json(path, &head) {
                Box::new(read_jsonl::JsonLines::open(path, columns)?)
            } else {
                Box::new(read_csv::Csv::open(path, &head, columns)?)
            })
        };
        Ok(Self { name: path.to_owned(), is_file: true, columns, source: open().map_err(invalid)? })
    }

    /// Locates `columns` in a table in memory. Errors call the table `name`.
    pub fn in_memory(name: &Path, table: Arc<dyn MemoryTable>, columns: &'static [Column]) -> Self {
        let source = Box::new(InMemory::new(table, columns));
        Self { name: name.to_owned(), is_file: false, columns, source }
    }

    /// Returns the path of the table's file, or `None` for a table in memory.
    pub fn path(&self) -> Option<&Path> {
        self.is_file.then_some(&self.name)
    }

    /// Returns how many of the required columns the table lacks.
    pub fn missing_columns(&self) -> usize {
        self.source.header().missing(self.columns).len()
    }

    /// Returns whether the table has a column under one of its aliases, and not its preferred name.
    pub fn uses_alias(&self, column: usize) -> bool {
        let found = self.source.header().found[column].as_ref();
        found.is_some_and(|(_, name)| self.columns[column].rank_of(name) > Some(0))
    }

    /// Returns the names of all the table's columns, whether or not the caller asked for them.
    pub fn column_names(&self) -> &[String] {
        &self.source.header().names
    }

    /// Returns whether the table has a named column that the reader did not ask for.
    pub fn has_unwanted_columns(&self) -> bool {
        self.source.header().found.iter().flatten().count() < self.column_names().len()
    }

    /// Calls `visit` for each row. The first bad row ends the reading, with an error that gives its
    /// line or row number.
    pub fn read(&self, visit: impl FnMut(&Row<'_>) -> Result<(), String>) -> Result<(), Error> {
        let mut rejection = None;
        self.walk(visit, |problem| {
            rejection = Some(problem);
            ControlFlow::Break(())
        })?;
        rejection.map_or(Ok(()), |problem| Err(self.invalid(problem)))
    }

    /// Calls `visit` for each row, skipping the bad ones. Returns what was wrong with each of them.
    pub fn read_skipping_bad_rows(
        &self,
        visit: impl FnMut(&Row<'_>) -> Result<(), String>,
    ) -> Result<Vec<String>, Error> {
        let mut problems = Vec::new();
        self.walk(visit, |problem| {
            problems.push(problem);
            ControlFlow::Continue(())
        })?;
        Ok(problems)
    }

    /// Returns whether the table has a first row, and that row passes `test`.
    pub fn first_row_is(&self, test: impl Fn(&Row<'_>) -> bool) -> bool {
        let conventions = Conventions::new(&*self.source, self.columns);
        let mut passes = false;
        let scanned = self.source.scan(&mut |_, cells| {
            passes = cells.is_ok_and(|cells| test(&Row::new(cells, &conventions)));
            ControlFlow::Break(())
        });
        scanned.is_ok() && passes
    }

    /// Calls `visit` for each row, and `reject` with the problem of each bad row. Stops when
    /// `reject` returns `Break`.
    fn walk(
        &self,
        mut visit: impl FnMut(&Row<'_>) -> Result<(), String>,
        mut reject: impl FnMut(String) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        self.source.header().check(self.columns).map_err(|problem| self.invalid(problem))?;
        let conventions = Conventions::new(&*self.source, self.columns);
        let unit = self.source.position_name();
        let scanned = self.source.scan(&mut |position, cells| {
            interrupt::check();
            match cells.and_then(|cells| visit(&Row::new(cells, &conventions))) {
                Ok(()) => ControlFlow::Continue(()),
                Err(problem) => reject(format!("{unit} {position}: {problem}")),
            }
        });
        scanned.map_err(|problem| self.invalid(problem))
    }

    fn invalid(&self, problem: String) -> Error {
        Error::Invalid { path: self.name.clone(), problem }
    }
}

/// Opens a table file, and calls `visit` for each row.
pub fn read(
    path: &Path,
    columns: &'static [Column],
    visit: impl FnMut(&Row<'_>) -> Result<(), String>,
) -> Result<(), Error> {
    Table::open(path, columns)?.read(visit)
}
