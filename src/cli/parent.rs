//! Starts a test runner as a child process, and passes on its output and its status.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::Console;
#[cfg(unix)]
use super::signals::Signals;
use crate::common::text_table::harmless;
use crate::live::{Exit, Parent, Start};

/// A server that the tests left running can hold the runner's output open. It is given up once it has
/// been silent for this long after the runner's end.
const SILENCE: Duration = Duration::from_millis(100);

pub(super) struct Process<'a> {
    console: &'a Console,
    /// None if they cannot be caught.
    #[cfg(unix)]
    signals: Option<Signals>,
}

/// A thread that passes one of the runner's streams on, and copies it.
struct Relay {
    /// Closes when the stream has ended.
    ended: mpsc::Receiver<()>,
    is_waiting: Arc<AtomicBool>,
}

impl<'a> Process<'a> {
    pub(super) fn new(console: &'a Console) -> Self {
        console.clear();
        Self {
            console,
            #[cfg(unix)]
            signals: Signals::catch().ok(),
        }
    }

    fn stopped_by(&mut self) -> Option<u8> {
        #[cfg(unix)]
        if let Some(signals) = &mut self.signals {
            return signals.stopped_by();
        }
        None
    }

    fn wait_for(&mut self, child: &mut Child) -> io::Result<ExitStatus> {
        #[cfg(unix)]
        if let Some(signals) = &mut self.signals {
            return signals.wait_for(child);
        }
        child.wait()
    }
}

impl Parent for Process<'_> {
    fn start(&mut self, start: Start<'_>) -> io::Result<Exit> {
        if let Some(signal) = self.stopped_by() {
            return Ok(Exit { status: Exit::status_after(signal), signal: Some(signal) });
        }
        let mut command = Command::new(&start.command[0]);
        command.args(&start.command[1..]).envs(start.variables);
        let mut relays = Vec::new();
        if let Some(copy) = start.copy {
            let (errors, to_errors) = io::pipe()?;
            relays.push(Relay::start(errors, io::stderr(), copy.try_clone()?));
            // One pipe keeps the two streams' lines in their order.
            if start.is_preview || has_one_output() {
                command.stdout(to_errors.try_clone()?);
            } else {
                let (results, to_results) = io::pipe()?;
                relays.push(Relay::start(results, io::stdout(), copy.try_clone()?));
                command.stdout(to_results);
            }
            command.stderr(to_errors);
        } else if start.is_preview {
            command.stdout(io::stderr());
        }
        let mut child = command.spawn()?;
        // It holds the pipes open.
        drop(command);
        let status = as_in_a_shell(self.wait_for(&mut child)?);
        relays.into_iter().for_each(Relay::finish);
        Ok(Exit { status, signal: self.stopped_by() })
    }

    fn warn(&self, message: &str) {
        self.console.message("warning", &message);
    }

    fn say(&self, line: &str, among_results: bool) {
        let line = harmless(line) + "\n";
        // With a stream closed there is nobody left to tell.
        if among_results && !has_one_output() {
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
                    // The runner must not be held up by a reader that has gone, or by a full disk.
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

    /// Waits for what the runner wrote before it ended, however slowly our own output is read.
    fn finish(self) {
        let mut silences = 0;
        while silences < 2
            && self.ended.recv_timeout(SILENCE) == Err(mpsc::RecvTimeoutError::Timeout)
        {
            silences += usize::from(self.is_waiting.load(Ordering::SeqCst));
        }
    }
}

fn as_in_a_shell(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Exit::status_after(signal.try_into().unwrap_or(0));
    }
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(1)
}

/// Whether standard output and standard error are one file, pipe or terminal.
#[cfg(unix)]
fn has_one_output() -> bool {
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::fs::MetadataExt;
    let identity = |stream: BorrowedFd<'_>| {
        let file = File::from(stream.try_clone_to_owned().ok()?).metadata().ok()?;
        Some((file.dev(), file.ino()))
    };
    identity(io::stdout().as_fd()).is_some_and(|out| Some(out) == identity(io::stderr().as_fd()))
}

#[cfg(not(unix))]
fn has_one_output() -> bool {
    false
}
