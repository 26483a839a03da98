//! Replays a study's policies on one history, and groups the results into scenarios: sets of
//! results that differ only in their policy.

use std::sync::Arc;

use failfirst_engine::history::History;
use failfirst_engine::prioritize::{Policy, Strategy, Timeline};
use failfirst_engine::replay::{Cell, Scores};
use failfirst_engine::score::{Filter, Metric, TestBudget};

use super::policy_results::{CellTotals, PolicyResults};
use super::result_files::BuildsFile;
use super::scored_jobs::{JobSet, ScoredJob};
use super::significance_versus_best::{Contrast, Estimate, Samples};
use super::time_to_first_failure::{ByFailureKind, PolicyWait};
use super::{Comparison, Design, NamedHistory, Replayer};
use crate::common::files::FileError;
use crate::common::parallel;

/// Every policy's results on the same jobs, under the same filter, budget and strategy.
pub struct Scenario {
    pub filter: Filter,
    pub budget: TestBudget,
    /// Whether the policies learn from each variant separately (VTS) or from all together (WTS).
    /// `None` for a history of one variant.
    pub strategy: Option<Strategy>,
    /// The jobs that are scored: one variant's, or those of all.
    pub jobs: Arc<JobSet>,
    /// The jobs, of all variants, with a failure that is neither a repeat nor a known flake.
    pub(super) first_failures: Arc<JobSet>,
    /// The metric that picks the best policy among these results.
    pub primary_metric: Metric,
    /// Whether any failing job of the history has a duration above zero.
    pub is_timed: bool,
    /// Each policy's results.
    pub results: Vec<PolicyResults>,
    /// Each policy's scores as `replay` prints them. Empty if the jobs span several variants.
    pub scores: Vec<Scores>,
    /// For each policy, how long failing jobs take to show a failure. Empty unless these results
    /// are for all variants together.
    pub(super) waits: Vec<ByFailureKind<Option<PolicyWait>>>,
    comparisons: Vec<Comparison>,
}

impl Scenario {
    /// Replays every policy on a history under each of the study's conditions, and compares the
    /// policies. The results are ordered by filter, budget and strategy, and then those for all
    /// variants together come before each variant's.
    pub(super) fn all(
        design: &Design,
        named: NamedHistory<'_>,
        replayer: &mut Replayer<'_>,
        mut builds: Option<&mut BuildsFile>,
    ) -> Result<Vec<Self>, FileError> {
        replayer.progress.detail(named.name);
        let mut scenarios = Vec::new();
        for &filter in &design.filters {
            scenarios.extend(Self::replay(design, named, filter, replayer, builds.as_deref_mut())?);
        }
        parallel::map(&mut scenarios, |scenario| {
            let Self { jobs, results, primary_metric, comparisons, .. } = scenario;
            let extra = Some(*primary_metric).filter(|one| !design.metrics.contains(one));
            let metrics = design.metrics.iter().copied().chain(extra);
            comparisons.extend(metrics.map(|metric| Comparison::of(design, jobs, results, metric)));
        });
        Ok(scenarios)
    }

    /// Returns whether these results are for all variants together, as they always are on a history
    /// with one variant.
    pub fn is_pooled(&self) -> bool {
        self.jobs.variant.is_none()
    }

    /// Returns whether the scenario has this scoring filter and this budget.
    pub fn is_under(&self, filter: Filter, budget: &TestBudget) -> bool {
        self.filter == filter && self.budget == *budget
    }

    /// Returns the comparison of the policies by a metric, which must be `primary_metric` or one
    /// that the study lists.
    pub fn comparison(&self, metric: Metric) -> &Comparison {
        self.find_comparison(metric).expect("the design's metrics and the primary one are compared")
    }

    /// Returns a policy's mean score and confidence intervals by any metric. They are computed only
    /// if the policies have not already been compared by that metric.
    pub(super) fn estimate(&self, policy: usize, metric: Metric) -> Option<Estimate> {
        match self.find_comparison(metric) {
            Some(comparison) => Some(comparison.scores[policy].as_ref()?.estimate),
            None => Some(Samples::of(&self.jobs, &self.results[policy], metric)?.estimate),
        }
    }

    /// Tests a policy's results here against its results on the same jobs under another strategy,
    /// with no adjustment for multiple comparisons.
    pub fn contrast(&self, other: &Self, policy: usize, metric: Metric) -> Option<Contrast> {
        let samples = |scenario: &Self| Samples::of(&self.jobs, &scenario.results[policy], metric);
        Some(Contrast::new(&self.jobs, &samples(self)?, &samples(other)?, 2))
    }

