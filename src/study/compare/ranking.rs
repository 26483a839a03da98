//! Policies across histories, each history counting once.

use std::cmp::Reverse;

use failfirst_engine::score::{Allowance, Filter, Metric};
use failfirst_engine::stats::{Friedman, Significance, Summary, pairs};

use super::comparison::{best_of, rounded};
use super::{Design, Findings, Panel, Standing, Study};

/// With fewer, even winning on each could be chance, though the tests' approximations say otherwise.
pub const ENOUGH_HISTORIES: usize = 6;

pub struct Ranking {
    pub filter: Filter,
    pub allowance: Allowance,
    pub metric: Metric,
    /// Those on which every policy has a value.
    pub histories: usize,
    pub friedman: Option<Significance>,
    pub best: usize,
    /// For each policy but the oracles.
    pub places: Vec<Place>,
}

pub struct Place {
    pub policy: usize,
    /// 1 is best.
    pub mean_rank: f64,
    /// Conover's test against the best, adjusted for all pairs.
    pub conover: Option<Significance>,
    pub standing: Standing,
}

/// The best policy across histories, under the first filter.
pub struct Leader {
    pub best: usize,
    pub metric: Metric,
    /// Over the budgets too.
    pub mean_rank: f64,
    pub histories: usize,
    /// The other policies that no budget shows to be worse than the best.
    pub rivals: Vec<usize>,
}

impl Study {
    /// By the first metric that tells policies apart on the most histories.
    pub fn overall(&self) -> Option<Leader> {
        let leaders = self.design.leads(true).into_iter().filter_map(|metric| self.leader(metric));
        leaders.min_by_key(|leader| Reverse(leader.histories))
    }

    fn leader(&self, metric: Metric) -> Option<Leader> {
        let counts = |ranking: &&Ranking| {
            (ranking.filter, ranking.metric) == (self.design.filters[0], metric)
        };
        let rankings: Vec<_> = self.rankings.iter().filter(counts).collect();
        let places =
            |policy: usize| rankings.iter().filter_map(move |ranking| ranking.place(policy));
        let mean_rank =
            |policy: usize| Some(Summary::of(places(policy).map(|its| its.mean_rank))?.mean);
        let mut rivals = self.design.contenders();
        let equals =
            best_of(rivals.iter().filter_map(|&policy| Some((policy, -mean_rank(policy)?))));
        let best = *equals.first().filter(|_| equals.len() < rivals.len())?;
        rivals.retain(|&policy| {
            policy != best && places(policy).all(|place| place.standing != Standing::Worse)
        });
        let histories = rankings.iter().map(|ranking| ranking.histories).min()?;
        Some(Leader { best, metric, mean_rank: mean_rank(best)?, histories, rivals })
    }
}

impl Ranking {
    pub(super) fn all(design: &Design, findings: &[Findings]) -> Vec<Self> {
        let mut all = Vec::new();
        for &filter in &design.filters {
            for allowance in &design.allowances {
                let of = |&metric| Self::of(design, findings, filter, allowance, metric);
                all.extend(design.metrics.iter().filter_map(of));
            }
        }
        all
    }

    fn of(
        design: &Design,
        findings: &[Findings],
        filter: Filter,
        allowance: &Allowance,
        metric: Metric,
    ) -> Option<Self> {
        let contenders = design.contenders();
        // Under both strategies, a history counts as their mean. With no failure it says nothing.
        let block = |findings: &Findings| -> Option<Vec<f64>> {
            let counts = |panel: &&Panel| {
                panel.is_under(filter, allowance) && panel.slice.failing_builds > 0
            };
            let panels = findings.pooled().filter(counts);
            let demerit = |&policy: &usize| {
                let means =
                    panels.clone().filter_map(|panel| panel.comparison(metric).mean(policy));
                Some(rounded(-metric.direction() * Summary::of(means)?.mean))
            };
            contenders.iter().map(demerit).collect()
        };
        let blocks: Vec<_> = findings.iter().filter_map(block).collect();
        if blocks.len() < 2 || contenders.len() < 2 {
            return None;
        }
        let ranks = Friedman::of(&blocks);
        let equals = best_of(ranks.mean_ranks.iter().map(|rank| -rank).enumerate());
        let best = *equals.first()?;
        let friedman = ranks.test();
        let place = |(place, &policy): (usize, &usize)| {
            let conover = ranks.conover(best, place).filter(|_| place != best);
            let conover = conover.map(|test| test.bonferroni(pairs(contenders.len())));
            let differs = [friedman, conover]
                .iter()
                .all(|test| test.is_some_and(Significance::is_significant));
            let standing = if equals.contains(&place) {
                Standing::Best
            } else if differs && blocks.len() >= ENOUGH_HISTORIES {
                Standing::Worse
            } else {
                Standing::Tied
            };
            Place { policy, mean_rank: ranks.mean_ranks[place], conover, standing }
        };
        Some(Self {
            filter,
            allowance: allowance.clone(),
            metric,
            histories: blocks.len(),
            friedman,
            best: contenders[best],
            places: contenders.iter().enumerate().map(place).collect(),
        })
    }

    pub fn place(&self, policy: usize) -> Option<&Place> {
        self.places.iter().find(|place| place.policy == policy)
    }
}
