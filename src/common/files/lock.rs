//! File locks that processes wait on. The operating system releases a lock when its holder dies.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use failfirst_engine::interrupt;

use super::{AtPath, FileError};

/// How often to retry a lock. Polling is used because a blocking lock could not be interrupted.
const RETRY_INTERVAL: Duration = Duration::from_millis(10);

/// Locks `path`, creating it if need be, until the returned file is dropped. While another process
/// holds the lock, `keep_waiting` is called before each retry. If it returns false, so that the
/// wait is given up, the result is `None`.
pub fn lock(
    path: &Path,
    mut keep_waiting: impl FnMut() -> bool,
) -> Result<Option<File>, FileError> {
    let writable = File::options().create(true).append(true).open(path);
    let file = writable.or_else(|cause| File::open(path).or(Err(cause))).at("lock", path)?;
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if !keep_waiting() => return Ok(None),
            Err(TryLockError::WouldBlock) => std::thread::sleep(RETRY_INTERVAL),
            locked => return locked.map(|()| Some(file)).at("lock", path),
        }
        interrupt::check();
    }
}

/// Locks `path`, waiting as long as it takes. `on_wait` is called once if there is a wait.
pub fn lock_blocking(path: &Path, on_wait: impl FnOnce()) -> Result<File, FileError> {
    let mut on_wait = Some(on_wait);
    let keep_waiting = || {
        on_wait.take().into_iter().for_each(|notify| notify());
        true
    };
    Ok(lock(path, keep_waiting)?.expect("it never gives up"))
}
