//! Plays the grid on one history, and sets the policies side by side.

use std::sync::Arc;

use failfirst_engine::prioritize::{Policy, Strategy, Timeline};
use failfirst_engine::replay::{Cell, Scores};
use failfirst_engine::score::{Allowance, Filter, Metric, Tally};
use rayon::prelude::*;

use super::files::BuildsFile;
use super::outcome::{Gathering, Measures};
use super::slice::ScoredJob;
use super::wait::{ByFailures, Waits};
use super::{Comparison, Design, Estimate, Outcome, Player, Slice, Subject};
use crate::common::files::FileError;

/// Every policy on the same terms and jobs.
pub struct Panel {
    pub filter: Filter,
    pub allowance: Allowance,
    /// None for a history of one variant.
    pub strategy: Option<Strategy>,
    pub slice: Arc<Slice>,
    /// The jobs of all variants that have a first failure.
    pub(super) first_failures: Arc<Slice>,
    measures: Measures,
    /// For each policy.
    pub outcomes: Vec<Outcome>,
    /// For each policy, as `replay` gives them. Empty where variants are pooled.
    pub scores: Vec<Scores>,
    /// For each policy. Empty for a single variant of several.
    pub(super) waits: Vec<ByFailures<Option<Waits>>>,
    comparisons: Vec<Comparison>,
}

impl Panel {
    /// By filter, budget and strategy, and then all variants before each alone.
    pub(super) fn all(
        design: &Design,
        subject: Subject<'_>,
        player: &mut Player<'_>,
        mut builds: Option<&mut BuildsFile>,
    ) -> Result<Vec<Self>, FileError> {
        player.progress.detail(subject.name);
        let mut panels = Vec::new();
        for &filter in &design.filters {
            panels.extend(Self::play_all(design, subject, filter, player, builds.as_deref_mut())?);
        }
        panels.par_iter_mut().for_each(|panel| {
            let lead = Some(panel.lead()).filter(|lead| !design.metrics.contains(lead));
            let metrics = design.metrics.iter().copied().chain(lead);
            panel.comparisons =
                metrics.map(|metric| Comparison::of(design, panel, metric)).collect();
        });
        Ok(panels)
    }

    /// The metric that picks the best policy here.
    pub fn lead(&self) -> Metric {
        self.measures.lead
    }

    /// Whether any failing job took time.
    pub fn is_timed(&self) -> bool {
        self.measures.is_timed
    }

    /// By a metric of the design, or the leading one.
    pub fn comparison(&self, metric: Metric) -> &Comparison {
        self.compared(metric).expect("each of them is compared")
    }

    /// By any metric. One that was compared has been resampled already.
    pub(super) fn estimate(&self, policy: usize, metric: Metric) -> Option<Estimate> {
        match self.compared(metric) {
            Some(comparison) => Some(comparison.entries[policy].as_ref()?.estimate),
            None => Estimate::of(&self.slice, &self.outcomes[policy], metric),
        }
    }

    fn compared(&self, metric: Metric) -> Option<&Comparison> {
        self.comparisons.iter().find(|comparison| comparison.metric == metric)
    }

    pub fn is_under(&self, filter: Filter, allowance: &Allowance) -> bool {
        self.filter == filter && self.allowance == *allowance
    }

    /// Those of one filter, with nothing compared yet.
    pub(super) fn play_all(
        design: &Design,
        subject: Subject<'_>,
        filter: Filter,
        player: &mut Player<'_>,
        mut builds: Option<&mut BuildsFile>,
    ) -> Result<Vec<Self>, FileError> {
        let Subject { name: dataset, history, .. } = subject;
        let timeline = &Timeline::new(history, filter);
        let optimal = &Policy::optimal();
        let jobs = ScoredJob::all(timeline);
        let is_timed = jobs.iter().flatten().any(|job| job.failing.is_some() && job.seconds > 0.0);
        let measures = Measures { lead: design.leads(is_timed)[0], is_timed };
        let slices = slices(subject, &jobs, design.seed);
        let first_jobs = ScoredJob::with_first_failures(timeline);
        let first_failures =
            Arc::new(Slice::new(None, history.variants().collect(), &first_jobs, design.seed));

        let mut oracles = Vec::new();
        let mut panels = Vec::new();
        for allowance in &design.allowances {
            for strategy in Strategy::that_apply(&design.strategies, history) {
                let seed = design.seed;
                oracles.push(Cell {
                    dataset,
                    timeline,
                    policy: optimal,
                    allowance,
                    strategy,
                    seed,
                });
                panels.extend(slices.iter().map(|slice| Self {
                    filter,
                    allowance: allowance.clone(),
                    strategy,
                    slice: Arc::clone(slice),
                    first_failures: Arc::clone(&first_failures),
                    measures,
                    outcomes: Vec::new(),
                    scores: Vec::new(),
                    waits: Vec::new(),
                    comparisons: Vec::new(),
                }));
            }
        }
        let bounds: Vec<Vec<Tally>> = oracles.par_iter().map(Cell::bounds).collect();
        let each_policy =
            |&oracle| design.policies.iter().map(move |policy| Cell { policy, ..oracle });
        let cells: Vec<_> = oracles.iter().flat_map(each_policy).collect();

        let mut gathering = Gathering::new(&bounds[0], measures);
        player.play(subject, &cells, design.runs, |place, run, records| {
            let cell = &cells[place];
            let terms = place / design.policies.len();
            gathering.add(records, &bounds[terms]);
            if run + 1 == design.runs {
                let own = &mut panels[terms * slices.len()..][..slices.len()];
                own.iter_mut().for_each(|panel| panel.take(cell, &gathering));
                gathering = Gathering::new(&bounds[0], measures);
            }
            let file = builds.as_mut();
            file.map_or(Ok(()), |file| file.write(cell, run, &jobs, records, &bounds[terms]))
        })?;
        Ok(panels)
    }

    fn take(&mut self, cell: &Cell<'_>, gathering: &Gathering) {
        let outcome = gathering.outcome(&self.slice);
        if let [variant] = self.slice.variants[..] {
            self.scores.push(cell.scores(variant, &outcome.runs));
        }
        self.outcomes.push(outcome);
        if self.slice.variant.is_none() {
            self.waits.push(ByFailures {
                scored: gathering.waits.scored.waits(&self.slice),
                first: gathering.waits.first.waits(&self.first_failures),
            });
        }
    }
}

/// All variants together and, if there are several, each alone.
fn slices(subject: Subject<'_>, jobs: &[Vec<ScoredJob>], seed: u64) -> Vec<Arc<Slice>> {
    let all: Vec<_> = subject.history.variants().collect();
    let alone = all.iter().filter(|_| all.len() > 1);
    let alone = alone.map(|&id| (Some(subject.history.variant_name(id).to_owned()), vec![id]));
    let slices = [(None, all.clone())].into_iter().chain(alone);
    slices.map(|(name, variants)| Arc::new(Slice::new(name, variants, jobs, seed))).collect()
}
