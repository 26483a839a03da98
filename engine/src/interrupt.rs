//! Cancellation of long-running work, for a host program that must outlive it (such as Python on
//! Ctrl-C).
//!
//! The host runs the work on the thread pool of a [`StopSignal`]. Once it is told to stop, the work
//! unwinds from its next [`check`]. Unwinding drops its temporary files and locks, and no function
//! on the way needs an error for it. On any other thread, `check` does nothing.

use std::cell::OnceCell;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// The usual stack size of a main thread, where the same work would otherwise run.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    static SIGNAL: OnceCell<StopSignal> = const { OnceCell::new() };
}

/// A shared flag that tells the threads of one piece of work to stop.
#[derive(Clone, Default)]
pub struct StopSignal(Arc<AtomicBool>);

/// The payload with which interrupted work unwinds. Catch it with [`std::panic::catch_unwind`].
pub struct Interrupted;

impl StopSignal {
    /// Builds a pool of `count` threads that obey this signal. A count of 0 uses rayon's default.
    pub fn thread_pool(&self, count: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
        let signal = self.clone();
        let register = move |_| SIGNAL.with(|slot| drop(slot.set(signal.clone())));
        let threads = ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES);
        threads.start_handler(register).build()
    }

    /// Tells this signal's threads to stop at their next [`check`].
    pub fn stop(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Unwinds with [`Interrupted`] if the current thread has been told to stop.
///
/// The check is cheap enough for each row or build. It must not be called from C, as in one of
/// git's callbacks.
#[inline]
pub fn check() {
    let is_stopped = |slot: &OnceCell<StopSignal>| {
        slot.get().is_some_and(|signal| signal.0.load(Ordering::Relaxed))
    };
    if SIGNAL.with(is_stopped) && !std::thread::panicking() {
        unwind();
    }
}

/// Unwinds the current thread with [`Interrupted`]. Unlike a panic, this prints nothing.
#[cold]
pub fn unwind() -> ! {
    resume_unwind(Box::new(Interrupted))
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use rayon::prelude::*;

    use super::{Interrupted, StopSignal, check};

    #[test]
    fn a_signal_stops_its_own_threads_and_no_others() {
        let stopped = StopSignal::default();
        let other = StopSignal::default();
        let run = |signal: &StopSignal| {
            let threads = signal.thread_pool(2).unwrap();
            let work = || (0..100).into_par_iter().inspect(|_| check()).count();
            catch_unwind(AssertUnwindSafe(|| threads.install(work)))
        };
        stopped.stop();
        assert!(run(&stopped).unwrap_err().is::<Interrupted>());
        assert_eq!(run(&other).unwrap(), 100);
    }
}
