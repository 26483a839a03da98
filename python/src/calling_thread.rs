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

/// Sends requests to the calling thread, from any of Rust's threads.
#[derive(Clone)]
pub struct Caller(Sender<Message>);

/// A Python object that any thread may hold, and that only the calling thread touches.
#[derive(Clone)]
pub struct Handle {
    caller: Caller,
    object: Arc<Py<PyAny>>,
}

impl Caller {
    /// Wraps a Python object, so that Rust's threads can use it.
    pub fn handle(&self, object: Py<PyAny>) -> Handle {
        Handle { caller: self.clone(), object: Arc::new(object) }
    }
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
        let _ = self.caller.0.send(Message::Run(Box::new(request)));
        result.recv().unwrap_or_else(|_| interrupt::unwind())
    }

    /// Wraps another Python object, which the same calling thread serves.
    pub fn wrap(&self, object: Py<PyAny>) -> Self {
        self.caller.handle(object)
    }
}

/// Runs `work` on new threads, and serves its requests until it ends. If a request, a signal or
/// `check` raises first, stops the work and returns that exception.
///
/// Each call has fresh threads, which is also what lets it work in a forked process.
pub fn serve<T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    check: impl Fn() -> PyResult<()>,
    work: impl FnOnce(Caller) -> T + Send + 'static,
) -> PyResult<T> {
    let switch = StopSignal::default();
    let (sender, mut messages) = mpsc::channel();
    let pool =
        switch.thread_pool(threads).map_err(|cause| PyOSError::new_err(cause.to_string()))?;
    let (report, outcome) = mpsc::sync_channel(1);
    pool.spawn(move || {
        let caller = Caller(sender.clone());
        let _ = report.send(catch_unwind(AssertUnwindSafe(|| work(caller))));
        let _ = sender.send(Message::Ended);
    });
    if let Err(raised) = run_requests(py, &mut messages, check) {
        switch.stop();
        drop(messages);
        py.detach(move || drop(outcome.recv_timeout(GRACE_PERIOD)));
        return Err(raised);
    }
    Ok(outcome
        .recv()
        .expect("the outcome is sent before `Ended`")
        .unwrap_or_else(|panic| resume_unwind(panic)))
}

/// Runs requests until the work ends or something raises. Releases the GIL while it waits.
fn run_requests(
    py: Python<'_>,
    messages: &mut Receiver<Message>,
    check: impl Fn() -> PyResult<()>,
) -> PyResult<()> {
    let mut checked = Instant::now();
    loop {
        let waiting = &mut *messages;
        match py.detach(move || waiting.recv_timeout(CHECK_INTERVAL)) {
            Ok(Message::Ended) => return Ok(()),
            Ok(Message::Run(request)) => request(py)?,
            Err(_) => {}
        }
        if checked.elapsed() >= CHECK_INTERVAL {
            py.check_signals().and_then(|()| check())?;
            checked = Instant::now();
        }
    }
}
