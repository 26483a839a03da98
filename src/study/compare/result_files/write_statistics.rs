//! Writes `statistics.csv`: a row for every statistical test of a study. A test that is undefined
//! for its data has empty cells.

use std::path::Path;

use failfirst_engine::prioritize::Strategy;
use failfirst_engine::score::{Filter, Metric, TestBudget};
use failfirst_engine::stats::{self, Effect, Interval, KruskalWallis, Significance};

use super::{DATASET, SCORE};
use crate::common::files::FileError;
use crate::common::parallel;
use crate::common::table::ColumnKind::{Number, Text};
use crate::common::table::{Cell, Field, TableWriter};
use crate::dataset::replay_columns::{BUDGET, POLICY, STRATEGY, VARIANT};
use crate::study::compare::significance_versus_best::rounded;
use crate::study::compare::{Design, Ranking, Scenario, Study};

/// The most policies for which `statistics.csv` compares every pair. Pairs grow with the square of
/// the policies, so with more, only the pairs that include the best policy are written.
const ALL_PAIRS_UP_TO: usize = 50;

/// The columns of `statistics.csv`.
pub const STATISTICS_FIELDS: &[Field] = &[
    DATASET.about("The dataset's name. Empty for a test across datasets."),
    BUDGET,
    SCORE,
    STRATEGY.about(
        "vts, wts, or vts-wts for one against the other. Empty for a history of one variant.",
    ),
    VARIANT.about("The variant's name. Empty for all variants together."),
    Field::new("metric", Text).about("The metric, named as in summary.csv."),
    Field::new("test", Text).about("The statistical test. docs/experiments.md lists them."),
    POLICY.about("The first policy of a pair. Empty for a test of all policies."),
    Field::new("other", Text).about("The second policy of a pair."),
    Field::new("statistic", Number).about("The test statistic, or the effect size."),
    Field::new("p", Number)
        .about("The two-sided p-value. For a pair of policies, it is adjusted for all pairs."),
    Field::new("low", Number).about("The lower end of a 95% interval."),
    Field::new("high", Number).about("The upper end of a 95% interval."),
];

/// The result of one statistical test.
struct Row {
    test: &'static str,
    /// The indexes of the policies that the test is about: none, one or two.
    policies: [Option<usize>; 2],
    /// The statistic, the p-value, and the low and high ends of the interval.
    figures: [Option<f64>; 4],
}

/// The leading columns that a group of rows share.
struct Labels<'a> {
    dataset: Option<&'a str>,
    filter: Filter,
    budget: &'a TestBudget,
    strategy: Option<&'a str>,
    variant: Option<&'a str>,
    metric: Metric,
}

impl Row {
    /// Creates a row that has only a statistic.
    fn value(test: &'static str, policies: &[usize], value: Option<f64>) -> Self {
        let policies = [0, 1].map(|index| policies.get(index).copied());
        Self { test, policies, figures: [value, None, None, None] }
    }

    /// Creates the row of a significance test. An infinite statistic is left empty.
    fn test(test: &'static str, policies: &[usize], result: Option<Significance>) -> Self {
        let (statistic, p) = result.map(|result| (result.statistic, result.p)).unzip();
        let figures = [statistic.filter(|statistic| statistic.is_finite()), p, None, None];
        Self { figures, ..Self::value(test, policies, None) }
    }

    fn with_interval(self, interval: Option<Interval>) -> Self {
        let (low, high) = interval.map(|interval| (interval.low, interval.high)).unzip();
        Self { figures: [self.figures[0], self.figures[1], low, high], ..self }
    }
}

impl<'a> Labels<'a> {
    fn of(dataset: &'a str, scenario: &'a Scenario, metric: Metric) -> Self {
        let Scenario { filter, budget, strategy, jobs, .. } = scenario;
        let strategy = strategy.map(Strategy::as_str);
        let variant = jobs.variant.as_deref();
        Self { dataset: Some(dataset), filter: *filter, budget, strategy, variant, metric }
    }
}

pub fn write_statistics(study: &Study, path: &Path) -> Result<(), FileError> {
    let design = &study.design;
    let names: Vec<_> = design.policies.iter().map(ToString::to_string).collect();
    let mut file = TableWriter::csv(path, STATISTICS_FIELDS, b',')?;
    let mut write = |labels: Labels<'_>, rows: Vec<Row>| {
        let Labels { dataset, filter, budget, strategy, variant, metric } = labels;
        let budget = budget.budget.to_string();
        let labels = [dataset, Some(&budget), Some(filter.as_str()), strategy, variant];
        rows.iter().try_for_each(|row| {
            let policies = row.policies.map(|policy| policy.map(|index| names[index].as_str()));
            let texts = [&labels[..], &[Some(metric.name()), Some(row.test)], &policies].concat();
            let cells = texts.into_iter().map(Cell::text).chain(row.figures.map(Cell::number));
            file.write(&cells.collect::<Vec<_>>())
        })
    };
    for history in &study.histories {
        for &metric in &design.metrics {
            let labels = |scenario| Labels::of(&history.name, scenario, metric);
            for scenario in &history.scenarios {
                write(labels(scenario), scenario_rows(design, scenario, metric))?;
            }
            for (vts, wts) in history.strategy_pairs() {
                let labels = Labels { strategy: Some("vts-wts"), ..labels(vts) };
                write(labels, strategy_rows(design, vts, wts, metric))?;
            }
        }
    }
    for ranking in &study.rankings {
        let Ranking { filter, ref budget, metric, .. } = *ranking;
        let labels =
            Labels { dataset: None, filter, budget, strategy: None, variant: None, metric };
        write(labels, ranking_rows(ranking))?;
    }
    file.finish()
}

