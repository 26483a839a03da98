//! Writes a table as Parquet. One row group is encoded on a thread while the next is collected.

use std::io;
use std::mem::{swap, take};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use parquet::basic::{Compression, ZstdLevel};
use parquet::column::writer::ColumnWriterImpl;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::cell::Cell;
use super::cell::ColumnKind::{Flag, Id, Integer, Label, Number, Text, Time};
use super::parquet_footer::declare_type_order;
use super::write::{Field, Sink};
use crate::common::files::AtomicFile;

/// The number of rows in a Parquet row group.
const GROUP_ROWS: usize = 128 << 10;

/// Collects rows into row groups, and writes each one to a file once it is encoded.
pub(super) struct ParquetSink {
    file: AtomicFile,
    columns: Vec<ColumnBuffer>,
    /// The thread that encodes the previous row group. It is `None` only after an error.
    encoding: Option<JoinHandle<Result<Encoder, ParquetError>>>,
}

/// Encodes buffered table rows as one Parquet row group at a time.
struct Encoder {
    /// A Parquet writer whose output goes to memory. Its bytes are moved to the file after each row
    /// group, which lets the footer be edited before it is written to the file.
    writer: SerializedFileWriter<Vec<u8>>,
    columns: Vec<ColumnBuffer>,
}

/// One column's values in the Parquet row group that is being collected.
#[derive(Clone)]
struct ColumnBuffer {
    /// Parquet's definition level of each row: 1 for a value, 0 for a null.
    levels: Vec<i16>,
    values: Values,
}

#[derive(Clone)]
enum Values {
    Texts(Vec<ByteArray>),
    Integers(Vec<i64>),
    Numbers(Vec<f64>),
    Flags(Vec<bool>),
}

impl ParquetSink {
    pub(super) fn new(file: AtomicFile, fields: &[Field]) -> io::Result<Self> {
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
        let encoding = Encoder { writer, columns: columns.clone() }.start()?;
        Ok(Self { file, columns, encoding: Some(encoding) })
    }

    /// Waits until the previous row group is encoded, and writes it to the file. Then returns the
    /// encoder, loaded with the rows that were collected meanwhile.
    fn next_encoder(&mut self) -> io::Result<Encoder> {
        let encoding = self.encoding.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let mut encoder = encoding.join().unwrap_or_else(|panic| resume_unwind(panic))?;
        io::Write::write_all(&mut self.file, &take(encoder.writer.inner_mut()))?;
        swap(&mut self.columns, &mut encoder.columns);
        Ok(encoder)
    }
}

impl Encoder {
    fn start(self) -> io::Result<JoinHandle<Result<Self, ParquetError>>> {
        thread::Builder::new().spawn(|| self.encode())
    }

    fn encode(mut self) -> Result<Self, ParquetError> {
        if self.columns[0].levels.is_empty() {
            return Ok(self);
        }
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
        Ok(self)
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
            self.encoding = Some(self.next_encoder()?.start()?);
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<AtomicFile> {
        let mut file_end = self.next_encoder()?.encode()?.writer.into_inner()?;
        declare_type_order(&mut file_end, self.columns.len())?;
        io::Write::write_all(&mut self.file, &file_end)?;
        Ok(self.file)
    }
}
