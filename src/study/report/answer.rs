//! A study's answer in plain words.

use failfirst_engine::prioritize::Strategy;
use serde::Serialize;

use super::marks::about;
use super::saving::{Saving, Trend};
use crate::common::format::counted;
use crate::common::text_table::{Grid, harmless};
use crate::study::compare::{Answer, ENOUGH_HISTORIES, Findings, FirstFailures, NoAnswer, Study};

/// How the waits were measured, for the terminal.
const WAIT_NOTES: &str = "First failures leave out repeats and known flakes.\n\
    Files and classes stay whole, and Maven's modules in their order, where the history names them.\n";

/// One history's answer, in pieces.
#[derive(Serialize)]
pub(super) struct Worded {
    policy: String,
    strategy: Option<String>,
    metric: &'static str,
    rivals: Vec<String>,
    /// For the failures that the filter leaves in.
    #[serde(flatten)]
    pub(super) saving: Saving,
    /// For first failures, if there are any.
    pub(super) first: Option<Saving>,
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
        let FirstFailures { failing_builds, failing_jobs, sooner } = answer.first_failures;
        Self {
            policy: answer.policy.clone(),
            strategy: answer.strategy.map(strategy_name),
            metric: about(answer.metric).0,
            rivals: answer.rivals.clone(),
            saving: Saving::of(answer.sooner, answer.failing_builds, answer.failing_jobs),
            first: sooner.map(|sooner| Saving::of(sooner, failing_builds, failing_jobs)),
        }
    }

    /// `auto (VTS)`, or `auto` for a history of one variant.
    fn policy_and_strategy(&self) -> String {
        match &self.strategy {
            Some(strategy) => format!("{} ({strategy})", self.policy),
            None => self.policy.clone(),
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

/// The least and the most that a history's own best policy gains, by the saving that `pick` takes.
pub(super) fn shares(study: &Study, pick: fn(Worded) -> Option<Saving>) -> Option<[String; 2]> {
    let answers = study.findings.iter().flat_map(|its| &its.answer);
    let mut savings: Vec<Saving> = answers.map(Worded::of).filter_map(pick).collect();
    savings.sort_by(|one, other| other.wait_left.total_cmp(&one.wait_left));
    Some([savings.first()?, savings.last()?].map(|saving| saving.share.clone()))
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

/// For the terminal: how much sooner one history's best policy would have shown all failures, and
/// first failures. Ends with a blank line, and is empty if nothing failed.
pub fn headline(findings: &Findings) -> String {
    let its = match &findings.answer {
        Ok(answer) => Worded::of(answer),
        Err(NoAnswer::NoFailure) => return String::new(),
        &Err(reason) => return format!("No policy is best: {}.\n\n", why(reason)),
    };
    let claim = |saving: &Saving| {
        let Saving { share, before, after, .. } = saving;
        let doubt = match saving.trend {
            Trend::Unclear if saving.has_few_failures => {
                format!(", but that rests on only {}", counted(saving.failing_builds, "build"))
            }
            Trend::Unclear => ", but that may be chance".to_owned(),
            _ => String::new(),
        };
        let jobs = counted(saving.failing_jobs, "failing job");
        format!("{share}{doubt} (mean wait {before} to {after}, over {jobs})")
    };
    let first = match &its.first {
        Some(first) => format!("It would have shown first failures {}", claim(first)),
        None => "There is no first failure to measure".to_owned(),
    };
    let policy = its.policy_and_strategy();
    format!("{policy} would have shown failures {}.\n{first}.\n{WAIT_NOTES}\n", claim(&its.saving))
}

/// For the terminal: each history's best policy, and its waits beside those of the last order.
pub fn answers(study: &Study) -> String {
    let labels = ["history", "best policy", "by", "failures"];
    let figures = ["failing builds", "failing jobs", "last order", "with it", "change"];
    let mut grid = Grid::new(labels.len(), labels.into_iter().chain(figures).map(str::to_owned));
    let mut notes = String::new();
    let mut is_unclear = false;
    for Findings { name, answer, .. } in &study.findings {
        let its = match answer {
            Ok(answer) => Worded::of(answer),
            &Err(reason) => {
                notes += &format!("On {}, no policy is best: {}.\n", harmless(name), why(reason));
                continue;
            }
        };
        let filter = study.design.filters[0].as_str();
        let scored = [name, &its.policy_and_strategy(), its.metric, filter].map(str::to_owned);
        grid.row(scored.into_iter().chain(cells(Some(&its.saving))));
        let first = ["", "", "", "first, no flakes"].map(str::to_owned);
        grid.row(first.into_iter().chain(cells(its.first.as_ref())));
        is_unclear |= its.first.iter().chain([&its.saving]).any(|its| its.trend == Trend::Unclear);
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
        "The mean wait until a failing job shows a failure, over {runs} with no budget:\n\n\
         {grid}\n{WAIT_NOTES}{notes}"
    )
}

/// The figures of one row of [`answers`].
fn cells(saving: Option<&Saving>) -> [String; 5] {
    let Some(saving) = saving else { return ["0", "0", "-", "-", "-"].map(str::to_owned) };
    let doubt = if saving.trend == Trend::Unclear { "? " } else { "" };
    [
        saving.failing_builds.to_string(),
        saving.failing_jobs.to_string(),
        saving.before.clone(),
        saving.after.clone(),
        format!("{doubt}{}", saving.share),
    ]
}
