//! The trait through which a table is read, whether it is CSV, JSON Lines, Parquet or in memory.

use std::ops::ControlFlow;

use super::cell::Cell;
use super::header::Header;

/// A table's header and rows, in one storage format.
pub(super) trait Source {
    fn header(&self) -> &Header;

    /// Returns the word for a position in the table, as errors use it: "line" or "row".
    fn position_name(&self) -> &'static str {
        "row"
    }

    /// Returns whether the format itself implies that the decimal mark is a point.
    fn implies_decimal_point(&self) -> bool {
        true
    }

    /// Calls `visit` for each row from the first, until `visit` returns `Break`. A table may be
    /// scanned many times.
    fn scan(&self, visit: &mut Visit<'_>) -> Result<(), String>;
}

/// A callback for each row of a table. It takes the line or row number, and either the row's cells
/// in the requested columns or what is wrong with the row.
pub(super) type Visit<'a> = dyn FnMut(u64, Result<&[Cell<'_>], String>) -> ControlFlow<()> + 'a;
