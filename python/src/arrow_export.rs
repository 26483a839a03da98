//! Collects rows of dataset values ([`Cell`]s) into an Arrow table, and hands that to Python with
//! no copy.

use arrow_array::RecordBatch;
use arrow_array::builder::{
    ArrayBuilder, BooleanBuilder, Float64Builder, Int64Builder, StringBuilder,
    TimestampMicrosecondBuilder,
};
use arrow_pyarrow::{IntoPyArrow, Table};
use failfirst::ColumnKind::{Flag, Id, Integer, Label, Number, Text, Time};
use failfirst::{Cell, Field};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// How many bytes of text a record batch collects before a new batch is started. It must stay below
/// the 2 GiB that a batch's offsets reach.
const BATCH_TEXT_BYTES: usize = 256 << 20;

/// Builds an Arrow table row by row.
pub struct TableBuilder {
    columns: Vec<(&'static str, Column)>,
    text_bytes: usize,
    batches: Vec<RecordBatch>,
}

/// One column of the record batch that is being built.
enum Column {
    Texts(StringBuilder),
    Integers(Int64Builder),
    Numbers(Float64Builder),
    Times(TimestampMicrosecondBuilder),
    Flags(BooleanBuilder),
}

/// Returns the value inside a [`Cell`] if it is of the enum variant `$kind`, and `None` otherwise,
/// as for an empty cell.
macro_rules! value {
    ($cell:ident, $kind:ident) => {
        if let Cell::$kind(value) = $cell { Some(value) } else { None }
    };
}

impl TableBuilder {
    /// Starts a table whose columns have the types that these fields have in Parquet.
    pub fn new(fields: &[Field]) -> Self {
        let column = |kind| match kind {
            Text | Id | Label => Column::Texts(StringBuilder::new()),
            Integer => Column::Integers(Int64Builder::new()),
            Number => Column::Numbers(Float64Builder::new()),
            Time => Column::Times(TimestampMicrosecondBuilder::new().with_timezone("UTC")),
            Flag => Column::Flags(BooleanBuilder::new()),
        };
        let columns = fields.iter().map(|field| (field.name, column(field.kind))).collect();
        Self { columns, text_bytes: 0, batches: Vec::new() }
    }

    /// Appends a row, which must have a cell for each field.
    pub fn push(&mut self, row: &[Cell<'_>]) {
        failfirst_engine::interrupt::check();
        for ((_, column), &cell) in self.columns.iter_mut().zip(row) {
            match column {
                Column::Texts(texts) => {
                    self.text_bytes += value!(cell, Text).map_or(0, str::len);
                    texts.append_option(value!(cell, Text));
                }
                Column::Integers(integers) => integers.append_option(value!(cell, Integer)),
                Column::Numbers(numbers) => numbers.append_option(value!(cell, Number)),
                Column::Times(times) => {
                    times.append_option(value!(cell, Time).map(|time| time.as_microsecond()));
                }
                Column::Flags(flags) => flags.append_option(value!(cell, Flag)),
            }
        }
        if self.text_bytes >= BATCH_TEXT_BYTES {
            self.end_batch();
        }
    }

    /// Returns the rows as a `pyarrow.Table`.
    pub fn into_pyarrow(mut self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        self.end_batch();
        let schema = self.batches[0].schema();
        let table = Table::try_new(self.batches, schema);
        table.map_err(|cause| PyValueError::new_err(cause.to_string()))?.into_pyarrow(py)
    }

    fn end_batch(&mut self) {
        let arrays = self.columns.iter_mut().map(|(name, column)| {
            let builder: &mut dyn ArrayBuilder = match column {
                Column::Texts(builder) => builder,
                Column::Integers(builder) => builder,
                Column::Numbers(builder) => builder,
                Column::Times(builder) => builder,
                Column::Flags(builder) => builder,
            };
            (*name, builder.finish(), true)
        });
        let batch = RecordBatch::try_from_iter_with_nullable(arrays);
        self.batches.push(batch.expect("each row has a cell for each column"));
        self.text_bytes = 0;
    }
}
