//! Catches the signals that ask a job to stop, and forwards them to the test runner. Unix only.

use std::io;
use std::process::{Child, ExitStatus};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, c_int};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::Cause;

const STOP_SIGNALS: [c_int; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

/// A handler for the signals that ask a job to stop, such as SIGINT and SIGTERM. Once one is
/// created, they no longer end this process.
pub(super) struct Signals {
    caught: SignalsInfo<WithOrigin>,
    /// The first stop signal that was received.
    first: Option<c_int>,
}

impl Signals {
    /// Starts catching the stop signals. A signal that is ignored, as under `nohup`, is left alone
    /// so that the runner ignores it too.
    pub(super) fn catch() -> io::Result<Self> {
        let handled = STOP_SIGNALS.into_iter().filter(|&signal| !is_ignored(signal));
        Ok(Self { caught: SignalsInfo::new(handled.chain([SIGCHLD]))?, first: None })
    }

    /// Returns the first signal that has told this process to stop, if any.
    pub(super) fn stop_signal(&mut self) -> Option<u8> {
        let mut pending = self.caught.pending().map(|origin| origin.signal);
        self.first = self.first.or(pending.find(|signal| STOP_SIGNALS.contains(signal)));
        self.first.and_then(|signal| signal.try_into().ok())
    }

    /// Waits for the child to end, and forwards each stop signal to it meanwhile.
    pub(super) fn wait_for(&mut self, child: &mut Child) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            for origin in self.caught.wait().filter(|origin| origin.signal != SIGCHLD) {
                self.first.get_or_insert(origin.signal);
                // A terminal sends Ctrl-C to the runner too. A second one would cut its cleanup
                // short.
                let is_from_keyboard = matches!(origin.signal, SIGINT | SIGQUIT)
                    && !matches!(origin.cause, Cause::Sent(_));
                if let Some(id) = child.id().try_into().ok().filter(|_| !is_from_keyboard) {
                    // SAFETY: `kill` takes no pointer, and the child keeps its id until it is
                    // waited for.
                    unsafe { libc::kill(id, origin.signal) };
                }
            }
        }
    }
}

/// Whether this process is set to ignore a signal.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills in the old
    // one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
