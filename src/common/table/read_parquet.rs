//! Parquet, a batch of rows at a time, decoding only the wanted columns.

use std::fmt::Display;
use std::fs::File;
use std::path::Path;

use foldhash::HashMap;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, ByteArrayType, DataType};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::arrow_spans;
use super::cell::Cell;
use super::header::{Column, Header};
use super::parquet_panics::catch_panic;
use super::source::{Source, Visit};

const BATCH_ROWS: usize = 1024;

pub(super) struct Parquet {
    file: SerializedFileReader<File>,
    header: Header,
    /// For each column of time spans, how many of its counts make a second.
    spans: HashMap<String, f64>,
}

impl Parquet {
    pub(super) fn open(path: &Path, columns: &[Column]) -> Result<Self, String> {
        let file = File::open(path).map_err(|cause| cause.to_string())?;
        let file = catch_panic(|| SerializedFileReader::new(file)).map_err(damaged)?;
        let metadata = file.metadata().file_metadata();
        let leaves = metadata.schema_descr().columns();
        // A list or a structure is not a column of cells, whatever its leaves are called.
        let names = leaves.iter().map(|leaf| {
            if leaf.path().parts().len() == 1 && leaf.max_rep_level() == 0 {
                leaf.name()
            } else {
                ""
            }
        });
        let header = Header::locate(columns, names);
        let mut notes = metadata.key_value_metadata().into_iter().flatten();
        let schema = notes.find(|note| note.key == arrow_spans::KEY);
        let spans = schema.and_then(|note| note.value.as_deref()).map(arrow_spans::counts_a_second);
        let spans =
            spans.transpose().map_err(|cause| damaged(format!("Arrow's schema: {cause}")))?;
        Ok(Self { file, header, spans: spans.unwrap_or_default() })
    }

    fn scan_groups(&self, visit: &mut Visit<'_>) -> Result<(), ParquetError> {
        let schema = self.file.metadata().file_metadata().schema_descr();
        let mut position = 0;
        for group in 0..self.file.num_row_groups() {
            let group = catch_panic(|| self.file.get_row_group(group))?;
            let mut readers = Vec::new();
            for (column, found) in self.header.found.iter().enumerate() {
                if let Some((leaf, _)) = *found {
                    readers.push((
                        column,
                        Meaning::of(&schema.column(leaf), &self.spans),
                        catch_panic(|| group.get_column_reader(leaf))?,
                    ));
                }
            }
            let mut left = usize::try_from(group.metadata().num_rows())?;
            while left > 0 {
                let rows = left.min(BATCH_ROWS);
                left -= rows;
                let batches = readers.iter_mut().map(|(column, meaning, reader)| {
                    Ok((*column, catch_panic(|| Batch::read(reader, *meaning, rows))?))
                });
                let batches: Vec<(usize, Batch)> = batches.collect::<Result<_, ParquetError>>()?;
                let mut cells = vec![Cell::Empty; self.header.found.len()];
                for row in 0..rows {
                    for (column, batch) in &batches {
                        cells[*column] = batch.cell(row);
                    }
                    position += 1;
                    if visit(position, Ok(&cells)).is_break() {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }
}

impl Source for Parquet {
    fn header(&self) -> &Header {
        &self.header
    }

    fn position_name(&self) -> &'static str {
        "row"
    }

    fn scan(&self, visit: &mut Visit<'_>) -> Result<(), String> {
        self.scan_groups(visit).map_err(damaged)
    }
}

fn damaged(cause: impl Display) -> String {
    format!(
        "it is cut off, damaged, or not Parquet as failfirst reads it ({cause}); write or fetch it again"
    )
}

/// What a column's stored values stand for.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Plain,
    Time { nanoseconds_each: i64 },
    Span { counts_a_second: f64 },
    Decimal { scale: i32 },
    Interval,
}

impl Meaning {
    fn of(column: &ColumnDescriptor, spans: &HashMap<String, f64>) -> Self {
        let span = |counts_a_second: f64| Self::Span { counts_a_second };
        let time = |nanoseconds_each: i64| Self::Time { nanoseconds_each };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(stamp)), _) if stamp.unit == TimeUnit::NANOS => time(1),
            (_, ConvertedType::TIMESTAMP_MICROS) => time(1_000),
            (_, ConvertedType::TIMESTAMP_MILLIS) => time(1_000_000),
            (_, ConvertedType::DATE) => time(86_400_000_000_000),
            (_, ConvertedType::DECIMAL) => Self::Decimal { scale: column.type_scale() },
            // A time of day, which is how fastparquet stores a span.
            (Some(LogicalType::Time(of_day)), _) if of_day.unit == TimeUnit::NANOS => span(1e9),
            (_, ConvertedType::TIME_MICROS) => span(1e6),
            (_, ConvertedType::TIME_MILLIS) => span(1e3),
            (_, ConvertedType::INTERVAL) => Self::Interval,
            _ => spans.get(column.name()).copied().map_or(Self::Plain, span),
        }
    }

    fn integer(self, value: i64) -> Cell<'static> {
        match self {
            Self::Plain | Self::Interval => Cell::Integer(value),
            Self::Span { counts_a_second } => Cell::Span(value as f64 / counts_a_second),
            Self::Time { nanoseconds_each } => Cell::since_epoch(value, nanoseconds_each),
            Self::Decimal { scale } => Cell::Number(value as f64 / 10_f64.powi(scale)),
        }
    }

    /// A decimal stored as bytes: big-endian, in two's complement.
    fn bytes(self, bytes: &[u8]) -> Cell<'static> {
        let sign = if bytes.first().is_some_and(|&byte| byte >= 0x80) { -1 } else { 0 };
        self.integer(
            bytes.iter().fold(sign, |value: i64, &byte| {
                value.saturating_mul(256).saturating_add(byte.into())
            }),
        )
    }
}

