//! How much sooner some failures would have shown, in the pieces of a sentence.

use failfirst_engine::stats::Interval;
use serde::Serialize;

use super::ENOUGH_FAILING_BUILDS;
use crate::common::format::span;
use crate::study::compare::Sooner;

/// The change in the wait for one set of failures.
#[derive(Serialize)]
pub(super) struct Saving {
    pub(super) failing_builds: usize,
    pub(super) failing_jobs: usize,
    pub(super) has_few_failures: bool,
    pub(super) trend: Trend,
    /// The mean waits, and each as a percentage of the longer.
    pub(super) before: String,
    pub(super) after: String,
    before_width: f64,
    after_width: f64,
    median_before: String,
    median_after: String,
    /// `37% sooner`, and the same in time or tests.
    pub(super) share: String,
    gain: String,
    /// The mean wait after, as a share of that before.
    #[serde(skip)]
    pub(super) wait_left: f64,
    interval: Option<String>,
    is_timed: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Trend {
    Sooner,
    /// Other builds might have gone the other way.
    Unclear,
    Same,
    Later,
}

impl Saving {
    pub(super) fn of(sooner: Sooner, failing_builds: usize, failing_jobs: usize) -> Self {
        let Sooner { is_timed, before, after, interval } = sooner;
        let wait = |wait: f64| if is_timed { span(wait) } else { format!("{wait:.1} tests") };
        let way = |gain: f64| if gain < 0.0 { "later" } else { "sooner" };
        let gained = |gain: f64| format!("{} {}", wait(gain.abs()), way(gain));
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
                -0.5..0.5 => format!("under 1% {}", way(gain)),
                percent => format!("{:.0}% {}", percent.abs(), way(gain)),
            },
            gain: gained(gain),
            wait_left: after.mean / before.mean,
            interval: interval.map(range),
            is_timed,
        }
    }
}
