//! Works out which of a variant's earlier builds are in the last 10, 30 and 90 days.
//!
//! A window extends back until it meets a build that is too old. Restarted builds leave dates out
//! of order, and this rule limits the effect of one stray date.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// The lengths, in days, of the time windows over which a test's past runs are summarized. Until
/// some build has a date, they count builds instead.
const WINDOWS: [u32; 3] = [10, 30, 90];
/// How many of the latest builds decide when an old test run can be forgotten. It is kept while it
/// is in the 90-day window of any of them, since some of their dates may be too late.
const LATEST_BUILDS: u32 = 32;

/// Counts one variant's builds, and keeps enough of their dates to find which build starts each
/// time window (the last 10, 30 and 90 days).
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct WindowClock {
    /// The number of the next build, counted from 0.
    pub(super) build: u32,
    /// The number of the earliest build that the longest time window (90 days) can still include.
    pub(super) horizon: u32,
    /// The number and date of each build that is dated earlier than all the builds after it.
    oldest: VecDeque<(u32, Option<Timestamp>)>,
}

impl WindowClock {
    /// Returns the number of the first build within 10, 30 and 90 days of a next build that starts
    /// at `started_at`.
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

    /// Returns the next build's date. A build with no date uses the previous build's.
    fn date(&self, started_at: Option<Timestamp>) -> Option<Timestamp> {
        started_at.or_else(|| self.oldest.back()?.1)
    }

    /// Returns the first build of the window of `length` days that ends at `now`.
    fn first_within(&self, length: u32, now: Option<Timestamp>) -> u32 {
        let Some(now) = now else { return self.build.saturating_sub(length) };
        let span = SignedDuration::from_hours(24 * i64::from(length));
        let is_too_old = |date: Timestamp| now.duration_since(date) > span;
        let too_old = self.oldest.partition_point(|(_, date)| date.is_none_or(is_too_old));
        too_old.checked_sub(1).map_or(self.horizon, |last| self.oldest[last].0 + 1)
    }
}