/// DuckDB's time span: months of 30 days, days and milliseconds.
fn interval(bytes: &[u8]) -> Cell<'static> {
    const MILLISECONDS_EACH: [f64; 3] = [30.0 * 86_400e3, 86_400e3, 1.0];
    let counts = bytes.as_chunks().0.iter().map(|&count| f64::from(u32::from_le_bytes(count)));
    let milliseconds: f64 = counts.zip(MILLISECONDS_EACH).map(|(count, each)| count * each).sum();
    Cell::Span(milliseconds / 1e3)
}

enum Batch {
    Values(Vec<Cell<'static>>),
    /// Each run of equal texts once, and each row's place among them.
    Texts(Vec<String>, Vec<usize>),
}

impl Batch {
    fn read(
        reader: &mut ColumnReader,
        meaning: Meaning,
        rows: usize,
    ) -> Result<Self, ParquetError> {
        // pandas stores a missing number as NaN.
        let number = |number: f64| if number.is_nan() { Cell::Empty } else { Cell::Number(number) };
        let is_decimal = matches!(meaning, Meaning::Decimal { .. });
        let empty = Cell::Empty;
        let values = match reader {
            ColumnReader::BoolColumnReader(r) => decode(r, rows, empty, Cell::Flag),
            ColumnReader::Int32ColumnReader(r) => {
                decode(r, rows, empty, |value| meaning.integer(value.into()))
            }
            ColumnReader::Int64ColumnReader(r) => {
                decode(r, rows, empty, |value| meaning.integer(value))
            }
            ColumnReader::Int96ColumnReader(r) => {
                decode(r, rows, empty, |value| Cell::since_epoch(value.to_nanos(), 1))
            }
            ColumnReader::FloatColumnReader(r) => {
                decode(r, rows, empty, |value| number(value.into()))
            }
            ColumnReader::DoubleColumnReader(r) => decode(r, rows, empty, number),
            ColumnReader::FixedLenByteArrayColumnReader(r) if is_decimal => {
                decode(r, rows, empty, |value| meaning.bytes(value.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(r) if meaning == Meaning::Interval => {
                decode(r, rows, empty, |value| interval(value.data()))
            }
            ColumnReader::ByteArrayColumnReader(r) if is_decimal => {
                decode(r, rows, empty, |value| meaning.bytes(value.data()))
            }
            ColumnReader::ByteArrayColumnReader(r) => {
                return Self::texts(r, rows);
            }
            ColumnReader::FixedLenByteArrayColumnReader(_) => {
                Err(ParquetError::NYI("columns of raw bytes".to_owned()))
            }
        };
        values.map(Self::Values)
    }

    fn texts(
        reader: &mut ColumnReaderImpl<ByteArrayType>,
        rows: usize,
    ) -> Result<Self, ParquetError> {
        // Place 0 is for the gaps.
        let mut runs = vec![ByteArray::from("")];
        let place = |bytes: ByteArray| {
            if runs.last() != Some(&bytes) {
                runs.push(bytes);
            }
            runs.len() - 1
        };
        let places = decode(reader, rows, 0, place)?;
        let texts = runs.iter().map(|bytes| bytes.as_utf8().map(str::to_owned));
        Ok(Self::Texts(texts.collect::<Result<_, _>>()?, places))
    }

    fn cell(&self, row: usize) -> Cell<'_> {
        match self {
            Self::Values(cells) => cells[row],
            Self::Texts(texts, places) => {
                Cell::text(Some(texts[places[row]].as_str()).filter(|text| !text.is_empty()))
            }
        }
    }
}

/// Exactly `rows` values, with `null` in the gaps.
fn decode<T: DataType, V: Clone>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    null: V,
    convert: impl FnMut(T::T) -> V,
) -> Result<Vec<V>, ParquetError> {
    let mut levels = Vec::with_capacity(rows);
    let mut values = Vec::with_capacity(rows);
    let (read, present, _) = reader.read_records(rows, Some(&mut levels), None, &mut values)?;
    let mut values = values.into_iter().map(convert);
    let column: Vec<V> = if present == read {
        values.collect()
    } else {
        levels
            .iter()
            .filter_map(|&level| if level > 0 { values.next() } else { Some(null.clone()) })
            .collect()
    };
    if column.len() == rows {
        Ok(column)
    } else {
        Err(ParquetError::EOF("a column ends early".to_owned()))
    }
}
