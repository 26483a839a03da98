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

/// How often the calling thread checks for a signal such as Ctrl-C.
const CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// How long to wait for stopped work to clean up. After that it does so in the background.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

type Request = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

/// What Rust's threads send to the calling thread.
enum Message {
    Run(Request),
    Ended,
}

/// A Python object that any thread may hold, and that only the calling thread touches.
#[derive(Clone)]
pub struct Handle {
    requests: Sender<Message>,
    object: Arc<Py<PyAny>>,
}

impl Handle {
    /// Has the calling thread run `call` on the object, and waits for the result.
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

    /// Wraps another Python object, which the same calling thread serves.
    pub fn wrap(&self, object: Py<PyAny>) -> Self {
        Self { requests: self.requests.clone(), object: Arc::new(object) }
    }
}

/// Runs `work` on new threads with a handle of `host`, and serves its requests until it ends. The
/// host's `check` method is called regularly. If that, a request or a signal raises first, stops
/// the work and returns the exception.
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

/// Runs requests until the work ends or something raises. Releases the GIL while it waits.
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
