//! Starts a test runner as a child process, and passes on its output and its exit status.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::Console;
#[cfg(unix)]
use super::signals::Signals;
use crate::common::text_table::sanitize_for_terminal;
use crate::live::{Invocation, RunnerExit, Supervisor};

/// How often an output pipe is checked after the runner has ended. A server that the tests left
/// running can hold the pipe open, so it is abandoned once it is found idle twice.
const IDLE_TIMEOUT: Duration = Duration::from_millis(100);

/// Runs the test runner as a real child process, forwarding signals to it and relaying its output.
pub(super) struct ProcessSupervisor<'a> {
    console: &'a Console,
    /// The handler for stop signals. `None` if it could not be installed.
    #[cfg(unix)]
    signals: Option<Signals>,
}

/// A thread that forwards one of the runner's output streams, and also copies it to a file.
struct Relay {
    /// A channel that closes when the stream has ended.
    ended: mpsc::Receiver<()>,
    /// Whether the thread is waiting for the runner to write, as opposed to forwarding its output.
    is_waiting: Arc<AtomicBool>,
}

impl<'a> ProcessSupervisor<'a> {
    /// Creates a supervisor for the test runner. Clears the progress display, and starts catching
    /// the signals that ask a job to stop.
    pub(super) fn new(console: &'a Console) -> Self {
        console.clear_progress();
        Self {
            console,
            #[cfg(unix)]
            signals: Signals::catch().ok(),
        }
    }

    /// Returns the first signal that has told this process to stop, if any.
    fn stop_signal(&mut self) -> Option<u8> {
        #[cfg(unix)]
        if let Some(signals) = &mut self.signals {
            return signals.stop_signal();
        }
        None
    }

    /// Waits for the child to end. On Unix, stop signals are forwarded to it meanwhile.
    fn wait_for(&mut self, child: &mut Child) -> io::Result<ExitStatus> {
        #[cfg(unix)]
        if let Some(signals) = &mut self.signals {
            return signals.wait_for(child);
        }
        child.wait()
    }
}

impl Supervisor for ProcessSupervisor<'_> {
    fn run(&mut self, invocation: Invocation<'_>) -> io::Result<RunnerExit> {
        if let Some(signal) = self.stop_signal() {
            let status = RunnerExit::status_after(signal);
            return Ok(RunnerExit { status, signal: Some(signal) });
        }
        let mut command = Command::new(&invocation.command[0]);
        command.args(&invocation.command[1..]).envs(invocation.variables);
        let mut relays = Vec::new();
        if let Some(copy) = invocation.copy {
            let (stderr_reader, stderr_writer) = io::pipe()?;
            relays.push(Relay::start(stderr_reader, io::stderr(), copy.try_clone()?));
            // Where both streams go to one destination, a shared pipe keeps their lines in order.
            if invocation.is_preview || stdout_is_stderr() {
                command.stdout(stderr_writer.try_clone()?);
            } else {
                let (stdout_reader, stdout_writer) = io::pipe()?;
                relays.push(Relay::start(stdout_reader, io::stdout(), copy.try_clone()?));
                command.stdout(stdout_writer);
            }
            command.stderr(stderr_writer);
        } else if invocation.is_preview {
            command.stdout(io::stderr());
        }
        let mut child = command.spawn()?;
        // `command` holds the pipes' write ends, which would keep the relays from finishing.
        drop(command);
        let status = shell_status(self.wait_for(&mut child)?);
        relays.into_iter().for_each(Relay::finish);
        Ok(RunnerExit { status, signal: self.stop_signal() })
    }

    fn warn(&self, message: &str) {
        self.console.message("warning", &message);
    }

    fn print(&self, line: &str, to_stdout: bool) {
        let line = sanitize_for_terminal(line) + "\n";
        // A write error is ignored, since there is nowhere left to report it.
        if to_stdout && !stdout_is_stderr() {
            let _ = io::stdout().write_all(line.as_bytes());
        }
        let _ = io::stderr().write_all(line.as_bytes());
    }
}

impl Relay {
    fn start(mut from: PipeReader, mut to: impl Write + Send + 'static, mut copy: File) -> Self {
        let (open, ended) = mpsc::channel();
        let is_waiting = Arc::new(AtomicBool::new(false));
        let waiting = Arc::clone(&is_waiting);
        std::thread::spawn(move || {
            let _open: mpsc::Sender<()> = open;
            let mut bytes = vec![0; 64 << 10];
            loop {
                waiting.store(true, Ordering::SeqCst);
                let read = from.read(&mut bytes);
                waiting.store(false, Ordering::SeqCst);
                match read {
                    // Write errors are ignored: a closed reader or a full disk must not block the
                    // runner.
                    Ok(length @ 1..) => {
                        let _ = copy.write_all(&bytes[..length]);
                        let _ = to.write_all(&bytes[..length]).and_then(|()| to.flush());
                    }
                    Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                    _ => return,
                }
            }
        });
        Self { ended, is_waiting }
    }

    /// Waits until all of the test runner's output on this stream has been forwarded, however
    /// slowly our own output is read.
    fn finish(self) {
        let mut idle_polls = 0;
        while idle_polls < 2
            && self.ended.recv_timeout(IDLE_TIMEOUT) == Err(mpsc::RecvTimeoutError::Timeout)
        {
            idle_polls += usize::from(self.is_waiting.load(Ordering::SeqCst));
        }
    }
}

/// Converts a process's exit status to the number that a shell would report.
fn shell_status(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return RunnerExit::status_after(signal.try_into().unwrap_or(0));
    }
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(1)
}

/// Whether standard output and standard error are the same file, pipe or terminal.
#[cfg(unix)]
fn stdout_is_stderr() -> bool {
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::fs::MetadataExt;
    let identity = |stream: BorrowedFd<'_>| {
        let file = File::from(stream.try_clone_to_owned().ok()?).metadata().ok()?;
        Some((file.dev(), file.ino()))
    };
    identity(io::stdout().as_fd()).is_some_and(|out| Some(out) == identity(io::stderr().as_fd()))
}

#[cfg(not(unix))]
fn stdout_is_stderr() -> bool {
    false
}
