//! A study's answer in plain words.

use serde::Serialize;

use super::marks::about;
use super::{ENOUGH_FAILING_BUILDS, Grid, counted, harmless, span};
use crate::prioritize::Strategy;
use crate::stats::Interval;
use crate::study::{Answer, ENOUGH_HISTORIES, Findings, NoAnswer, Sooner, Study};

/// One history's answer, in pieces.
#[derive(Serialize)]
pub(super) struct Worded {
    policy: String,
    strategy: Option<String>,
    metric: &'static str,
    rivals: Vec<String>,
    failing_builds: usize,
    failing_jobs: usize,
    has_few_failures: bool,
    trend: Trend,
    /// The mean waits, and each as a percentage of the longer.
    before: String,
    after: String,
    before_width: f64,
    after_width: f64,
    median_before: String,
    median_after: String,
    /// `37% sooner`, and the same in time or tests.
    share: String,
    gain: String,
    interval: Option<String>,
    is_timed: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Trend {
    Sooner,
    /// Other builds might have gone the other way.
    Unclear,
    Same,
    Later,
}

/// The best policy across histories, by mean rank over the budgets.
#[derive(Serialize)]
pub(super) struct Overall {
    policy: String,
    metric: &'static str,
    mean_rank: String,
    histories: usize,
    has_few_histories: bool,
    rivals: Vec<String>,
}

impl Worded {
    pub(super) fn of(answer: &Answer) -> Self {
        let Sooner { is_timed, before, after, interval } = answer.sooner;
        let wait = |wait: f64| if is_timed { span(wait) } else { format!("{wait:.1} tests") };
        let way = |gain: f64| if gain < 0.0 { "later" } else { "sooner" };
        let gained = |gain: f64| format!("{} {}", wait(gain.abs()), way(gain));
        let range = |Interval { low, high }| match low < 0.0 {
            true => format!("{} to {}", gained(low), gained(high)),
            false => format!("{} to {}", wait(low), gained(high)),
        };
        let (gain, longer) = (before.mean - after.mean, before.mean.max(after.mean));
        let has_few_failures = answer.failing_builds < ENOUGH_FAILING_BUILDS;
        let trend = match interval.filter(|_| !has_few_failures) {
            _ if gain.abs() <= longer * 1e-9 => Trend::Same,
            Some(interval) if interval.low > 0.0 => Trend::Sooner,
            Some(interval) if interval.high < 0.0 => Trend::Later,
            _ => Trend::Unclear,
        };
        let width = |wait: f64| if longer > 0.0 { (100.0 * wait / longer).round() } else { 0.0 };
        Self {
            policy: answer.policy.clone(),
            strategy: answer.strategy.map(strategy_name),
            metric: about(answer.metric).0,
            rivals: answer.rivals.clone(),
            failing_builds: answer.failing_builds,
            failing_jobs: answer.failing_jobs,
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
            interval: interval.map(range),
            is_timed,
        }
    }
}

impl Overall {
    pub(super) fn of(study: &Study) -> Option<Self> {
        let overall = study.overall()?;
        let name = |place: usize| study.design.policies[place].to_string();
        Some(Self {
            policy: name(overall.best),
            metric: about(overall.metric).0,
            mean_rank: format!("{:.1}", overall.mean_rank),
            histories: overall.histories,
            has_few_histories: overall.histories < ENOUGH_HISTORIES,
            rivals: overall.rivals.into_iter().map(name).collect(),
        })
    }
}

/// The least and the most that a history's own best policy gains.
pub(super) fn shares(study: &Study) -> Option<[String; 2]> {
    let mut answers = Vec::from_iter(study.findings.iter().flat_map(|its| &its.answer));
    let left = |answer: &Answer| answer.sooner.after.mean / answer.sooner.before.mean;
    answers.sort_by(|one, other| left(other).total_cmp(&left(one)));
    Some([answers.first()?, answers.last()?].map(|answer| Worded::of(answer).share))
}

pub(super) fn why(reason: NoAnswer) -> &'static str {
    match reason {
        NoAnswer::NoFailure => "no failure was scored",
        NoAnswer::OnlyOracles => "only oracles played",
        NoAnswer::Tie => "all of them score alike",
    }
}

pub(super) fn strategy_name(strategy: Strategy) -> String {
    strategy.as_str().to_uppercase()
}

/// For the terminal: each history's best policy, and its wait beside that of the last order.
pub fn answers(study: &Study) -> String {
    let header =
        ["history", "best policy", "by", "failing builds", "last order", "with it", "change"];
    let mut grid = Grid::new(3, header.map(str::to_owned));
    let (mut notes, mut is_unclear) = (String::new(), false);
    for Findings { name, answer, .. } in &study.findings {
        let its = match answer {
            Ok(answer) => Worded::of(answer),
            &Err(reason) => {
                notes += &format!("On {}, no policy is best: {}.\n", harmless(name), why(reason));
                continue;
            }
        };
        let strategy = its.strategy.map_or(String::new(), |strategy| format!(" ({strategy})"));
        let doubt = if its.trend == Trend::Unclear { "? " } else { "" };
        is_unclear |= its.trend == Trend::Unclear;
        let labels = [name.clone(), its.policy + &strategy, its.metric.to_owned()];
        let figures = [
            its.failing_builds.to_string(),
            its.before,
            its.after,
            format!("{doubt}{}", its.share),
        ];
        grid.row(labels.into_iter().chain(figures));
    }
    if is_unclear {
        notes += "? marks a change that may be chance.\n";
    }
    if let Some(Overall { policy, metric, mean_rank, histories, .. }) = Overall::of(study) {
        notes += &format!(
            "Across {histories} histories, {policy} has the best mean rank by {metric}: {mean_rank}.\n"
        );
    }
    if study.findings.iter().all(|findings| findings.answer.is_err()) {
        return notes;
    }
    let runs = counted(study.design.runs as usize, "run");
    format!(
        "The mean wait for a failing job's first failure, over {runs} with no budget:\n\n{grid}\n{notes}"
    )
}
