//! Rust works on threads of its own, which never hold the GIL. The thread that called waits without
//! it, and runs whatever Python they ask for.
//!
//! So a policy's code has one thread and no rival for the GIL, its exceptions keep their tracebacks,
//! and Ctrl-C reaches it as it would reach any other Python code.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use failfirst_engine::interrupt::{self, Switch};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

const BETWEEN_CHECKS: Duration = Duration::from_millis(50);
/// Stopped work gets so long to clear up, and after that does so in the background.
const GRACE: Duration = Duration::from_secs(1);

type Request = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

enum Message {
    Run(Request),
    Ended,
}

/// The way from any thread back to the one that called.
#[derive(Clone)]
pub struct Caller(Sender<Message>);

impl Caller {
    /// An exception stops all the work, and is raised from the call that began it.
    pub fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> T {
        let (reply, answer) = mpsc::sync_channel(1);
        let request = move |py: Python<'_>| question(py).map(|value| drop(reply.send(value)));
        // Either way, no answer comes.
        let _ = self.0.send(Message::Run(Box::new(request)));
        answer.recv().unwrap_or_else(|_| interrupt::abandon())
    }
}

/// Waits for `work`, unless a request, a signal or `check` raises first.
///
/// Each call has fresh threads, which is also what lets it work in a forked process.
pub fn serve<T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    check: impl Fn() -> PyResult<()>,
    work: impl FnOnce(Caller) -> T + Send + 'static,
) -> PyResult<T> {
    let switch = Switch::default();
    let (sender, mut messages) = mpsc::channel();
    let pool = switch.threads(threads).map_err(|cause| PyOSError::new_err(cause.to_string()))?;
    let (report, outcome) = mpsc::sync_channel(1);
    pool.spawn(move || {
        let caller = Caller(sender.clone());
        let _ = report.send(catch_unwind(AssertUnwindSafe(|| work(caller))));
        let _ = sender.send(Message::Ended);
    });
    if let Err(raised) = attend(py, &mut messages, check) {
        switch.stop();
        drop(messages);
        py.detach(move || drop(outcome.recv_timeout(GRACE)));
        return Err(raised);
    }
    Ok(outcome
        .recv()
        .expect("it comes before the end")
        .unwrap_or_else(|panic| resume_unwind(panic)))
}

fn attend(
    py: Python<'_>,
    messages: &mut Receiver<Message>,
    check: impl Fn() -> PyResult<()>,
) -> PyResult<()> {
    let mut checked = Instant::now();
    loop {
        let waiting = &mut *messages;
        match py.detach(move || waiting.recv_timeout(BETWEEN_CHECKS)) {
            Ok(Message::Ended) => return Ok(()),
            Ok(Message::Run(request)) => request(py)?,
            Err(_) => {}
        }
        if checked.elapsed() >= BETWEEN_CHECKS {
            py.check_signals().and_then(|()| check())?;
            checked = Instant::now();
        }
    }
}
