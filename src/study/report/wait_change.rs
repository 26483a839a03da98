//! Formats the change in the wait for a failure, as pieces for a sentence or a template.

use failfirst_engine::stats::Interval;
use serde::Serialize;

use super::wording::ENOUGH_FAILING_BUILDS;
use crate::common::format::long_duration;
use crate::study::compare::WaitChange;

/// The change in the wait for one kind of failure, formatted for people.
#[derive(Serialize)]
pub(super) struct WaitChangeText {
    pub(super) failing_builds: usize,
    pub(super) failing_jobs: usize,
    pub(super) has_few_failures: bool,
    pub(super) trend: Trend,
    /// The mean wait in the order that the tests last ran.
    pub(super) before: String,
    /// The mean wait in the policy's order.
    pub(super) after: String,
    /// The length of the `before` bar, as a percentage of the longer wait.
    before_width: f64,
    /// The length of the `after` bar, as a percentage of the longer wait.
    after_width: f64,
    median_before: String,
    median_after: String,
    /// The relative gain, such as `37% sooner`.
    pub(super) share: String,
    /// The absolute gain, in time or in tests, such as `4.0 s sooner`.
    gain: String,
    /// The mean wait after, divided by the mean wait before.
    #[serde(skip)]
    pub(super) wait_left: f64,
    /// The gain's 95% interval over builds.
    interval: Option<String>,
    is_timed: bool,
}

/// Whether failures show sooner with a policy.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Trend {
    Sooner,
    /// The change may be chance: too few builds failed, or its interval includes zero.
    Unclear,
    Same,
    Later,
}

impl WaitChangeText {
    pub(super) fn of(change: WaitChange, failing_builds: usize, failing_jobs: usize) -> Self {
        let WaitChange { is_timed, before, after, interval } = change;
        let wait =
            |wait: f64| if is_timed { long_duration(wait) } else { format!("{wait:.1} tests") };
        let direction = |gain: f64| if gain < 0.0 { "later" } else { "sooner" };
        let gained = |gain: f64| format!("{} {}", wait(gain.abs()), direction(gain));
        let range = |Interval { low, high }| match low < 0.0 {
            true => format!("{} to {}", gained(low), gained(high)),
            false => format!("{} to {}", wait(low), gained(high)),
        };
        let gain = before.mean - after.mean;
        let longer = before.mean.max(after.mean);
        let has_few_failures = failing_builds < ENOUGH_FAILING_BUILDS;
        let trend = match interval.filter(|_| !has_few_failures) {
            _ if gain.abs() <= longer * 1e-9 => Trend::Same,
            Some(interval) if interval.low > 0.0 => Trend::Sooner,
            Some(interval) if interval.high < 0.0 => Trend::Later,
            _ => Trend::Unclear,
        };
        let width = |wait: f64| if longer > 0.0 { (100.0 * wait / longer).round() } else { 0.0 };
        Self {
            failing_builds,
            failing_jobs,
            has_few_failures,
            trend,
            before: wait(before.mean),
            after: wait(after.mean),
            before_width: width(before.mean),
            after_width: width(after.mean),
            median_before: wait(before.median),
            median_after: wait(after.median),
            share: match 100.0 * gain / before.mean {
                _ if trend == Trend::Same => "no sooner".to_owned(),
                percent if percent.is_infinite() => gained(gain),
                99.5..100.0 => "over 99% sooner".to_owned(),
                -0.5..0.5 => format!("under 1% {}", direction(gain)),
                percent => format!("{:.0}% {}", percent.abs(), direction(gain)),
            },
            gain: gained(gain),
            wait_left: after.mean / before.mean,
            interval: interval.map(range),
            is_timed,
        }
    }
}
