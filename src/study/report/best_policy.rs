//! Puts into words which policy is best, and how much sooner it would have shown failures.

use serde::Serialize;

use super::wait_change::{Trend, WaitChangeText};
use super::wording::{metric_title, strategy_name};
use crate::common::format::counted;
use crate::common::text_table::{TextTable, sanitize_for_terminal};
use crate::study::compare::{
    BestPolicy, ENOUGH_HISTORIES, FirstFailures, HistoryResults, NoBestPolicy, OverallBest, Study,
};

/// The terminal's footnote on how the waits were measured.
const WAIT_NOTES: &str = "First failures leave out repeats and known flakes.\n\
    Files and classes stay whole, and Maven's modules in their order, where the history names them.\n";

/// One history's best policy and its effect on the waits, formatted for a sentence or a template.
#[derive(Serialize)]
pub(super) struct BestPolicyText {
    policy: String,
    strategy: Option<String>,
    metric: &'static str,
    rivals: Vec<String>,
    /// The change in the wait for the failures that the scoring filter keeps.
    #[serde(flatten)]
    pub(super) wait: WaitChangeText,
    /// The change in the wait for first failures, if there are any.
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

/// Returns the smallest and the largest gain, such as `37% sooner`, of the histories' own best
/// policies. `pick` chooses which wait to compare.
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
        NoBestPolicy::OnlyOracles => "only oracles played",
        NoBestPolicy::Tie => "all of them score alike",
    }
}

/// Formats the headline of `mine`: how much sooner the best policy would have shown all failures,
/// and first failures. It ends with a blank line, and is empty if nothing failed.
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

/// Formats the summary of `experiment`: a table of each history's best policy, with its waits
/// beside those of the order in which the tests last ran.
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
                notes += &format!(
                    "On {}, no policy is best: {}.\n",
                    sanitize_for_terminal(name),
                    explain(reason)
                );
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
    if let Some(OverallBestText { policy, metric, mean_rank, histories, .. }) =
        OverallBestText::of(study)
    {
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
    [
        wait.failing_builds.to_string(),
        wait.failing_jobs.to_string(),
        wait.before.clone(),
        wait.after.clone(),
        format!("{caveat}{}", wait.share),
    ]
}
