//! The interface that each way of storing a table implements for reading.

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

    /// Calls `visit` for each row from the first, until it breaks. May be called many times.
    fn scan(&self, visit: &mut Visit<'_>) -> Result<(), String>;
}

/// Takes a row's position, and either its cells in the wanted columns or what is wrong with it.
pub(super) type Visit<'a> = dyn FnMut(u64, Result<&[Cell<'_>], String>) -> ControlFlow<()> + 'a;
