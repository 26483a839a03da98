//! Tables in CSV, JSON Lines and Parquet, as rows of cells. Knows nothing of what the columns mean.

mod arrow_spans;
mod cell;
mod column_orders;
mod conventions;
mod guard;
mod header;
mod markdown;
mod parquet_panics;
mod read_csv;
mod read_jsonl;
mod read_memory;
mod read_parquet;
mod row;
mod source;
mod text;
mod write;

use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use cell::{Cell, Kind};
use conventions::Conventions;
pub use header::Column;
pub use markdown::markdown_text;
pub use parquet_panics::is_catching_panics;
use read_memory::InMemory;
pub use read_memory::MemoryTable;
pub use row::{Row, Snapshot};
use source::Source;
pub use write::{Field, TableFile};

use failfirst_engine::interrupt;

use super::files::{AtPath, FileError};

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
    /// A column that is missing is no error until rows are read.
    pub fn open(path: &Path, columns: &'static [Column]) -> Result<Self, Error> {
        let invalid = |problem: String| Error::Invalid { path: path.to_owned(), problem };
        if !std::fs::metadata(path).at("read", path)?.is_file() {
            return Err(invalid(
                "a table is read twice, so it must be a plain file; save it to one".to_owned(),
            ));
        }
        let mut magic = Vec::new();
        File::open(path).and_then(|file| file.take(4).read_to_end(&mut magic)).at("read", path)?;
        let open = || -> Result<Box<dyn Source>, String> {
            if magic == b"PAR1" || path.extension().is_some_and(|e| e == "parquet") {
                return Ok(Box::new(read_parquet::Parquet::open(path, columns)?));
            }
            let head = text::head(path)?;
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

    /// How many of the required columns it lacks.
    pub fn missing(&self) -> usize {
        self.source.header().missing(self.columns).len()
    }

    /// Whether a column goes by any but the first of its names.
    pub fn uses_alias(&self, column: usize) -> bool {
        let found = self.source.header().found[column].as_ref();
        found.is_some_and(|(_, name)| self.columns[column].rank_of(name) > Some(0))
    }

    /// The names of its columns, wanted or not.
    pub fn column_names(&self) -> &[String] {
        &self.source.header().names
    }

    /// Whether it has a named column that the reader did not ask for.
    pub fn has_unwanted_columns(&self) -> bool {
        self.source.header().found.iter().flatten().count() < self.column_names().len()
    }

    /// Shows `visit` each row. What it rejects ends the reading, and is reported with its place.
    pub fn read(&self, visit: impl FnMut(&Row<'_>) -> Result<(), String>) -> Result<(), Error> {
        let mut rejection = None;
        self.walk(visit, |problem| {
            rejection = Some(problem);
            ControlFlow::Break(())
        })?;
        rejection.map_or(Ok(()), |problem| Err(self.invalid(problem)))
    }

    /// The same, but a bad row costs only itself. Gives what was wrong with each.
    pub fn read_past_problems(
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

    /// Whether there is a first row, and it passes `test`.
    pub fn first_row_is(&self, test: impl Fn(&Row<'_>) -> bool) -> bool {
        let conventions = Conventions::new(&*self.source, self.columns);
        let mut passes = false;
        let scanned = self.source.scan(&mut |_, cells| {
            passes = cells.is_ok_and(|cells| test(&Row::new(cells, &conventions)));
            ControlFlow::Break(())
        });
        scanned.is_ok() && passes
    }

    fn walk(
        &self,
        mut visit: impl FnMut(&Row<'_>) -> Result<(), String>,
        mut reject: impl FnMut(String) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        self.source.header().check(self.columns).map_err(|problem| self.invalid(problem))?;
        let conventions = Conventions::new(&*self.source, self.columns);
        let scanned = self.source.scan(&mut |position, cells| {
            interrupt::check();
            match cells.and_then(|cells| visit(&Row::new(cells, &conventions))) {
                Ok(()) => ControlFlow::Continue(()),
                Err(problem) => {
                    reject(format!("{} {position}: {problem}", self.source.position_name()))
                }
            }
        });
        scanned.map_err(|problem| self.invalid(problem))
    }

    fn invalid(&self, problem: String) -> Error {
        Error::Invalid { path: self.name.clone(), problem }
    }
}

/// Opens a table and shows `visit` each row.
pub fn read(
    path: &Path,
    columns: &'static [Column],
    visit: impl FnMut(&Row<'_>) -> Result<(), String>,
) -> Result<(), Error> {
    Table::open(path, columns)?.read(visit)
}
