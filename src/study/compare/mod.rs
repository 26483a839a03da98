//! A grid of replays over several histories, and what it shows. `docs/experiments.md` has the method.
//!
//! A cell is one policy under one budget, strategy and filter on one history. Its runs are gathered
//! into an [`Outcome`] for each variant and for all together, and the outcomes that differ only in
//! their policy are compared in a [`Panel`].

mod answer;
mod comparison;
pub mod files;
mod outcome;
mod panel;
mod plan;
mod ranking;
mod runs;
mod settings;
mod slice;
mod wait;

pub use answer::{Answer, Conclusion, FirstFailures, NoAnswer, Sooner};
pub use comparison::{Comparison, Contrast, Entry, Estimate, Standing};
pub use outcome::{FoundCurve, Outcome};
pub use panel::Panel;
pub use plan::{Dataset, PlanFile};
pub use ranking::{ENOUGH_HISTORIES, Place, Ranking};
pub use runs::{CellRecord, Player, fingerprint, missing_runs, play_and_save};
pub use settings::{Settings, VERSION, Version};
pub use slice::Slice;
pub use wait::Wait;

use files::BuildsFile;

use failfirst_engine::history::History;
use failfirst_engine::prioritize::{Policy, Strategy};
use failfirst_engine::replay::{check_budgets, check_coverage};
use failfirst_engine::score::{Allowance, Filter, Metric};
use failfirst_engine::stats::{mann_whitney, pairs};

/// Time matters most to whoever waits for a build, so it comes first.
pub const DEFAULT_METRICS: [Metric; 2] = [Metric::Apfdc, Metric::Napfd];

/// What is replayed on each history, and what it is judged by. No list is empty.
#[derive(Clone)]
pub struct Design {
    pub policies: Vec<Policy>,
    pub allowances: Vec<Allowance>,
    /// For a history of several variants.
    pub strategies: Vec<Strategy>,
    pub filters: Vec<Filter>,
    pub metrics: Vec<Metric>,
    pub runs: u64,
    pub seed: u64,
}

/// A history, and what it is called.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub name: &'a str,
    pub history: &'a History,
    /// Its [`fingerprint`], if its runs are to be saved.
    pub fingerprint: Option<&'a str>,
}

pub struct Study {
    pub design: Design,
    /// For each subject.
    pub findings: Vec<Findings>,
    /// Across the subjects, for each filter, budget and metric that two of them have.
    pub rankings: Vec<Ranking>,
}

/// What one history shows.
pub struct Findings {
    pub name: String,
    pub panels: Vec<Panel>,
    pub answer: Result<Answer, NoAnswer>,
}

impl Findings {
    /// The answer in the form that JSON gives it.
    pub fn conclusion(&self) -> Conclusion {
        Conclusion {
            answer: self.answer.clone().ok(),
            no_answer: self.answer.as_ref().err().copied(),
        }
    }

    /// The panels that hold all of the history's jobs.
    pub fn pooled(&self) -> impl Iterator<Item = &Panel> + Clone {
        self.panels.iter().filter(|panel| panel.slice.variant.is_none())
    }

    /// Each panel under VTS, with its like under WTS.
    pub fn strategy_pairs(&self) -> impl Iterator<Item = (&Panel, &Panel)> {
        let under =
            |strategy| self.panels.iter().filter(move |panel| panel.strategy == Some(strategy));
        under(Strategy::Vts).zip(under(Strategy::Wts))
    }
}

impl Design {
    /// The places of the policies that compete. An oracle is only a reference.
    pub fn contenders(&self) -> Vec<usize> {
        (0..self.policies.len()).filter(|&place| !self.policies[place].is_oracle()).collect()
    }

    /// Whether reports show a policy's score by this metric. If the design has oracles of both kinds,
    /// only the one by time is shown for APFDc and NTR, and only the others for NAPFD.
    pub fn shows(&self, place: usize, metric: Metric) -> bool {
        let suits = |oracle: &Policy| match metric {
            Metric::Napfd | Metric::NapfdAllBuilds => !oracle.bounds_time(),
            _ => oracle.bounds_time() || !metric.is_by_time(),
        };
        let policy = &self.policies[place];
        let mut oracles = self.policies.iter().filter(|other| other.is_oracle());
        !policy.is_oracle() || suits(policy) || !oracles.any(suits)
    }

    /// Whether a test over runs could tell two policies apart at all.
    pub fn has_enough_runs(&self) -> bool {
        let values: Vec<_> = (0..2 * self.runs).map(|value| value as f64).collect();
        let (low, high) = values.split_at(self.runs as usize);
        let family = pairs(self.contenders().len()).max(1);
        mann_whitney(low, high).is_some_and(|apart| apart.bonferroni(family).is_significant())
    }

    /// The metrics that may pick the answer, in turn. There is at least one.
    pub fn leads(&self, is_timed: bool) -> Vec<Metric> {
        let can_lead = |metric: &Metric| match metric {
            // Counting passing builds flatters, and timings are no score.
            Metric::NapfdAllBuilds => false,
            _ if metric.is_timing() => false,
            _ if metric.is_by_time() => is_timed,
            Metric::Recall | Metric::MicroRecall | Metric::AnyFound => {
                self.allowances.iter().any(Allowance::is_limited)
            }
            _ => true,
        };
        let leads: Vec<_> = self.metrics.iter().copied().filter(can_lead).collect();
        if leads.is_empty() { vec![Metric::Napfd] } else { leads }
    }

    pub fn check(&self, subject: Subject<'_>) -> Result<(), crate::Error> {
        check_budgets(subject.name, subject.history, &self.allowances)?;
        Ok(check_coverage(subject.name, subject.history, &self.policies)?)
    }
}

impl Study {
    pub fn run(
        design: Design,
        subjects: &[Subject<'_>],
        player: &mut Player<'_>,
        mut builds: Option<&mut BuildsFile>,
    ) -> Result<Self, crate::Error> {
        subjects.iter().try_for_each(|&subject| design.check(subject))?;
        let cells: usize = subjects.iter().map(|subject| design.grid(subject.history).len()).sum();
        player.progress.begin("Replaying", cells * design.runs as usize);
        let play = |&subject| Panel::all(&design, subject, player, builds.as_deref_mut());
        let grids: Vec<Vec<Panel>> = subjects.iter().map(play).collect::<Result<_, _>>()?;
        let mut findings = Vec::new();
        for (&subject, panels) in subjects.iter().zip(grids) {
            let answer = Answer::of(&design, subject, &panels, player)?;
            findings.push(Findings { name: subject.name.to_owned(), panels, answer });
        }
        Ok(Self { rankings: Ranking::all(&design, &findings), design, findings })
    }
}
