//! Turns the parquet crate's panics, which some damaged files cause, into ordinary errors.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use parquet::errors::{ParquetError, Result};

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Returns whether a panic on this thread would now be reported as a damaged Parquet file.
///
/// A program's panic hook can ask this, to avoid printing such a panic as well as the error.
pub fn is_catching_panics() -> bool {
    IS_CATCHING.get()
}

/// Runs a call into the parquet crate, and returns an error if it panics. After an error, whatever
/// `decode` was changing must not be used again.
pub(super) fn catch_panic<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    IS_CATCHING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_CATCHING.set(false);
    outcome.unwrap_or_else(|_| Err(ParquetError::General("it cannot be decoded".to_owned())))
}
