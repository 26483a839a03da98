//! Makes a Parquet footer readable by tools that predate the IEEE 754 column order.
//!
//! A footer names the sort order behind each column's minimum and maximum. For floating-point
//! columns the parquet crate always declares `IEEE_754_TOTAL_ORDER`, and has no setting for it.
//! Polars up to 1.42 refuses a file with an order that it does not know, so we declare `TYPE_ORDER`
//! instead. The statistics stay valid: the two orders differ only on NaN and on the sign of zero,
//! and the format tells readers of `TYPE_ORDER` to allow for both.

use parquet::errors::{ParquetError, Result};

/// Parquet's column sort orders `TYPE_ORDER` and, below it, `IEEE_754_TOTAL_ORDER`, in Thrift's
/// compact encoding. Each is a union whose field 1 or 2 is an empty struct.
const TYPE_ORDER: [u8; 3] = [0x1c, 0, 0];
const IEEE_754_TOTAL_ORDER: [u8; 3] = [0x2c, 0, 0];

/// The number of bytes that follow the columns' sort orders at the end of a Parquet file: the
/// footer's stop byte, its length and `PAR1`.
const BYTES_AFTER_ORDERS: usize = 1 + 4 + 4;

/// Edits the last bytes of a Parquet file to declare the sort order `TYPE_ORDER` for every column,
/// since older readers refuse the newer order of floating-point columns.
///
/// The parquet crate writes the orders as the footer's last field. If a later version does not,
/// this returns an error.
pub(super) fn declare_type_order(file_end: &mut [u8], columns: usize) -> Result<()> {
    let unexpected = || ParquetError::General("the footer does not end in column orders".into());
    let length = columns * TYPE_ORDER.len();
    let start = file_end.len().checked_sub(length + BYTES_AFTER_ORDERS).ok_or_else(unexpected)?;
    for order in file_end[start..start + length].as_chunks_mut().0 {
        if ![TYPE_ORDER, IEEE_754_TOTAL_ORDER].contains(order) {
            return Err(unexpected());
        }
        *order = TYPE_ORDER;
    }
    Ok(())
}
