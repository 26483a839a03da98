//! Stops long work that another program has called for, such as Python on Ctrl-C.
//!
//! Work that is told to stop unwinds from its next [`check`]. That drops its drafts and its locks,
//! and no function on the way needs an error for it. The command itself is simply killed.

use std::cell::OnceCell;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// That of a main thread, on which the command does the same work.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    static SWITCH: OnceCell<Switch> = const { OnceCell::new() };
}

/// Tells the threads of one piece of work to stop.
#[derive(Clone, Default)]
pub struct Switch(Arc<AtomicBool>);

/// What stopped work unwinds with.
pub struct Interrupted;

impl Switch {
    /// Threads that heed this switch. With 0, as many as the command would have.
    pub fn threads(&self, count: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
        let switch = self.clone();
        let heed = move |_| SWITCH.with(|slot| drop(slot.set(switch.clone())));
        let threads = ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES);
        threads.start_handler(heed).build()
    }

    pub fn stop(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Cheap enough for each row or build. It must not be called from C, as in one of git's callbacks.
#[inline]
pub fn check() {
    let is_stopped =
        |slot: &OnceCell<Switch>| slot.get().is_some_and(|s| s.0.load(Ordering::Relaxed));
    if SWITCH.with(is_stopped) && !std::thread::panicking() {
        abandon();
    }
}

/// Unlike a panic, it prints nothing.
#[cold]
pub fn abandon() -> ! {
    resume_unwind(Box::new(Interrupted))
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use rayon::prelude::*;

    use super::{Interrupted, Switch, check};

    #[test]
    fn a_switch_stops_its_own_threads_and_no_others() {
        let stopped = Switch::default();
        let other = Switch::default();
        let run = |switch: &Switch| {
            let threads = switch.threads(2).unwrap();
            let work = || (0..100).into_par_iter().inspect(|_| check()).count();
            catch_unwind(AssertUnwindSafe(|| threads.install(work)))
        };
        stopped.stop();
        assert!(run(&stopped).unwrap_err().is::<Interrupted>());
        assert_eq!(run(&other).unwrap(), 100);
    }
}
