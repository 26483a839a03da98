//! Turns the parquet crate's panics, which some damaged files cause, into ordinary errors.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use parquet::errors::{ParquetError, Result};

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Keeps a panic that is reported as a damaged Parquet file from being printed as well.
///
/// This installs a panic hook, so the library never calls it. A program calls it once, at its
/// start.
pub fn hide_caught_panics() {
    let print_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_CATCHING.get() {
            print_panic(panic);
        }
    }));
}

/// Runs a call into the parquet crate, and returns an error if it panics. After an error, whatever
/// `decode` was changing must not be used again.
pub(super) fn catch_panic<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    IS_CATCHING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_CATCHING.set(false);
    outcome.unwrap_or_else(|_| Err(ParquetError::General("it cannot be decoded".to_owned())))
}
