//! Reads Parquet, a batch of rows at a time, decoding only the columns that the caller asked for.

use std::fmt::Display;
use std::fs::File;
use std::path::Path;

use foldhash::HashMap;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, ByteArrayType, DataType};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::cell::Cell;
use super::header::{Column, Header};
use super::parquet_durations;
use super::parquet_panics::catch_panic;
use super::reader_trait::{Source, Visit};

const BATCH_ROWS: usize = 1024;

/// A Parquet file whose footer has been read.
pub(super) struct Parquet {
    file: SerializedFileReader<File>,
    header: Header,
    /// How many of its stored units make a second, for each duration column by name: 1000 for
    /// milliseconds.
    durations: HashMap<String, f64>,
}

impl Parquet {
    pub(super) fn open(path: &Path, columns: &[Column]) -> Result<Self, String> {
        let file = File::open(path).map_err(|cause| cause.to_string())?;
        let file = catch_panic(|| SerializedFileReader::new(file)).map_err(damaged)?;
        let metadata = file.metadata().file_metadata();
        let leaves = metadata.schema_descr().columns();
        // A list or a structure is not a column of cells, whatever its leaves are called.
        let is_flat =
            |leaf: &ColumnDescriptor| leaf.path().parts().len() == 1 && leaf.max_rep_level() == 0;
        let names = leaves.iter().map(|leaf| if is_flat(leaf) { leaf.name() } else { "" });
        let header = Header::locate(columns, names);
        let mut entries = metadata.key_value_metadata().into_iter().flatten();
        let schema = entries.find(|entry| entry.key == parquet_durations::KEY);
        let encoded = schema.and_then(|entry| entry.value.as_deref());
        let durations = encoded.map(parquet_durations::units_per_second).transpose();
        let durations = durations.map_err(|cause| damaged(format!("Arrow's schema: {cause}")))?;
        Ok(Self { file, header, durations: durations.unwrap_or_default() })
    }

    fn scan_groups(&self, visit: &mut Visit<'_>) -> Result<()> {
        let schema = self.file.metadata().file_metadata().schema_descr();
        let mut position = 0;
        for group in 0..self.file.num_row_groups() {
            let group = catch_panic(|| self.file.get_row_group(group))?;
            let mut readers = Vec::new();
            for (column, found) in self.header.found.iter().enumerate() {
                let Some((leaf, _)) = *found else { continue };
                let value_type = ValueType::of(&schema.column(leaf), &self.durations);
                readers.push((column, value_type, catch_panic(|| group.get_column_reader(leaf))?));
            }
            let mut left = usize::try_from(group.metadata().num_rows())?;
            while left > 0 {
                let rows = left.min(BATCH_ROWS);
                left -= rows;
                let batches = readers.iter_mut().map(|(column, value_type, reader)| {
                    Ok((*column, catch_panic(|| Batch::read(reader, *value_type, rows))?))
                });
                let batches: Vec<(usize, Batch)> = batches.collect::<Result<_>>()?;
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

    fn scan(&self, visit: &mut Visit<'_>) -> Result<(), String> {
        self.scan_groups(visit).map_err(damaged)
    }
}

fn damaged(cause: impl Display) -> String {
    format!(
        "it is cut off, damaged, or not Parquet as failfirst reads it ({cause}); write or fetch it again"
    )
}

/// How to interpret the integers or bytes that a Parquet column stores.
#[derive(Clone, Copy, PartialEq)]
enum ValueType {
    Plain,
    Unsigned32,
    Time { unit_nanoseconds: i64 },
    Duration { units_per_second: f64 },
    Decimal { scale: i32 },
    Interval,
}

impl ValueType {
    fn of(column: &ColumnDescriptor, durations: &HashMap<String, f64>) -> Self {
        let duration = |units_per_second: f64| Self::Duration { units_per_second };
        let time = |unit_nanoseconds: i64| Self::Time { unit_nanoseconds };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(stamp)), _) if stamp.unit == TimeUnit::NANOS => time(1),
            (_, ConvertedType::TIMESTAMP_MICROS) => time(1_000),
            (_, ConvertedType::TIMESTAMP_MILLIS) => time(1_000_000),
            (_, ConvertedType::DATE) => time(86_400_000_000_000),
            (_, ConvertedType::DECIMAL) => Self::Decimal { scale: column.type_scale() },
            // A time of day, which is how fastparquet stores a duration.
            (Some(LogicalType::Time(of_day)), _) if of_day.unit == TimeUnit::NANOS => duration(1e9),
            (_, ConvertedType::TIME_MICROS) => duration(1e6),
            (_, ConvertedType::TIME_MILLIS) => duration(1e3),
            (_, ConvertedType::UINT_32) => Self::Unsigned32,
            (_, ConvertedType::INTERVAL) => Self::Interval,
            _ => durations.get(column.name()).copied().map_or(Self::Plain, duration),
        }
    }

