//! Lets the dataset reader read a Python program's Arrow table where it lies in memory.
//!
//! Each Arrow value is converted to the same [`Cell`] (the dataset reader's type for one value) as
//! it would be if the table were read from a Parquet file.

use std::ops::ControlFlow;

use arrow_array::cast::AsArray;
use arrow_array::types::{self, Decimal128Type, Decimal256Type, IntervalMonthDayNanoType};
use arrow_array::{Array, ArrowPrimitiveType, RecordBatch, downcast_integer_array};
use arrow_schema::{DataType, IntervalUnit, SchemaRef, TimeUnit};
use failfirst::{Cell, MemoryTable};

const SECONDS_A_DAY: i64 = 86_400;
const NANOSECONDS_A_DAY: i64 = SECONDS_A_DAY * 1_000_000_000;

/// A Python program's Arrow table, which the dataset reader reads through [`MemoryTable`].
pub struct ArrowTable {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
}

/// A function that takes a row's index, and returns one column's value in that row.
type CellReader<'a> = Box<dyn Fn(usize) -> Cell<'a> + 'a>;

impl MemoryTable for ArrowTable {
    fn column_names(&self) -> Vec<&str> {
        let fields = self.schema.fields().iter();
        fields.map(|field| if field.data_type().is_nested() { "" } else { field.name() }).collect()
    }

    fn scan(
        &self,
        columns: &[Option<usize>],
        visit: &mut dyn FnMut(&[Cell<'_>]) -> ControlFlow<()>,
    ) -> Result<(), String> {
        let mut cells = vec![Cell::Empty; columns.len()];
        for batch in &self.batches {
            let mut readers = Vec::new();
            for (cell, &column) in columns.iter().enumerate() {
                let Some(column) = column else { continue };
                let field = self.schema.field(column);
                let Some(reader) = cell_reader(batch.column(column)) else {
                    let column = format!("the column \"{}\" ({})", field.name(), field.data_type());
                    return Err(format!("{column} cannot be read; cast it to text or numbers"));
                };
                readers.push((cell, reader));
            }
            for row in 0..batch.num_rows() {
                for (cell, read) in &readers {
                    cells[*cell] = read(row);
                }
                if visit(&cells).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

/// Returns a function that reads an Arrow array's value at an index, null or not. Returns `None` if
/// no kind of [`Cell`] can hold the array's type.
fn cell_reader(array: &dyn Array) -> Option<CellReader<'_>> {
    if array.logical_null_count() == array.len() {
        return Some(Box::new(|_| Cell::Empty));
    }
    let read = value_reader(array)?;
    Some(Box::new(move |row| if array.is_null(row) { Cell::Empty } else { read(row) }))
}

/// Returns a function that reads an Arrow array's value at an index, or `None` if the array's type
/// is not supported. The function must not be called for a null value.
fn value_reader<'a>(array: &'a dyn Array) -> Option<CellReader<'a>> {
    let text = Cell::nonempty;
    let texts = |bytes: &mut dyn Iterator<Item = Option<&'a [u8]>>| -> Option<CellReader<'a>> {
        let texts = bytes.map(|bytes| str::from_utf8(bytes.unwrap_or_default()).ok());
        let texts: Vec<&str> = texts.collect::<Option<_>>()?;
        Some(Box::new(move |row| text(texts[row])))
    };
    // pandas stores a missing number as NaN.
    let number = |number: f64| if number.is_nan() { Cell::Empty } else { Cell::Number(number) };
    let decimal = |digits: f64, scale: i8| Cell::Number(digits / 10_f64.powi(scale.into()));
    Some(match array.data_type() {
        DataType::Boolean => Box::new(|row| Cell::Flag(array.as_boolean().value(row))),
        DataType::Utf8 => Box::new(move |row| text(array.as_string::<i32>().value(row))),
        DataType::LargeUtf8 => Box::new(move |row| text(array.as_string::<i64>().value(row))),
        DataType::Utf8View => Box::new(move |row| text(array.as_string_view().value(row))),
        DataType::Binary => texts(&mut array.as_binary::<i32>().iter())?,
        DataType::LargeBinary => texts(&mut array.as_binary::<i64>().iter())?,
        DataType::BinaryView => texts(&mut array.as_binary_view().iter())?,
        DataType::Float16 => primitive::<types::Float16Type>(array, move |n| number(n.into())),
        DataType::Float32 => primitive::<types::Float32Type>(array, move |n| number(n.into())),
        DataType::Float64 => primitive::<types::Float64Type>(array, number),
        &DataType::Decimal32(_, scale) | &DataType::Decimal64(_, scale) => {
            counts(array, move |digits| decimal(digits as f64, scale))
        }
        &DataType::Decimal128(_, scale) => {
            primitive::<Decimal128Type>(array, move |digits| decimal(digits as f64, scale))
        }
        &DataType::Decimal256(_, scale) => {
            primitive::<Decimal256Type>(array, move |n| decimal(n.as_i128() as f64, scale))
        }
        DataType::Date32 => counts(array, |days| Cell::since_epoch(days, NANOSECONDS_A_DAY)),
        DataType::Date64 => counts(array, |count| Cell::since_epoch(count, 1_000_000)),
        &DataType::Timestamp(unit, _) => {
            counts(array, move |count| Cell::since_epoch(count, 1_000_000_000 / per_second(unit)))
        }
        &DataType::Duration(unit) | &DataType::Time32(unit) | &DataType::Time64(unit) => {
            counts(array, move |count| Cell::Duration(count as f64 / per_second(unit) as f64))
        }
        DataType::Interval(IntervalUnit::MonthDayNano) => {
            primitive::<IntervalMonthDayNanoType>(array, |span| {
                // This is DuckDB's duration, in which a month has 30 days.
                let seconds = (i64::from(span.months) * 30 + i64::from(span.days)) * SECONDS_A_DAY;
                Cell::Duration((seconds as f64 * 1e9 + span.nanoseconds as f64) / 1e9)
            })
        }
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let keys = dictionary.normalized_keys();
            let read = cell_reader(dictionary.values())?;
            Box::new(move |row| read(keys[row]))
        }
        _ => downcast_integer_array!(
            array => Box::new(|row| Cell::Integer(i128::from(array.value(row)) as i64)),
            _ => return None,
        ),
    })
}

/// Returns a function that reads the value at an index of an Arrow array of primitive type `T`, as
/// a [`Cell`].
fn primitive<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    convert: impl Fn(T::Native) -> Cell<'a> + 'a,
) -> CellReader<'a> {
    let values = array.as_primitive::<T>().values();
    Box::new(move |row| convert(values[row]))
}

/// Returns a function that reads the value at an index of an Arrow array, and makes it a [`Cell`]
/// with `convert`. The array may be of any type that is stored as 32-bit or 64-bit integers.
fn counts<'a>(array: &dyn Array, convert: impl Fn(i64) -> Cell<'a> + 'a) -> CellReader<'a> {
    let data = array.to_data();
    match data.data_type().primitive_width() {
        Some(4) => Box::new(move |row| convert(data.buffer::<i32>(0)[row].into())),
        _ => Box::new(move |row| convert(data.buffer::<i64>(0)[row])),
    }
}

fn per_second(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    }
}
