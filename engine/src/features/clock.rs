//! Which of a variant's earlier builds lie in each window.
//!
//! A window reaches back until it meets a build that is too old. Restarts leave dates out of order,
//! and this way one stray date affects no more than it must.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// In days or, until a build has a date, in builds.
const WINDOWS: [u32; 3] = [10, 30, 90];
/// A run is kept while it lies in a window of one of so many latest builds, whose dates may be late.
const LATEST_BUILDS: u32 = 32;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Clock {
    /// The number of the next build, from 0.
    pub(super) build: u32,
    /// No window reaches before this build.
    pub(super) horizon: u32,
    /// Each build that is older than all after it, with its date.
    oldest: VecDeque<(u32, Option<Timestamp>)>,
}

impl Clock {
    /// The first build of each window of the next build.
    pub(super) fn windows(&self, started_at: Option<Timestamp>) -> [u32; 3] {
        WINDOWS.map(|length| self.first_within(length, self.date(started_at)))
    }

    pub(super) fn add(&mut self, started_at: Option<Timestamp>) {
        let date = self.date(started_at);
        self.oldest.truncate(self.oldest.partition_point(|&(_, other)| other < date));
        self.oldest.push_back((self.build, date));
        self.build += 1;

        let latest = self.oldest.partition_point(|&(build, _)| build + LATEST_BUILDS < self.build);
        if self.build >= LATEST_BUILDS {
            self.horizon = self.first_within(WINDOWS[2], self.oldest[latest].1);
        }
        self.oldest.drain(..self.oldest.partition_point(|&(build, _)| build < self.horizon));
    }

    /// A build with no date takes that of the one before.
    fn date(&self, started_at: Option<Timestamp>) -> Option<Timestamp> {
        started_at.or_else(|| self.oldest.back()?.1)
    }

    fn first_within(&self, length: u32, now: Option<Timestamp>) -> u32 {
        let Some(now) = now else { return self.build.saturating_sub(length) };
        let span = SignedDuration::from_hours(24 * i64::from(length));
        let too_old = self
            .oldest
            .partition_point(|(_, date)| date.is_none_or(|date| now.duration_since(date) > span));
        too_old.checked_sub(1).map_or(self.horizon, |last| self.oldest[last].0 + 1)
    }
}