    fn find_comparison(&self, metric: Metric) -> Option<&Comparison> {
        self.comparisons.iter().find(|comparison| comparison.metric == metric)
    }

    /// Replays every policy under each budget and strategy, scoring the failures that `filter`
    /// keeps. Returns the results, without comparing the policies yet.
    pub(super) fn replay(
        design: &Design,
        named: NamedHistory<'_>,
        filter: Filter,
        replayer: &mut Replayer<'_>,
        mut builds: Option<&mut BuildsFile>,
    ) -> Result<Vec<Self>, FileError> {
        let NamedHistory { name: dataset, history, .. } = named;
        let seed = design.seed;
        let timeline = &Timeline::new(history, filter);
        let jobs = ScoredJob::all(timeline);
        let is_timed = jobs.iter().flatten().any(|job| job.failing.is_some() && job.seconds > 0.0);
        let primary_metric = design.deciding_metrics(is_timed)[0];
        let job_sets = job_sets(history, &jobs, seed);
        let first = ScoredJob::with_first_failures(timeline);
        let first_failures =
            Arc::new(JobSet::new(None, history.variants().collect(), &first, seed));

        // Each pair of a budget and a strategy is a condition. It has one cell for the optimal
        // order, one for each policy, and one scenario for each set of jobs.
        let policy = &Policy::optimal();
        let mut optimal_cells = Vec::new();
        let mut scenarios = Vec::new();
        for budget in &design.budgets {
            for strategy in Strategy::applicable(&design.strategies, history) {
                optimal_cells.push(Cell { dataset, timeline, policy, budget, strategy, seed });
                scenarios.extend(job_sets.iter().map(|jobs| Self {
                    filter,
                    budget: budget.clone(),
                    strategy,
                    jobs: Arc::clone(jobs),
                    first_failures: Arc::clone(&first_failures),
                    primary_metric,
                    is_timed,
                    results: Vec::new(),
                    scores: Vec::new(),
                    waits: Vec::new(),
                    comparisons: Vec::new(),
                }));
            }
        }
        let optimal = parallel::map(&optimal_cells, Cell::optimal_scores);
        let each_policy = |&cell| design.policies.iter().map(move |policy| Cell { policy, ..cell });
        let cells: Vec<_> = optimal_cells.iter().flat_map(each_policy).collect();

        let mut current = None;
        replayer.replay(named, &cells, design.runs, |index, run, variants| {
            let cell = &cells[index];
            let condition = index / design.policies.len();
            let optimal = &optimal[condition];
            let totals =
                current.get_or_insert_with(|| CellTotals::new(optimal, primary_metric, is_timed));
            totals.add(variants);
            if run + 1 == design.runs {
                let own = &mut scenarios[condition * job_sets.len()..][..job_sets.len()];
                own.iter_mut().for_each(|scenario| scenario.add_policy(cell, totals));
                current = None;
            }
            builds.as_mut().map_or(Ok(()), |file| file.write(cell, run, &jobs, variants, optimal))
        })?;
        Ok(scenarios)
    }

    /// Appends the next policy's results, given the totals of all its runs.
    fn add_policy(&mut self, cell: &Cell<'_>, totals: &CellTotals<'_>) {
        let results = totals.results(&self.jobs);
        if let [variant] = self.jobs.variants[..] {
            self.scores.push(cell.scores(variant, &results.runs));
        }
        self.results.push(results);
        if self.is_pooled() {
            self.waits.push(ByFailureKind {
                scored: totals.waits.scored.summarize(&self.jobs),
                first: totals.waits.first.summarize(&self.first_failures),
            });
        }
    }
}

/// Returns the set of all variants' jobs and then, if there are several variants, a set for each.
fn job_sets(history: &History, jobs: &[Vec<ScoredJob>], seed: u64) -> Vec<Arc<JobSet>> {
    let all: Vec<_> = history.variants().collect();
    let single = all.iter().filter(|_| all.len() > 1);
    let single = single.map(|&id| (Some(history.variant_name(id).to_owned()), vec![id]));
    let sets = [(None, all.clone())].into_iter().chain(single);
    sets.map(|(name, variants)| Arc::new(JobSet::new(name, variants, jobs, seed))).collect()
}
