//! Locks that processes queue on. The system frees one when its holder dies.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use failfirst_engine::interrupt;

use super::{AtPath, FileError};

/// Waiting in the system would leave no chance to be interrupted.
const BETWEEN_TRIES: Duration = Duration::from_millis(10);

/// Holds the lock until the file is dropped. While another has it, `waits_on` says whether to go on.
pub fn lock(path: &Path, mut waits_on: impl FnMut() -> bool) -> Result<Option<File>, FileError> {
    let writable = File::options().create(true).append(true).open(path);
    let file = writable.or_else(|cause| File::open(path).or(Err(cause))).at("lock", path)?;
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if !waits_on() => return Ok(None),
            Err(TryLockError::WouldBlock) => std::thread::sleep(BETWEEN_TRIES),
            locked => return locked.map(|()| Some(file)).at("lock", path),
        }
        interrupt::check();
    }
}

/// Waits however long it takes, and calls `on_wait` if it has to.
pub fn lock_patiently(path: &Path, on_wait: impl FnOnce()) -> Result<File, FileError> {
    let mut on_wait = Some(on_wait);
    let wait_on = || {
        on_wait.take().into_iter().for_each(|tell| tell());
        true
    };
    Ok(lock(path, wait_on)?.expect("it never gives up"))
}
