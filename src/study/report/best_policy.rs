//! Puts into words which policy is best, and how much sooner it would have shown failures.

use failfirst_engine::stats::Interval;
use serde::Serialize;

use super::labels_and_number_formats::{ENOUGH_FAILING_BUILDS, metric_title, strategy_name};
use crate::common::format_numbers::{counted, long_duration};
use crate::common::text_table::{TextTable, sanitize_for_terminal};
use crate::study::compare::{
    BestPolicy, ENOUGH_HISTORIES, FirstFailures, HistoryResults, NoBestPolicy, OverallBest, Study,
    WaitChange,
};

/// The footnote, for the terminal, on how the time to a job's first failure was measured.
const WAIT_NOTES: &str = "First failures exclude tests that were already failing, and known flaky ones.\n\
    These waits keep each file or class together, and Maven modules in build order, where the history names them.\n";

/// One history's best policy and how much sooner it shows failures, formatted for a sentence or a
/// template.
#[derive(Serialize)]
pub(super) struct BestPolicyText {
    policy: String,
    strategy: Option<String>,
    metric: &'static str,
    rivals: Vec<String>,
    /// How much sooner the policy shows the failures that count towards the scores.
    #[serde(flatten)]
    pub(super) wait: WaitChangeText,
    /// How much sooner the policy shows failures that are neither repeats nor known flakes, if
    /// there are any.
    pub(super) first: Option<WaitChangeText>,
}

/// The policy with the best mean rank across histories, formatted for a sentence or a template.
#[derive(Serialize)]
pub(super) struct OverallBestText {
    policy: String,
    metric: &'static str,
    mean_rank: String,
    histories: usize,
    has_few_histories: bool,
    rivals: Vec<String>,
}

/// How a policy changes the wait until a failing job shows a failure, formatted for people.
#[derive(Serialize)]
pub(super) struct WaitChangeText {
    failing_builds: usize,
    failing_jobs: usize,
    has_few_failures: bool,
    trend: Trend,
    /// The mean wait until a job's first failure, with the tests in the order that they last ran.
    before: String,
    /// The mean wait until a job's first failure, with the tests in the policy's order.
    after: String,
    /// The length of the chart's bar for the wait for a failure without the policy, as a percentage
    /// of the longer of the two bars.
    before_width: f64,
    /// The length of the chart's bar for the wait for a failure with the policy, as a percentage of
    /// the longer of the two bars.
    after_width: f64,
    median_before: String,
    median_after: String,
    /// How much sooner the policy shows a failure, in relative terms, such as `37% sooner`.
    share: String,
    /// How much sooner the policy shows a failure, in time or in tests, such as `4.0 s sooner`.
    gain: String,
    /// The mean wait for a job's first failure with the policy, divided by that without it.
    #[serde(skip)]
    wait_left: f64,
    /// The 95% confidence interval, from resampling builds, of how much sooner failures show.
    interval: Option<String>,
    is_timed: bool,
}

/// Whether failures show sooner with a policy.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Trend {
    Sooner,
    /// The change in how soon failures show may be chance: too few builds failed, or its confidence
    /// interval includes zero.
    Unclear,
    Same,
    Later,
}

impl BestPolicyText {
    pub(super) fn of(best: &BestPolicy) -> Self {
        let FirstFailures { failing_builds, failing_jobs, sooner } = best.first_failures;
        Self {
            policy: best.policy.clone(),
            strategy: best.strategy.map(strategy_name),
            metric: metric_title(best.metric),
            rivals: best.rivals.clone(),
            wait: WaitChangeText::of(best.sooner, best.failing_builds, best.failing_jobs),
            first: sooner.map(|sooner| WaitChangeText::of(sooner, failing_builds, failing_jobs)),
        }
    }

    /// Returns a label such as `auto (VTS)`, or just `auto` for a history of one variant.
    fn policy_and_strategy(&self) -> String {
        match &self.strategy {
            Some(strategy) => format!("{} ({strategy})", self.policy),
            None => self.policy.clone(),
        }
    }
}

impl OverallBestText {
    pub(super) fn of(study: &Study) -> Option<Self> {
        let overall = OverallBest::find(&study.design, &study.rankings)?;
        let name = |index: usize| study.design.policies[index].to_string();
        Some(Self {
            policy: name(overall.policy),
            metric: metric_title(overall.metric),
            mean_rank: format!("{:.1}", overall.mean_rank),
            histories: overall.histories,
            has_few_histories: overall.histories < ENOUGH_HISTORIES,
            rivals: overall.rivals.into_iter().map(name).collect(),
        })
    }
}

