//! Writes a table as CSV, JSON Lines or Parquet. The file appears whole, or not at all.

use std::fmt::Write;
use std::io;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use failfirst_extractors::number::DecimalMark;
use parquet::basic::{Compression, ZstdLevel};
use parquet::column::writer::ColumnWriterImpl;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde::Serializer;
use serde_json::{Value, json};

use super::cell::ColumnKind::{Flag, Id, Integer, Label, Number, Text, Time};
use super::cell::{Cell, ColumnKind};
use super::csv_escape;
use super::parquet_footer::declare_type_order;
use crate::common::files::{AtPath, AtomicFile, FileError};

/// The number of rows in a Parquet row group.
const GROUP_ROWS: usize = 128 << 10;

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
trait Sink {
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
    /// A writer that never quotes. We do that, since it cannot be told to quote a single cell.
    writer: csv::Writer<AtomicFile>,
    separator: u8,
    scratch: String,
    /// For each column, whether a reader can already tell that `1.234` holds decimals and not
    /// thousands. Until then, such a number is written as `1.2340`.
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

struct ParquetSink {
    file: AtomicFile,
    /// A writer into memory. Its bytes are moved to `file` after each row group, and the footer is
    /// edited before it follows them.
    writer: SerializedFileWriter<Vec<u8>>,
    columns: Vec<ColumnBuffer>,
}

/// One column's values in the Parquet row group that is being collected.
struct ColumnBuffer {
    /// Parquet's definition level of each row: 1 for a value, 0 for a null.
    levels: Vec<i16>,
    values: Values,
}

enum Values {
    Texts(Vec<ByteArray>),
    Integers(Vec<i64>),
    Numbers(Vec<f64>),
    Flags(Vec<bool>),
}

impl ParquetSink {
    fn new(file: AtomicFile, fields: &[Field]) -> Result<Self, ParquetError> {
        let mut schema = String::new();
        let mut columns = Vec::new();
        for Field { name, kind, .. } in fields {
            let (physical, logical, values) = match kind {
                Text | Id | Label => ("BINARY", "(STRING)", Values::Texts(Vec::new())),
                Integer => ("INT64", "", Values::Integers(Vec::new())),
                Time => ("INT64", "(TIMESTAMP(MICROS,true))", Values::Integers(Vec::new())),
                Number => ("DOUBLE", "", Values::Numbers(Vec::new())),
                Flag => ("BOOLEAN", "", Values::Flags(Vec::new())),
            };
            schema += &format!("OPTIONAL {physical} {name} {logical};");
            columns.push(ColumnBuffer { levels: Vec::new(), values });
        }
        let schema = parse_message_type(&format!("message schema {{ {schema} }}"))?;
        let zstd = Compression::ZSTD(ZstdLevel::default());
        let properties = WriterProperties::builder().set_compression(zstd).build();
        let writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties))?;
        Ok(Self { file, writer, columns })
    }

    fn write_group(&mut self) -> io::Result<()> {
        let mut group = self.writer.next_row_group()?;
        for ColumnBuffer { levels, values } in &mut self.columns {
            let Some(mut column) = group.next_column()? else { break };
            match values {
                Values::Texts(texts) => flush(column.typed::<ByteArrayType>(), texts, levels),
                Values::Integers(integers) => flush(column.typed::<Int64Type>(), integers, levels),
                Values::Numbers(numbers) => flush(column.typed::<DoubleType>(), numbers, levels),
                Values::Flags(flags) => flush(column.typed::<BoolType>(), flags, levels),
            }?;
            column.close()?;
        }
        group.close()?;
        io::Write::write_all(&mut self.file, &take(self.writer.inner_mut()))
    }
}

/// Writes a column's buffered values, and empties the buffers for the next row group.
fn flush<T: DataType>(
    column: &mut ColumnWriterImpl<'_, T>,
    values: &mut Vec<T::T>,
    levels: &mut Vec<i16>,
) -> Result<(), ParquetError> {
    column.write_batch(values, Some(levels), None)?;
    values.clear();
    levels.clear();
    Ok(())
}

impl Sink for ParquetSink {
    fn write(&mut self, row: &[Cell<'_>]) -> io::Result<()> {
        for (ColumnBuffer { levels, values }, cell) in self.columns.iter_mut().zip(row) {
            levels.push((!matches!(cell, Cell::Empty)).into());
            match (values, *cell) {
                (_, Cell::Empty) => {}
                (Values::Texts(texts), Cell::Text(text)) => {
                    // Most columns repeat their last value, and a clone shares its bytes.
                    let same = texts.last().filter(|last| last.data() == text.as_bytes()).cloned();
                    texts.push(same.unwrap_or_else(|| text.into()));
                }
                (Values::Integers(integers), Cell::Integer(integer)) => integers.push(integer),
                (Values::Integers(times), Cell::Time(time)) => times.push(time.as_microsecond()),
                (Values::Numbers(numbers), Cell::Number(number)) => numbers.push(number),
                (Values::Flags(flags), Cell::Flag(flag)) => flags.push(flag),
                _ => return Err(io::Error::other(format!("{cell:?} is not of its column's kind"))),
            }
        }
        if self.columns[0].levels.len() == GROUP_ROWS {
            self.write_group()?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<AtomicFile> {
        if !self.columns[0].levels.is_empty() {
            self.write_group()?;
        }
        let mut file_end = self.writer.into_inner()?;
        declare_type_order(&mut file_end, self.columns.len())?;
        io::Write::write_all(&mut self.file, &file_end)?;
        Ok(self.file)
    }
}