/// Returns the rows of statistical tests on the policies' results under one set of conditions:
/// tests of all the policies together, of each, and of each pair.
fn scenario_rows(design: &Design, scenario: &Scenario, metric: Metric) -> Vec<Row> {
    let comparison = scenario.comparison(metric);
    let Some(best) = comparison.best else { return Vec::new() };
    let with_score = |policy: usize| Some((policy, comparison.scores[policy].as_ref()?));
    let scored: Vec<_> = design.contenders().into_iter().filter_map(with_score).collect();
    let samples: Vec<_> = scored.iter().map(|&(id, _)| sample(scenario, id, metric)).collect();
    let samples: Vec<_> = samples.iter().map(Vec::as_slice).collect();
    let count = scored.len();
    let ranks = KruskalWallis::of(&samples);

    let mut rows = vec![
        Row::test("kruskal-wallis", &[], comparison.kruskal_wallis),
        Row::test("bartlett", &[], stats::bartlett(&samples)),
        Row::test("welch-anova", &[], stats::welch_anova(&samples)),
    ];
    for (&(policy, score), sample) in scored.iter().zip(&samples) {
        rows.push(Row::test("shapiro-wilk", &[policy], stats::shapiro_wilk(sample)));
        let mean = Row::value("bootstrap-mean", &[policy], comparison.mean(policy));
        rows.push(mean.with_interval(score.estimate.over_builds));
        if let Some(contrast) = score.contrast {
            let lead = lead(&[best, policy], metric, [best, policy].map(|id| comparison.mean(id)));
            rows.push(lead.with_interval(contrast.over_builds));
        }
    }
    let pair_rows = |(one, other): (usize, usize)| {
        let pair = &[scored[one].0, scored[other].0];
        let x = samples[one];
        let y = samples[other];
        let adjusted = |test: Option<Significance>| Some(test?.bonferroni(stats::pairs(count)));
        let tests = [
            Row::test("mann-whitney", pair, adjusted(stats::mann_whitney(x, y))),
            Row::test("conover", pair, adjusted(ranks.conover(one, other))),
            Row::test("welch-t", pair, adjusted(stats::welch_t(x, y))),
            Row::test("games-howell", pair, stats::games_howell(x, y, count)),
        ];
        tests.into_iter().chain(effect_sizes(pair, x, y))
    };
    let pairs = (0..count).flat_map(|one| (one + 1..count).map(move |other| (one, other)));
    let is_tested = |&(one, other): &(usize, usize)| {
        count <= ALL_PAIRS_UP_TO || scored[one].0 == best || scored[other].0 == best
    };
    rows.extend(parallel::map(pairs.filter(is_tested), pair_rows).into_iter().flatten());
    rows
}

/// Returns the rows of statistical tests that compare each policy when it learns from each variant
/// separately (VTS) and from all together (WTS).
fn strategy_rows(design: &Design, vts: &Scenario, wts: &Scenario, metric: Metric) -> Vec<Row> {
    let policy_rows = |policy: usize| {
        let contrast = vts.contrast(wts, policy, metric)?;
        let [x, y] = [vts, wts].map(|scenario| sample(scenario, policy, metric));
        let means = [vts, wts].map(|scenario| scenario.comparison(metric).mean(policy));
        let over_runs = Row::test("mann-whitney", &[policy], stats::mann_whitney(&x, &y));
        let over_builds = lead(&[policy], metric, means).with_interval(contrast.over_builds);
        Some([over_runs, over_builds].into_iter().chain(effect_sizes(&[policy], &x, &y)))
    };
    parallel::map(design.contenders(), policy_rows).into_iter().flatten().flatten().collect()
}

/// Returns the rows for a ranking across histories: Friedman's test, each policy's mean rank, and
/// Conover's test of each against the best.
fn ranking_rows(ranking: &Ranking) -> Vec<Row> {
    let mut rows = vec![Row::test("friedman", &[], ranking.friedman)];
    for rank in &ranking.ranks {
        rows.push(Row::value("mean-rank", &[rank.policy], Some(rank.mean_rank)));
        if rank.policy != ranking.best {
            rows.push(Row::test("friedman-conover", &[ranking.best, rank.policy], rank.conover));
        }
    }
    rows
}

/// Returns a policy's score in each run, rounded for the statistical tests.
fn sample(scenario: &Scenario, policy: usize, metric: Metric) -> Vec<f64> {
    scenario.results[policy].values(metric).into_iter().map(rounded).collect()
}

fn effect_sizes(policies: &[usize], one: &[f64], other: &[f64]) -> [Row; 2] {
    let effect = Effect::of(one, other);
    [
        Row::value("a12", policies, effect.map(|effect| effect.a12)),
        Row::value("cliffs-delta", policies, effect.map(Effect::cliffs_delta)),
    ]
}

/// Returns the row that says how much better the first mean is than the second.
fn lead(policies: &[usize], metric: Metric, means: [Option<f64>; 2]) -> Row {
    let lead = means[0].zip(means[1]).map(|(one, other)| (one - other) * metric.direction());
    Row::value("bootstrap-lead", policies, lead)
}