impl WaitChangeText {
    fn of(change: WaitChange, failing_builds: usize, failing_jobs: usize) -> Self {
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

/// Returns the least and the most by which any history's best policy shows failures sooner, each as
/// text such as `37% sooner`. `pick` chooses which kind of failure to compare.
pub(super) fn gain_range(
    study: &Study,
    pick: fn(BestPolicyText) -> Option<WaitChangeText>,
) -> Option<[String; 2]> {
    let best = study.histories.iter().flat_map(|history| &history.best);
    let mut waits: Vec<WaitChangeText> = best.map(BestPolicyText::of).filter_map(pick).collect();
    waits.sort_by(|one, other| other.wait_left.total_cmp(&one.wait_left));
    Some([waits.first()?, waits.last()?].map(|wait| wait.share.clone()))
}

/// Returns the reason that no policy is best, as the end of a sentence.
pub(super) fn explain(reason: NoBestPolicy) -> &'static str {
    match reason {
        NoBestPolicy::NoFailure => "no failure was scored",
        NoBestPolicy::OnlyOracles => "only oracles were replayed",
        NoBestPolicy::Tie => "all of them score alike",
    }
}

/// Formats the headline of `mine`: how much sooner the best policy would have shown all failures,
/// and those that are neither repeats nor known flakes. It ends with a blank line, and is empty if
/// nothing failed.
pub fn headline(history: &HistoryResults) -> String {
    let text = match &history.best {
        Ok(best) => BestPolicyText::of(best),
        Err(NoBestPolicy::NoFailure) => return String::new(),
        &Err(reason) => return format!("No policy is best: {}.\n\n", explain(reason)),
    };
    let claim = |wait: &WaitChangeText| {
        let WaitChangeText { share, before, after, .. } = wait;
        let caveat = match wait.trend {
            Trend::Unclear if wait.has_few_failures => {
                format!(", but that rests on only {}", counted(wait.failing_builds, "build"))
            }
            Trend::Unclear => ", but that may be chance".to_owned(),
            _ => String::new(),
        };
        let jobs = counted(wait.failing_jobs, "failing job");
        format!("{share}{caveat} (mean wait {before} to {after}, over {jobs})")
    };
    let first = match &text.first {
        Some(first) => format!("It would have shown first failures {}", claim(first)),
        None => "There is no first failure to measure".to_owned(),
    };
    let policy = text.policy_and_strategy();
    format!("{policy} would have shown failures {}.\n{first}.\n{WAIT_NOTES}\n", claim(&text.wait))
}

/// Formats the summary of `experiment`: a table of each history's best policy, with the mean wait
/// for a job's first failure in its order and in the order that the tests last ran.
pub fn best_policies(study: &Study) -> String {
    let labels = ["history", "best policy", "by", "failures"];
    let figures = ["failing builds", "failing jobs", "last order", "with it", "change"];
    let mut grid =
        TextTable::new(labels.len(), labels.into_iter().chain(figures).map(str::to_owned));
    let mut notes = String::new();
    let mut is_unclear = false;
    for HistoryResults { name, best, .. } in &study.histories {
        let text = match best {
            Ok(best) => BestPolicyText::of(best),
            &Err(reason) => {
                let name = sanitize_for_terminal(name);
                notes += &format!("On {name}, no policy is best: {}.\n", explain(reason));
                continue;
            }
        };
        let filter = study.design.filters[0].as_str();
        let scored = [name, &text.policy_and_strategy(), text.metric, filter].map(str::to_owned);
        grid.push_row(scored.into_iter().chain(cells(Some(&text.wait))));
        let first = ["", "", "", "first, no flakes"].map(str::to_owned);
        grid.push_row(first.into_iter().chain(cells(text.first.as_ref())));
        is_unclear |=
            text.first.iter().chain([&text.wait]).any(|wait| wait.trend == Trend::Unclear);
    }
    if is_unclear {
        notes += "? marks a change that may be chance.\n";
    }
    if let Some(overall) = OverallBestText::of(study) {
        let OverallBestText { policy, metric, mean_rank, histories, .. } = overall;
        notes += &format!(
            "Across {histories} histories, {policy} has the best mean rank by {metric}: {mean_rank}.\n"
        );
    }
    if study.histories.iter().all(|history| history.best.is_err()) {
        return notes;
    }
    let runs = counted(study.design.runs as usize, "run");
    format!(
        "The mean wait until a failing job shows a failure, over {runs} with no budget:\n\n\
         {grid}\n{WAIT_NOTES}{notes}"
    )
}

/// Returns the figures for one row of the [`best_policies`] table.
fn cells(wait: Option<&WaitChangeText>) -> [String; 5] {
    let Some(wait) = wait else { return ["0", "0", "-", "-", "-"].map(str::to_owned) };
    let caveat = if wait.trend == Trend::Unclear { "? " } else { "" };
    let builds = wait.failing_builds.to_string();
    let jobs = wait.failing_jobs.to_string();
    [builds, jobs, wait.before.clone(), wait.after.clone(), format!("{caveat}{}", wait.share)]
}
