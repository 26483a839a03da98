//! Ranks policies across histories, with each history counting once.

use std::cmp::Reverse;

use failfirst_engine::score::{Filter, Metric, TestBudget};
use failfirst_engine::stats::{Friedman, Significance, Summary, pairs};

use super::significance_versus_best::{are_significant, best_of, rounded};
use super::{Design, Scenario, VersusBest};

/// The fewest histories across which a policy can be called significantly worse than the best. With
/// fewer, even losing on every one could be chance, although the statistical tests' approximations
/// say otherwise.
pub const ENOUGH_HISTORIES: usize = 6;

/// The policies' mean ranks across histories, under one filter and budget and by one metric.
pub struct Ranking {
    pub filter: Filter,
    pub budget: TestBudget,
    pub metric: Metric,
    /// The number of histories in the ranking: those on which every competing policy has a score.
    pub histories: usize,
    /// The test of whether the policies' ranks differ at all.
    pub friedman: Option<Significance>,
    /// The index of the policy with the best mean rank.
    pub best: usize,
    /// The rank of each policy, except the oracles, which see results in advance.
    pub ranks: Vec<PolicyRank>,
}

/// One policy's entry in a [`Ranking`].
pub struct PolicyRank {
    pub policy: usize,
    /// The policy's mean rank across the histories, where 1 is best.
    pub mean_rank: f64,
    /// Conover's test against the best policy, adjusted for the number of pairs of policies.
    pub conover: Option<Significance>,
    pub versus_best: VersusBest,
}

/// The policy with the best mean rank across histories, judged by the failures that the study's
/// first scoring filter keeps.
pub struct OverallBest {
    pub policy: usize,
    pub metric: Metric,
    /// The policy's mean rank, over the histories and the budgets.
    pub mean_rank: f64,
    pub histories: usize,
    /// The other policies that are not significantly worse than the best under any budget.
    pub rivals: Vec<usize>,
}

impl OverallBest {
    /// Picks the best policy by the metric that tells policies apart on the most histories. If
    /// several metrics do, it uses the first.
    pub fn find(design: &Design, rankings: &[Ranking]) -> Option<Self> {
        let metrics = design.deciding_metrics(true).into_iter();
        let candidates = metrics.filter_map(|metric| Self::by_metric(design, rankings, metric));
        candidates.min_by_key(|best| Reverse(best.histories))
    }

    /// Returns the policy with the best mean rank by one metric, unless all the policies tie.
    fn by_metric(design: &Design, rankings: &[Ranking], metric: Metric) -> Option<Self> {
        let decides = |one: &&Ranking| one.filter == design.filters[0] && one.metric == metric;
        let rankings: Vec<_> = rankings.iter().filter(decides).collect();
        let histories = rankings.iter().map(|ranking| ranking.histories).min()?;
        let ranks = |policy| rankings.iter().filter_map(move |ranking| ranking.rank(policy));
        let mean_rank = |policy| Some(Summary::of(ranks(policy).map(|rank| rank.mean_rank))?.mean);
        let mut rivals = design.contenders();
        let means = rivals.iter().filter_map(|&policy| Some((policy, mean_rank(policy)?)));
        let tied = best_of(means.collect(), |&(_, mean)| -mean);
        let &(policy, mean_rank) = tied.first().filter(|_| tied.len() < rivals.len())?;
        let is_never_worse = |rival| ranks(rival).all(|rank| rank.versus_best != VersusBest::Worse);
        rivals.retain(|&rival| rival != policy && is_never_worse(rival));
        Some(Self { policy, metric, mean_rank, histories, rivals })
    }
}

impl Ranking {
    /// Ranks the policies for each filter, budget and metric, given the results on each history.
    pub(super) fn all(design: &Design, histories: &[Vec<Scenario>]) -> Vec<Self> {
        let mut all = Vec::new();
        for &filter in &design.filters {
            for budget in &design.budgets {
                let rank = |&metric| Self::of(design, histories, filter, budget, metric);
                all.extend(design.metrics.iter().filter_map(rank));
            }
        }
        all
    }

    /// Ranks the policies that are not oracles. Returns `None` unless there are at least two, and
    /// at least two histories have failures and a score for all of them.
    fn of(
        design: &Design,
        histories: &[Vec<Scenario>],
        filter: Filter,
        budget: &TestBudget,
        metric: Metric,
    ) -> Option<Self> {
        let contenders = design.contenders();
        let counts = |one: &&Scenario| {
            one.is_pooled() && one.is_under(filter, budget) && one.jobs.failing_builds > 0
        };
        // Each history is one block of Friedman's test, in which the least value ranks first. Its
        // scores are averaged over the strategies, and a history with no failure is left out.
        let block = |scenarios: &Vec<Scenario>| -> Option<Vec<f64>> {
            let cost = |&policy: &usize| {
                let comparisons = scenarios.iter().filter(counts).map(|one| one.comparison(metric));
                let means = comparisons.filter_map(|comparison| comparison.mean(policy));
                Some(rounded(-metric.direction() * Summary::of(means)?.mean))
            };
            contenders.iter().map(cost).collect()
        };
        let blocks: Vec<_> = histories.iter().filter_map(block).collect();
        if blocks.len() < 2 || contenders.len() < 2 {
            return None;
        }
        let ranked = Friedman::of(&blocks);
        let tied = best_of((0..contenders.len()).collect(), |&column| -ranked.mean_ranks[column]);
        let best = *tied.first()?;
        let friedman = ranked.test();
        let rank = |(column, &policy): (usize, &usize)| {
            let conover = ranked.conover(best, column).filter(|_| column != best);
            let conover = conover.map(|test| test.bonferroni(pairs(contenders.len())));
            let versus_best = if tied.contains(&column) {
                VersusBest::Best
            } else if are_significant([friedman, conover]) && blocks.len() >= ENOUGH_HISTORIES {
                VersusBest::Worse
            } else {
                VersusBest::Tied
            };
            PolicyRank { policy, mean_rank: ranked.mean_ranks[column], conover, versus_best }
        };
        Some(Self {
            filter,
            budget: budget.clone(),
            metric,
            histories: blocks.len(),
            friedman,
            best: contenders[best],
            ranks: contenders.iter().enumerate().map(rank).collect(),
        })
    }

    /// Returns a policy's rank, or `None` for an oracle, which sees results in advance and is not
    /// ranked.
    pub fn rank(&self, policy: usize) -> Option<&PolicyRank> {
        self.ranks.iter().find(|rank| rank.policy == policy)
    }
}
