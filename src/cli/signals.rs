//! Passes the signals that ask a job to stop on to its runner.

use std::io;
use std::process::{Child, ExitStatus};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, c_int};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::Cause;

const STOPPING: [c_int; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

/// From its making on, those signals no longer end this process.
pub(super) struct Signals {
    caught: SignalsInfo<WithOrigin>,
    first: Option<c_int>,
}

impl Signals {
    /// A signal that is ignored, as under `nohup`, stays so for the runner too.
    pub(super) fn catch() -> io::Result<Self> {
        let heeded = STOPPING.into_iter().filter(|&signal| !is_ignored(signal));
        Ok(Self { caught: SignalsInfo::new(heeded.chain([SIGCHLD]))?, first: None })
    }

    /// The first signal that has asked this process to stop.
    pub(super) fn stopped_by(&mut self) -> Option<u8> {
        let mut pending = self.caught.pending().map(|origin| origin.signal);
        self.first = self.first.or(pending.find(|signal| STOPPING.contains(signal)));
        self.first.and_then(|signal| signal.try_into().ok())
    }

    pub(super) fn wait_for(&mut self, child: &mut Child) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            for origin in self.caught.wait().filter(|origin| origin.signal != SIGCHLD) {
                self.first.get_or_insert(origin.signal);
                // A terminal sends Ctrl-C to the runner too, and a second would cut its clean-up short.
                let is_from_keyboard = matches!(origin.signal, SIGINT | SIGQUIT)
                    && !matches!(origin.cause, Cause::Sent(_));
                if let Some(id) = child.id().try_into().ok().filter(|_| !is_from_keyboard) {
                    // SAFETY: `kill` takes no pointer, and the child keeps its id until it is waited for.
                    unsafe { libc::kill(id, origin.signal) };
                }
            }
        }
    }
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
