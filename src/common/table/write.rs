//! Writes a table as CSV, JSON Lines or Parquet. The file appears whole, or not at all.

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use failfirst_extractors::number::DecimalMark;
use parquet::basic::{Compression, ZstdLevel};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde::Serializer;
use serde_json::{Value, json};

use super::cell::{Cell, Kind};
use super::column_orders::declare_type_order;
use super::guard;
use crate::common::files::{AtPath, Draft, FileError};

const GROUP_ROWS: usize = 128 << 10;

/// A column to write.
#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub kind: Kind,
    about: &'static str,
}

impl Field {
    pub const fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, about: "" }
    }

    #[must_use]
    pub const fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    /// The fields as a Frictionless Table Schema.
    pub fn table_schema(fields: &[Self]) -> Value {
        let describe = |field: &Self| {
            let kind = match field.kind {
                Kind::Text | Kind::Id | Kind::Label => "string",
                Kind::Integer => "integer",
                Kind::Number => "number",
                Kind::Time => "datetime",
                Kind::Flag => "boolean",
            };
            json!({"name": field.name, "type": kind, "description": field.about})
        };
        json!({"fields": fields.iter().map(describe).collect::<Vec<_>>()})
    }
}

pub struct TableFile {
    path: PathBuf,
    sink: Box<dyn Sink>,
}