    fn integer(self, value: i64) -> Cell<'static> {
        match self {
            Self::Plain | Self::Interval => Cell::Integer(value),
            Self::Unsigned32 => Cell::Integer((value as u32).into()),
            Self::Duration { units_per_second } => Cell::Duration(value as f64 / units_per_second),
            Self::Time { unit_nanoseconds } => Cell::since_epoch(value, unit_nanoseconds),
            Self::Decimal { scale } => Cell::Number(value as f64 / 10_f64.powi(scale)),
        }
    }

    /// Converts a decimal that is stored as bytes: big-endian, in two's complement.
    fn bytes(self, bytes: &[u8]) -> Cell<'static> {
        let sign = if bytes.first().is_some_and(|&byte| byte >= 0x80) { -1 } else { 0 };
        let append =
            |value: i128, &byte: &u8| value.saturating_mul(256).saturating_add(byte.into());
        let scale = if let Self::Decimal { scale } = self { scale } else { 0 };
        Cell::Number(bytes.iter().fold(sign, append) as f64 / 10_f64.powi(scale))
    }
}

/// Converts a duration as DuckDB stores it: months of 30 days, days and milliseconds.
fn interval(bytes: &[u8]) -> Cell<'static> {
    const MILLISECONDS_EACH: [f64; 3] = [30.0 * 86_400e3, 86_400e3, 1.0];
    let counts = bytes.as_chunks().0.iter().map(|&count| f64::from(u32::from_le_bytes(count)));
    let milliseconds: f64 = counts.zip(MILLISECONDS_EACH).map(|(count, each)| count * each).sum();
    Cell::Duration(milliseconds / 1e3)
}

/// One column's decoded values in a batch of rows.
enum Batch {
    Values(Vec<Cell<'static>>),
    /// A column of text: its values, with consecutive equal ones stored once, and each row's index
    /// into them.
    Texts(Vec<String>, Vec<usize>),
}

impl Batch {
    fn read(reader: &mut ColumnReader, value_type: ValueType, rows: usize) -> Result<Self> {
        // pandas stores a missing number as NaN.
        let number = |number: f64| if number.is_nan() { Cell::Empty } else { Cell::Number(number) };
        let integer = |value: i64| value_type.integer(value);
        let is_decimal = matches!(value_type, ValueType::Decimal { .. });
        let empty = Cell::Empty;
        let values = match reader {
            ColumnReader::BoolColumnReader(r) => decode(r, rows, empty, Cell::Flag),
            ColumnReader::Int32ColumnReader(r) => decode(r, rows, empty, |n| integer(n.into())),
            ColumnReader::Int64ColumnReader(r) => decode(r, rows, empty, integer),
            ColumnReader::Int96ColumnReader(r) => {
                decode(r, rows, empty, |value| Cell::since_epoch(value.to_nanos(), 1))
            }
            ColumnReader::FloatColumnReader(r) => decode(r, rows, empty, |n| number(n.into())),
            ColumnReader::DoubleColumnReader(r) => decode(r, rows, empty, number),
            ColumnReader::FixedLenByteArrayColumnReader(r) if is_decimal => {
                decode(r, rows, empty, |value| value_type.bytes(value.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(r) if value_type == ValueType::Interval => {
                decode(r, rows, empty, |value| interval(value.data()))
            }
            ColumnReader::ByteArrayColumnReader(r) if is_decimal => {
                decode(r, rows, empty, |value| value_type.bytes(value.data()))
            }
            ColumnReader::ByteArrayColumnReader(r) => return Self::texts(r, rows),
            ColumnReader::FixedLenByteArrayColumnReader(_) => {
                Err(ParquetError::NYI("columns of raw bytes".to_owned()))
            }
        };
        values.map(Self::Values)
    }

    fn texts(reader: &mut ColumnReaderImpl<ByteArrayType>, rows: usize) -> Result<Self> {
        // Index 0 is for null values.
        let mut runs = vec![ByteArray::from("")];
        let index = |bytes: ByteArray| {
            // Values from a dictionary share their bytes, which spares comparing them.
            let last = runs[runs.len() - 1].data();
            if !std::ptr::eq(last, bytes.data()) && last != bytes.data() {
                runs.push(bytes);
            }
            runs.len() - 1
        };
        let indexes = decode(reader, rows, 0, index)?;
        let texts = runs.iter().map(|bytes| bytes.as_utf8().map(str::to_owned));
        Ok(Self::Texts(texts.collect::<Result<_, _>>()?, indexes))
    }

    fn cell(&self, row: usize) -> Cell<'_> {
        match self {
            Self::Values(cells) => cells[row],
            Self::Texts(texts, indexes) => Cell::nonempty(&texts[indexes[row]]),
        }
    }
}

/// Decodes exactly `rows` values of a column, with `null` for each missing one.
fn decode<T: DataType, V: Clone>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    null: V,
    convert: impl FnMut(T::T) -> V,
) -> Result<Vec<V>> {
    let mut levels = Vec::with_capacity(rows);
    let mut values = Vec::with_capacity(rows);
    let (read, present, _) = reader.read_records(rows, Some(&mut levels), None, &mut values)?;
    let mut values = values.into_iter().map(convert);
    let column: Vec<V> = if present == read {
        values.collect()
    } else {
        let value_at = |&level: &i16| if level > 0 { values.next() } else { Some(null.clone()) };
        levels.iter().filter_map(value_at).collect()
    };
    if column.len() != rows {
        return Err(ParquetError::EOF("a column ends early".to_owned()));
    }
    Ok(column)
}
