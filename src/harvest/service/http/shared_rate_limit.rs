//! One rate limit for all the processes that use a token, on any machines that share a folder.
//!
//! A small file holds the next free turn and the end of any wait that the service asked for. Each
//! request books a turn and sleeps until then, so the file is read twice however many are waiting.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{LONGEST_WAIT, Token};
use crate::common::files::{AtPath, FileError};
use crate::store::digest;

pub(super) struct Share {
    path: PathBuf,
    spacing: Duration,
}

/// Since 1970, so the machines' clocks must agree.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Times {
    next_turn: Duration,
    closed_until: Duration,
}

impl Share {
    pub(super) fn new(folder: &Path, host: &str, token: Option<&Token>, spacing: Duration) -> Self {
        // A user's secret may be a password, which a hash would not hide. Of a token's, a little does.
        let owner = token.map(|token| token.user.as_ref().unwrap_or(&token.secret));
        Self { path: folder.join(&digest(&(host, owner))[..8]), spacing }
    }

    /// `on_closure` is told of any wait that the service has asked for.
    pub(super) async fn take_turn(&self, on_closure: impl Fn(Duration)) -> Result<(), FileError> {
        loop {
            let (wait, closure) = self.update(|times, now| {
                let turn = now.max(times.next_turn).max(times.closed_until);
                times.next_turn = turn + self.spacing;
                (turn - now, times.closed_until.checked_sub(now))
            })?;
            closure.into_iter().for_each(&on_closure);
            if wait.is_zero() {
                return Ok(());
            }
            tokio::time::sleep(wait).await;
            if self.update(|times, now| times.closed_until <= now)? {
                return Ok(());
            }
        }
    }

    pub(super) fn close_for(&self, wait: Duration) -> Result<(), FileError> {
        self.update(|times, now| times.closed_until = times.closed_until.max(now + wait))
    }

    fn update<T>(&self, change: impl FnOnce(&mut Times, Duration) -> T) -> Result<T, FileError> {
        let update = || -> io::Result<T> {
            let mut file = self.open()?;
            file.lock()?;
            let now = SystemTime::UNIX_EPOCH.elapsed().map_err(io::Error::other)?;
            let mut saved = Vec::new();
            file.read_to_end(&mut saved)?;
            // Damage, or a clock that was wrong, costs at most one more refusal by the service.
            let is_sane =
                |times: &Times| times.next_turn.max(times.closed_until) < now + 2 * LONGEST_WAIT;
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
        open().or_else(|_| {
            self.path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| open())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn share(folder: &Path, secret: &str) -> Share {
        let token = Token { source: "TOKEN", user: None, secret: secret.to_owned() };
        Share::new(folder, "host", Some(&token), Duration::from_secs(3600))
    }

    /// In whole hours of a simulated clock.
    async fn wait_of(share: &Share) -> u64 {
        let start = tokio::time::Instant::now();
        share.take_turn(|_| {}).await.unwrap();
        (start.elapsed().as_secs_f64() / 3600.0).round() as u64
    }

    #[tokio::test(start_paused = true)]
    async fn those_with_one_token_take_turns_and_damage_is_forgotten() {
        let folder = tempfile::tempdir().unwrap();
        let [one, twin, other] = ["a", "a", "b"].map(|secret| share(folder.path(), secret));
        let mut waits = Vec::new();
        for share in [&one, &twin, &other, &one] {
            waits.push(wait_of(share).await);
        }
        assert_eq!(waits, [0, 1, 0, 2]);
        for damage in [&[0xff; 3][..], &[0xff, 0xff, 0xff, 0xff, 0xff, 0x7f, 0, 0, 0]] {
            fs::write(&one.path, damage).unwrap();
            assert_eq!(wait_of(&twin).await, 0);
        }
    }
}