trait Sink {
    fn write(&mut self, row: &[Cell<'_>]) -> io::Result<()>;

    fn finish(self: Box<Self>) -> io::Result<Draft>;
}

impl TableFile {
    pub fn csv(path: &Path, fields: &[Field], separator: u8) -> Result<Self, FileError> {
        let mut writer = csv::WriterBuilder::new()
            .delimiter(separator)
            .quote_style(csv::QuoteStyle::Never)
            .from_writer(Draft::beside(path)?);
        writer.write_record(fields.iter().map(|field| field.name)).at("write", path)?;
        let mark_is_clear = vec![separator == b','; fields.len()];
        let sink = CsvSink { writer, separator, scratch: String::new(), mark_is_clear };
        Ok(Self { path: path.to_owned(), sink: Box::new(sink) })
    }

    pub fn json_lines(path: &Path, fields: &[Field]) -> Result<Self, FileError> {
        let keys = fields.iter().map(|field| field.name).collect();
        let sink = JsonSink { draft: Draft::beside(path)?, keys };
        Ok(Self { path: path.to_owned(), sink: Box::new(sink) })
    }

    pub fn parquet(path: &Path, fields: &[Field]) -> Result<Self, FileError> {
        let sink = ParquetSink::new(Draft::beside(path)?, fields).at("write", path)?;
        Ok(Self { path: path.to_owned(), sink: Box::new(sink) })
    }

    /// The cells must be of their fields' kinds, or empty.
    pub fn write(&mut self, row: &[Cell<'_>]) -> Result<(), FileError> {
        failfirst_engine::interrupt::check();
        self.sink.write(row).at("write", &self.path)
    }

    pub fn finish(self) -> Result<(), FileError> {
        self.sink.finish().at("write", &self.path)?.publish(&self.path)
    }
}

struct CsvSink {
    /// Quoting is left to us, since the crate cannot be told to quote one cell.
    writer: csv::Writer<Draft>,
    separator: u8,
    scratch: String,
    /// For each column, whether a reader can already tell that `1.234` holds decimals, not thousands.
    mark_is_clear: Vec<bool>,
}

impl Sink for CsvSink {
    fn write(&mut self, row: &[Cell<'_>]) -> io::Result<()> {
        for (cell, mark_is_clear) in row.iter().zip(&mut self.mark_is_clear) {
            self.scratch.clear();
            let (before, after) =
                if let Cell::Text(text) = cell { guard::around(text) } else { ("", "") };
            write!(self.scratch, "{before}{cell}{after}").map_err(io::Error::other)?;
            if !*mark_is_clear && matches!(cell, Cell::Number(_)) && self.scratch.contains('.') {
                self.scratch.extend(DecimalMark::shown_by(&self.scratch).is_none().then_some('0'));
                *mark_is_clear = true;
            }
            if let Cell::Text(text) = cell
                && guard::needs_quotes(text, self.separator)
            {
                self.scratch = format!("\"{}\"", self.scratch.replace('"', "\"\""));
            }
            self.writer.write_field(&self.scratch)?;
        }
        Ok(self.writer.write_record(None::<&[u8]>)?)
    }

    fn finish(self: Box<Self>) -> io::Result<Draft> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

struct JsonSink {
    draft: Draft,
    keys: Vec<&'static str>,
}

impl Sink for JsonSink {
    fn write(&mut self, row: &[Cell<'_>]) -> io::Result<()> {
        serde_json::Serializer::new(&mut self.draft).collect_map(self.keys.iter().zip(row))?;
        io::Write::write_all(&mut self.draft, b"\n")
    }

    fn finish(self: Box<Self>) -> io::Result<Draft> {
        Ok(self.draft)
    }
}

struct ParquetSink {
    draft: Draft,
    /// Its bytes are moved to the draft after each row group, so that the footer can be edited.
    writer: SerializedFileWriter<Vec<u8>>,
    columns: Vec<Buffer>,
}

/// One column of the row group being gathered.
struct Buffer {
    /// 1 for a value, 0 for a gap.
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
    fn new(draft: Draft, fields: &[Field]) -> Result<Self, ParquetError> {
        let mut schema = String::new();
        let mut columns = Vec::new();
        for Field { name, kind, .. } in fields {
            let (stored, meaning, values) = match kind {
                Kind::Text | Kind::Id | Kind::Label => {
                    ("BINARY", "(STRING)", Values::Texts(Vec::new()))
                }
                Kind::Integer => ("INT64", "", Values::Integers(Vec::new())),
                Kind::Time => ("INT64", "(TIMESTAMP(MICROS,true))", Values::Integers(Vec::new())),
                Kind::Number => ("DOUBLE", "", Values::Numbers(Vec::new())),
                Kind::Flag => ("BOOLEAN", "", Values::Flags(Vec::new())),
            };
            schema += &format!("OPTIONAL {stored} {name} {meaning};");
            columns.push(Buffer { levels: Vec::new(), values });
        }
        let schema = parse_message_type(&format!("message schema {{ {schema} }}"))?;
        let properties =
            WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default()));
        let writer =
            SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties.build()))?;
        Ok(Self { draft, writer, columns })
    }

    fn write_group(&mut self) -> io::Result<()> {
        let mut group = self.writer.next_row_group()?;
        for Buffer { levels, values } in &mut self.columns {
            let Some(mut column) = group.next_column()? else { break };
            let levels = std::mem::take(levels);
            let levels = Some(levels.as_slice());
            match values {
                Values::Texts(v) => {
                    column.typed::<ByteArrayType>().write_batch(&std::mem::take(v), levels, None)
                }
                Values::Integers(v) => {
                    column.typed::<Int64Type>().write_batch(&std::mem::take(v), levels, None)
                }
                Values::Numbers(v) => {
                    column.typed::<DoubleType>().write_batch(&std::mem::take(v), levels, None)
                }
                Values::Flags(v) => {
                    column.typed::<BoolType>().write_batch(&std::mem::take(v), levels, None)
                }
            }?;
            column.close()?;
        }
        group.close()?;
        io::Write::write_all(&mut self.draft, &std::mem::take(self.writer.inner_mut()))
    }
}

impl Sink for ParquetSink {
    fn write(&mut self, row: &[Cell<'_>]) -> io::Result<()> {
        for (Buffer { levels, values }, &cell) in self.columns.iter_mut().zip(row) {
            levels.push((cell != Cell::Empty).into());
            match (values, cell) {
                (_, Cell::Empty) => {}
                (Values::Texts(texts), Cell::Text(text)) => {
                    // Most columns repeat their last value, and a clone shares its bytes.
                    let same = texts.last().filter(|last| last.data() == text.as_bytes()).cloned();
                    texts.push(same.unwrap_or_else(|| text.into()));
                }
                (Values::Integers(integers), Cell::Integer(integer)) => integers.push(integer),
                (Values::Integers(integers), Cell::Time(time)) => {
                    integers.push(time.as_microsecond())
                }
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

    fn finish(mut self: Box<Self>) -> io::Result<Draft> {
        if !self.columns[0].levels.is_empty() {
            self.write_group()?;
        }
        let mut file_end = self.writer.into_inner()?;
        declare_type_order(&mut file_end, self.columns.len())?;
        io::Write::write_all(&mut self.draft, &file_end)?;
        Ok(self.draft)
    }
}
