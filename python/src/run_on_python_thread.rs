//! Runs all Python code on the thread that called into Rust.
//!
//! Rust works on threads of its own, which never hold the GIL. The calling thread waits without it,
//! and runs whatever Python they request. So a policy's code has one thread and no rival for the
//! GIL, its exceptions keep their tracebacks, and Ctrl-C reaches it like any other Python code.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use failfirst_engine::interrupt::{self, StopSignal};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

/// How often the Python thread that called into Rust checks for a signal such as Ctrl-C.
const CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// How long Python's thread waits for Rust's threads to clean up, after an exception or a signal
/// has stopped their work. After that they finish in the background.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

type Request = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

/// What Rust's worker threads send to the Python thread that called into Rust.
enum Message {
    Run(Request),
    Ended,
}

/// A Python object that any thread may hold, but that is only ever used on the Python thread that
/// called into Rust.
#[derive(Clone)]
pub struct Handle {
    requests: Sender<Message>,
    object: Arc<Py<PyAny>>,
}

impl Handle {
    /// Runs `call` on the Python object, on the thread that called into Rust, and waits for the
    /// result.
    ///
    /// An exception stops all the work, and is raised from the Python call that began it.
    pub fn with<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T> + Send + 'static,
    ) -> T {
        let object = Arc::clone(&self.object);
        let (sender, result) = mpsc::sync_channel(1);
        let request =
            move |py: Python<'_>| call(object.bind(py)).map(|value| drop(sender.send(value)));
        // If the calling thread has stopped listening, no result comes, just as after an exception.
        let _ = self.requests.send(Message::Run(Box::new(request)));
        result.recv().unwrap_or_else(|_| interrupt::unwind())
    }

    /// Returns a handle for another Python object, whose calls run on the same thread as this
    /// one's.
    pub fn wrap(&self, object: Py<PyAny>) -> Self {
        Self { requests: self.requests.clone(), object: Arc::new(object) }
    }
}

/// Runs `work` on new threads, giving it a [`Handle`] to the Python object `host`. Until it ends,
/// this thread runs the Python calls that it requests, and regularly calls `host.check()`. If
/// either of those or a signal raises an exception, stops the work and returns the exception.
///
/// Each call has fresh threads, which is also what lets it work in a forked process.
pub fn serve<T: Send + 'static>(
    host: &Bound<'_, PyAny>,
    threads: usize,
    work: impl FnOnce(Handle) -> T + Send + 'static,
) -> PyResult<T> {
    let signal = StopSignal::default();
    let pool =
        signal.thread_pool(threads).map_err(|cause| PyOSError::new_err(cause.to_string()))?;
    let (sender, mut messages) = mpsc::channel();
    let handle = Handle { requests: sender.clone(), object: Arc::new(host.clone().unbind()) };
    let (report, outcome) = mpsc::sync_channel(1);
    pool.spawn(move || {
        let _ = report.send(catch_unwind(AssertUnwindSafe(|| work(handle))));
        let _ = sender.send(Message::Ended);
    });
    if let Err(raised) = run_requests(host, &mut messages) {
        signal.stop();
        drop(messages);
        host.py().detach(move || drop(outcome.recv_timeout(GRACE_PERIOD)));
        return Err(raised);
    }
    let outcome = outcome.recv().expect("the outcome is sent before `Ended`");
    Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
}

/// Runs the Python calls that Rust's worker threads request, until their work ends or an exception
/// is raised. Releases the GIL while it waits.
fn run_requests(host: &Bound<'_, PyAny>, messages: &mut Receiver<Message>) -> PyResult<()> {
    let py = host.py();
    let mut checked = Instant::now();
    loop {
        let waiting = &mut *messages;
        match py.detach(move || waiting.recv_timeout(CHECK_INTERVAL)) {
            Ok(Message::Ended) => return Ok(()),
            Ok(Message::Run(request)) => request(py)?,
            Err(_) => {}
        }
        if checked.elapsed() >= CHECK_INTERVAL {
            py.check_signals().and_then(|()| host.call_method0("check"))?;
            checked = Instant::now();
        }
    }
}
