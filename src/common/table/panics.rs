//! The Parquet library panics on some damaged files. Here that becomes an error like its others.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use parquet::errors::{ParquetError, Result};

thread_local! {
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// After an error, whatever `read` was changing must not be used again.
pub(super) fn contained<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        // Any other panic is still shown.
        let show = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_CONTAINED.get() {
                show(panic);
            }
        }));
    });
    IS_CONTAINED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_CONTAINED.set(false);
    outcome.unwrap_or_else(|_| Err(ParquetError::General("it cannot be decoded".to_owned())))
}
