//! Shares one rate limit among all the processes that use a token, on any machines that share a
//! folder.
//!
//! A small file holds the next free time slot and the end of any pause that the service asked for.
//! Each request reserves a slot and sleeps until then, so it reads the file at most twice however
//! many are waiting, unless a new pause begins meanwhile.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::common::files::{AtPath, FileError, parent};
use crate::harvest::service::token::Token;
use crate::store::digest;

/// The longest wait for a rate limit. A request that is asked to wait longer is given up.
pub(super) const MAX_WAIT: Duration = Duration::from_secs(24 * 3600);

/// A rate limit that several processes keep to together, through a locked file.
pub(super) struct SharedRateLimit {
    path: PathBuf,
    spacing: Duration,
}

/// The content of the file through which processes share a rate limit: when the next request may
/// start, and when any pause ends. Its times count from 1970, so the machines' clocks must agree.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Schedule {
    next_turn: Duration,
    paused_until: Duration,
}

impl SharedRateLimit {
    pub(super) fn new(folder: &Path, host: &str, token: Option<&Token>, spacing: Duration) -> Self {
        // The file is named by a hash of the user, if there is one, since the secret may then be a
        // guessable password. A short prefix of a token's hash gives nothing away.
        let owner = token.map(|token| token.user.as_ref().unwrap_or(&token.secret));
        Self { path: folder.join(&digest(&(host, owner))[..8]), spacing }
    }

    /// Reserves the next time at which the shared rate limit allows a request, and sleeps until
    /// then. `on_pause` is called with what remains of any pause that the service has asked for.
    pub(super) async fn wait_for_turn(&self, on_pause: impl Fn(Duration)) -> Result<(), FileError> {
        loop {
            let (wait, pause) = self.update(|times, now| {
                let turn = now.max(times.next_turn).max(times.paused_until);
                times.next_turn = turn + self.spacing;
                (turn - now, times.paused_until.checked_sub(now))
            })?;
            pause.into_iter().for_each(&on_pause);
            if wait.is_zero() {
                return Ok(());
            }
            tokio::time::sleep(wait).await;
            if self.update(|times, now| times.paused_until <= now)? {
                return Ok(());
            }
        }
    }

    /// Pauses the requests of every process for `wait`.
    pub(super) fn pause_for(&self, wait: Duration) -> Result<(), FileError> {
        self.update(|times, now| times.paused_until = times.paused_until.max(now + wait))
    }

    /// Locks the shared rate limit's file, calls `change` with the schedule in it and the current
    /// time, and saves the changed schedule.
    fn update<T>(&self, change: impl FnOnce(&mut Schedule, Duration) -> T) -> Result<T, FileError> {
        let update = || -> io::Result<T> {
            let mut file = self.open()?;
            file.lock()?;
            let now = SystemTime::UNIX_EPOCH.elapsed().map_err(io::Error::other)?;
            let mut saved = Vec::new();
            file.read_to_end(&mut saved)?;
            // A damaged file or a wrong clock is ignored, which costs at most one more refused
            // request.
            let is_sane =
                |times: &Schedule| times.next_turn.max(times.paused_until) < now + 2 * MAX_WAIT;
            let before = postcard::from_bytes(&saved).ok().filter(is_sane).unwrap_or_default();
            let mut times = before;
            let outcome = change(&mut times, now);
            if times != before {
                file.rewind()?;
                file.write_all(&postcard::to_stdvec(&times).map_err(io::Error::other)?)?;
            }
            Ok(outcome)
        };
        update().at("share a rate limit in", &self.path)
    }

    fn open(&self) -> io::Result<File> {
        let open =
            || File::options().read(true).write(true).create(true).truncate(false).open(&self.path);
        open().or_else(|_| fs::create_dir_all(parent(&self.path)).and_then(|()| open()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(folder: &Path, secret: &str) -> SharedRateLimit {
        let token = Token { source: "TOKEN", user: None, secret: secret.to_owned() };
        SharedRateLimit::new(folder, "host", Some(&token), Duration::from_secs(3600))
    }

    /// Waits on a simulated clock until `limit` allows a request, and returns how many whole hours
    /// that took.
    async fn wait_of(limit: &SharedRateLimit) -> u64 {
        let start = tokio::time::Instant::now();
        limit.wait_for_turn(|_| {}).await.unwrap();
        (start.elapsed().as_secs_f64() / 3600.0).round() as u64
    }

    #[tokio::test(start_paused = true)]
    async fn users_of_one_token_take_turns_and_a_damaged_file_is_ignored() {
        let folder = tempfile::tempdir().unwrap();
        let [one, twin, other] = ["a", "a", "b"].map(|secret| limit(folder.path(), secret));
        let mut waits = Vec::new();
        for limit in [&one, &twin, &other, &one] {
            waits.push(wait_of(limit).await);
        }
        assert_eq!(waits, [0, 1, 0, 2]);
        for damage in [&[0xff; 3][..], &[0xff, 0xff, 0xff, 0xff, 0xff, 0x7f, 0, 0, 0]] {
            fs::write(&one.path, damage).unwrap();
            assert_eq!(wait_of(&twin).await, 0);
        }
    }
}
