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
mod read_parquet;
mod row;
mod text;
mod write;

use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

pub use cell::Cell;
use conventions::Conventions;
pub use header::Column;
use header::Header;
pub use markdown::markdown_text;
pub use parquet_panics::is_catching_panics;
pub use row::{Row, Snapshot};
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    /// Text, but in a column of whole numbers `1,002` and `1002.0` are `1002`.
    Id,
    /// The same, but `1.0` stays as it is, since it may be a version.
    Label,
    Integer,
    Number,
    Time,
    Flag,
}

/// A table file in one format.
trait Source {
    fn header(&self) -> &Header;

    /// What a position in the file is called: a line, or a row.
    fn unit(&self) -> &'static str;

    /// Whether the format itself shows that a point is the decimal mark.
    fn implies_decimal_point(&self) -> bool;

    /// Shows each row's position, and its cells in the wanted columns or what is wrong with it.
    fn scan(&self, visit: &mut Visit<'_>) -> Result<(), String>;
}

type Visit<'a> = dyn FnMut(u64, Result<&[Cell<'_>], String>) -> ControlFlow<()> + 'a;

/// A table file of which only the header has been read.
pub struct Table {
    path: PathBuf,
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
        Ok(Self { path: path.to_owned(), columns, source: open().map_err(invalid)? })
    }

    pub fn path(&self) -> &Path {
        &self.path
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
                Err(problem) => reject(format!("{} {position}: {problem}", self.source.unit())),
            }
        });
        scanned.map_err(|problem| self.invalid(problem))
    }

    fn invalid(&self, problem: String) -> Error {
        Error::Invalid { path: self.path.clone(), problem }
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
