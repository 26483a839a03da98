//! Tables in CSV and Parquet, as rows of cells. Knows nothing of what the columns mean.

mod cell;
mod read_csv;
mod read_parquet;
mod row;
mod write;

use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

pub use cell::Cell;
use row::Conventions;
pub use row::{Row, Snapshot};
pub use write::{Field, TableFile};

use crate::files::{AtPath, FileError};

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
    Integer,
    Number,
    Time,
    Flag,
}

/// A column that a reader wants.
pub struct Column {
    /// What it may be called, best first. Letter case, spaces and punctuation do not matter.
    names: &'static [&'static str],
    kind: Kind,
    required: bool,
}

impl Column {
    pub const fn required(names: &'static [&'static str], kind: Kind) -> Self {
        Self { names, kind, required: true }
    }

    pub const fn optional(names: &'static [&'static str], kind: Kind) -> Self {
        Self { names, kind, required: false }
    }
}

/// Where the wanted columns are in a file.
struct Header {
    /// For each wanted column, its place and its name in the file.
    found: Vec<Option<(usize, String)>>,
}

impl Header {
    fn locate<'a>(columns: &[Column], names: impl Iterator<Item = &'a str>) -> Self {
        let plain = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
        let names: Vec<(&str, String)> = names.map(|name| (name.trim(), plain(name))).collect();
        let find = |wanted: &&str| {
            let wanted = plain(wanted);
            names
                .iter()
                .position(|(_, name)| *name == wanted)
                .map(|place| (place, names[place].0.to_owned()))
        };
        Self { found: columns.iter().map(|column| column.names.iter().find_map(find)).collect() }
    }

    fn missing<'a>(&self, columns: &'a [Column]) -> Vec<&'a Column> {
        let absent = columns
            .iter()
            .zip(&self.found)
            .filter(|(column, found)| column.required && found.is_none());
        absent.map(|(column, _)| column).collect()
    }

    fn check(self, columns: &[Column]) -> Result<Self, String> {
        let describe = |column: &&Column| match column.names {
            [name, other, ..] => format!("\"{name}\" (or \"{other}\")"),
            names => format!("\"{}\"", names.concat()),
        };
        match self.missing(columns).iter().map(describe).collect::<Vec<_>>().as_slice() {
            [] => Ok(self),
            [one] => {
                Err(format!("the column {one} is missing; add it, or rename the one that holds it"))
            }
            several => Err(format!("no header with the columns {} was found", several.join(", "))),
        }
    }
}

/// A table file in one format.
trait Source {
    fn header(&self) -> &Header;

    /// What a position in the file is called: a line, or a row.
    fn unit(&self) -> &'static str;

    /// Whether the format itself shows that a point is the decimal mark.
    fn implies_decimal_point(&self) -> bool;

    /// Shows each row's position, and its cells in the wanted columns.
    fn scan(&self, visit: &mut Visit<'_>) -> Result<(), String>;
}

type Visit<'a> = dyn FnMut(u64, &[Cell<'_>]) -> ControlFlow<()> + 'a;

/// Shows `visit` each row of a CSV or Parquet file. What it rejects is reported with its place.
pub fn read(
    path: &Path,
    columns: &'static [Column],
    mut visit: impl FnMut(&Row<'_>) -> Result<(), String>,
) -> Result<(), Error> {
    let invalid = |problem: String| Error::Invalid { path: path.to_owned(), problem };
    if !std::fs::metadata(path).at("read", path)?.is_file() {
        return Err(invalid(
            "a dataset is read twice, so it must be a plain file; save it to one".to_owned(),
        ));
    }
    let mut magic = Vec::new();
    File::open(path).and_then(|file| file.take(4).read_to_end(&mut magic)).at("read", path)?;
    let source: Box<dyn Source> =
        if magic == b"PAR1" || path.extension().is_some_and(|e| e == "parquet") {
            Box::new(read_parquet::Parquet::open(path, columns).map_err(invalid)?)
        } else {
            Box::new(read_csv::Csv::open(path, columns).map_err(invalid)?)
        };

    let conventions = Conventions::judge(&*source, columns).map_err(invalid)?;
    let mut rejection = None;
    let scanned = source.scan(&mut |position, cells| match visit(&Row::new(
        cells,
        source.header(),
        &conventions,
    )) {
        Ok(()) => ControlFlow::Continue(()),
        Err(problem) => {
            rejection = Some(format!("{} {position}: {problem}", source.unit()));
            ControlFlow::Break(())
        }
    });
    scanned.and(rejection.map_or(Ok(()), Err)).map_err(invalid)
}
