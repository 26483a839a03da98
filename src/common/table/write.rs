//! Writes a table as CSV, JSON Lines or Parquet. The file appears whole, or not at all.

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use failfirst_extractors::number::DecimalMark;
use serde::Serializer;
use serde_json::{Value, json};

use super::cell::ColumnKind::{Flag, Id, Integer, Label, Number, Text, Time};
use super::cell::{Cell, ColumnKind};
use super::csv_escape;
use super::write_parquet::ParquetSink;
use crate::common::files::{AtPath, AtomicFile, FileError};

/// The name, kind and description of a column that is written.
#[derive(Clone, Copy)]
pub struct Field {
    /// The column's name in the header.
    pub name: &'static str,
    /// The kind of value that the column holds.
    pub kind: ColumnKind,
    about: &'static str,
}

impl Field {
    /// Returns a field with no description.
    pub const fn new(name: &'static str, kind: ColumnKind) -> Self {
        Self { name, kind, about: "" }
    }

    /// Sets the description that the table's schema gives for the column.
    #[must_use]
    pub const fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    /// Describes the fields as a Frictionless Table Schema.
    pub fn table_schema(fields: &[Self]) -> Value {
        let describe = |field: &Self| {
            let kind = match field.kind {
                Text | Id | Label => "string",
                Integer => "integer",
                Number => "number",
                Time => "datetime",
                Flag => "boolean",
            };
            json!({"name": field.name, "type": kind, "description": field.about})
        };
        json!({"fields": fields.iter().map(describe).collect::<Vec<_>>()})
    }
}

/// Writes a table row by row. The file appears at its path only when it is finished.
pub struct TableWriter {
    path: PathBuf,
    sink: Box<dyn Sink>,
}

/// Encodes rows in one storage format, into a temporary file.
pub(super) trait Sink {
    fn write(&mut self, row: &[Cell<'_>]) -> io::Result<()>;

    /// Writes anything that is buffered, and returns the complete temporary file.
    fn finish(self: Box<Self>) -> io::Result<AtomicFile>;
}

impl TableWriter {
    /// Starts a CSV file, and writes its header.
    pub fn csv(path: &Path, fields: &[Field], separator: u8) -> Result<Self, FileError> {
        let mut writer = csv::WriterBuilder::new()
            .delimiter(separator)
            .quote_style(csv::QuoteStyle::Never)
            .from_writer(AtomicFile::beside(path)?);
        writer.write_record(fields.iter().map(|field| field.name)).at("write", path)?;
        let mark_is_clear = vec![separator == b','; fields.len()];
        let sink = CsvSink { writer, separator, scratch: String::new(), mark_is_clear };
        Ok(Self { path: path.to_owned(), sink: Box::new(sink) })
    }

    /// Starts a JSON Lines file, with an object for each row.
    pub fn json_lines(path: &Path, fields: &[Field]) -> Result<Self, FileError> {
        let keys = fields.iter().map(|field| field.name).collect();
        let sink = JsonSink { file: AtomicFile::beside(path)?, keys };
        Ok(Self { path: path.to_owned(), sink: Box::new(sink) })
    }

    /// Starts a Parquet file, compressed with zstd.
    pub fn parquet(path: &Path, fields: &[Field]) -> Result<Self, FileError> {
        let sink = ParquetSink::new(AtomicFile::beside(path)?, fields).at("write", path)?;
        Ok(Self { path: path.to_owned(), sink: Box::new(sink) })
    }

    /// Writes one row. Each cell must be of its field's kind, or empty.
    pub fn write(&mut self, row: &[Cell<'_>]) -> Result<(), FileError> {
        failfirst_engine::interrupt::check();
        self.sink.write(row).at("write", &self.path)
    }

    /// Completes the file, and moves it to its path.
    pub fn finish(self) -> Result<(), FileError> {
        self.sink.finish().at("write", &self.path)?.publish(&self.path)
    }
}

struct CsvSink {
    /// The CSV writer, set never to quote. Cells are quoted before they reach it, since it cannot
    /// be told to quote a single cell.
    writer: csv::Writer<AtomicFile>,
    separator: u8,
    scratch: String,
    /// For each column, whether a number has been written that shows the point to be a decimal mark
    /// and not a thousands separator. Until then, a number such as `1.234` is written as `1.2340`.
    mark_is_clear: Vec<bool>,
}

impl Sink for CsvSink {
    fn write(&mut self, row: &[Cell<'_>]) -> io::Result<()> {
        for (cell, mark_is_clear) in row.iter().zip(&mut self.mark_is_clear) {
            self.scratch.clear();
            match cell {
                Cell::Empty => {}
                Cell::Text(text) => {
                    let (before, after) = csv_escape::apostrophes(text);
                    self.scratch.extend([before, text, after]);
                    if csv_escape::needs_quotes(text, self.separator) {
                        self.scratch = format!("\"{}\"", self.scratch.replace('"', "\"\""));
                    }
                }
                _ => write!(self.scratch, "{cell}").map_err(io::Error::other)?,
            }
            if !*mark_is_clear && matches!(cell, Cell::Number(_)) && self.scratch.contains('.') {
                self.scratch.extend(DecimalMark::detect(&self.scratch).is_none().then_some('0'));
                *mark_is_clear = true;
            }
            self.writer.write_field(&self.scratch)?;
        }
        Ok(self.writer.write_record(None::<&[u8]>)?)
    }

    fn finish(self: Box<Self>) -> io::Result<AtomicFile> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

struct JsonSink {
    file: AtomicFile,
    keys: Vec<&'static str>,
}

impl Sink for JsonSink {
    fn write(&mut self, row: &[Cell<'_>]) -> io::Result<()> {
        serde_json::Serializer::new(&mut self.file).collect_map(self.keys.iter().zip(row))?;
        io::Write::write_all(&mut self.file, b"\n")
    }

    fn finish(self: Box<Self>) -> io::Result<AtomicFile> {
        Ok(self.file)
    }
}
