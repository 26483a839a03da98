//! Every statistical test of a study, a row each. One that its data leaves undefined has empty cells.

use std::path::Path;

use failfirst_engine::prioritize::Strategy;
use failfirst_engine::score::{Allowance, Filter, Metric};
use failfirst_engine::stats::{self, Effect, Interval, KruskalWallis, Significance};
use rayon::prelude::*;

use super::{BUDGET, DATASET, SCORE, STRATEGY};
use crate::common::files::FileError;
use crate::common::table::{Cell, Field, Kind, TableFile};
use crate::study::compare::comparison::sample;
use crate::study::compare::{Contrast, Design, Panel, Ranking, Study};

/// Pairs grow with the square of the policies, so past this only those with the best are written.
const ALL_PAIRS_UP_TO: usize = 50;

pub const STATISTICS_FIELDS: &[Field] = &[
    DATASET.about("Empty for a test across datasets."),
    BUDGET,
    SCORE,
    STRATEGY.about(
        "vts, wts, or vts-wts for one against the other. Empty for a history of one variant.",
    ),
    Field::new("variant", Kind::Text).about("Empty for all variants together."),
    Field::new("metric", Kind::Text).about("As in summary.csv."),
    Field::new("test", Kind::Text).about("docs/experiments.md lists them."),
    Field::new("policy", Kind::Text).about("Empty for a test of all policies."),
    Field::new("other", Kind::Text).about("The second policy of a pair."),
    Field::new("statistic", Kind::Number).about("The test's own, or the effect size."),
    Field::new("p", Kind::Number)
        .about("Two-sided. For a pair of policies, adjusted for all pairs."),
    Field::new("low", Kind::Number).about("Of a 95% interval."),
    Field::new("high", Kind::Number).about("Of a 95% interval."),
];

struct Row {
    test: &'static str,
    /// The places of none, one or two.
    policies: [Option<usize>; 2],
    /// The statistic, p, low and high.
    figures: [Option<f64>; 4],
}

/// What some rows are about.
struct Heading<'a> {
    dataset: Option<&'a str>,
    filter: Filter,
    allowance: &'a Allowance,
    strategy: Option<&'a str>,
    variant: Option<&'a str>,
    metric: Metric,
}

impl Row {
    fn new(test: &'static str, policies: &[usize], figures: [Option<f64>; 4]) -> Self {
        Self { test, policies: [0, 1].map(|place| policies.get(place).copied()), figures }
    }

    fn test(test: &'static str, policies: &[usize], result: Option<Significance>) -> Self {
        Self::new(
            test,
            policies,
            [
                result.map(|its| its.statistic).filter(|statistic| statistic.is_finite()),
                result.map(|its| its.p),
                None,
                None,
            ],
        )
    }

    fn value(test: &'static str, policies: &[usize], value: Option<f64>) -> Self {
        Self::new(test, policies, [value, None, None, None])
    }

    fn estimate(
        test: &'static str,
        policies: &[usize],
        value: Option<f64>,
        interval: Option<Interval>,
    ) -> Self {
        let (low, high) = interval.map(|its| (its.low, its.high)).unzip();
        Self::new(test, policies, [value, None, low, high])
    }
}

impl<'a> Heading<'a> {
    fn of(dataset: &'a str, panel: &'a Panel, metric: Metric) -> Self {
        let Panel { filter, allowance, strategy, slice, .. } = panel;
        let strategy = strategy.map(Strategy::as_str);
        let variant = slice.variant.as_deref();
        Self { dataset: Some(dataset), filter: *filter, allowance, strategy, variant, metric }
    }
}

pub fn write_statistics(study: &Study, path: &Path) -> Result<(), FileError> {
    let design = &study.design;
    let names: Vec<_> = design.policies.iter().map(ToString::to_string).collect();
    let mut file = TableFile::csv(path, STATISTICS_FIELDS, b',')?;
    let mut write = |heading: Heading<'_>, rows: Vec<Row>| {
        let budget = heading.allowance.budget.to_string();
        rows.iter().try_for_each(|row| {
            let score = heading.filter.as_str();
            let metric = heading.metric.name();
            let labels =
                [heading.dataset, Some(&budget), Some(score), heading.strategy, heading.variant];
            let policies = row.policies.map(|place| place.map(|place| names[place].as_str()));
            let texts = labels.into_iter().chain([Some(metric), Some(row.test)]).chain(policies);
            file.write(
                &texts.map(Cell::text).chain(row.figures.map(Cell::number)).collect::<Vec<_>>(),
            )
        })
    };
    for findings in &study.findings {
        for &metric in &design.metrics {
            for panel in &findings.panels {
                write(Heading::of(&findings.name, panel, metric), of_panel(design, panel, metric))?;
            }
            for (vts, wts) in findings.strategy_pairs() {
                let heading = Heading {
                    strategy: Some("vts-wts"),
                    ..Heading::of(&findings.name, vts, metric)
                };
                write(heading, of_strategies(design, vts, wts, metric))?;
            }
        }
    }
    for ranking in &study.rankings {
        let filter = ranking.filter;
        let allowance = &ranking.allowance;
        let metric = ranking.metric;
        let heading =
            Heading { dataset: None, filter, allowance, strategy: None, variant: None, metric };
        write(heading, of_ranking(ranking))?;
    }
    file.finish()
}

fn of_panel(design: &Design, panel: &Panel, metric: Metric) -> Vec<Row> {
    let comparison = panel.comparison(metric);
    let Some(best) = comparison.best else { return Vec::new() };
    let mut places = design.contenders();
    places.retain(|&place| comparison.entries[place].is_some());
    let samples: Vec<_> =
        places.iter().map(|&place| sample(&panel.outcomes[place], metric)).collect();
    let samples: Vec<_> = samples.iter().map(Vec::as_slice).collect();
    let count = places.len();
    let ranks = KruskalWallis::of(&samples);

    let mut rows = vec![
        Row::test("kruskal-wallis", &[], comparison.kruskal_wallis),
        Row::test("bartlett", &[], stats::bartlett(&samples)),
        Row::test("welch-anova", &[], stats::welch_anova(&samples)),
    ];
    for (&place, sample) in places.iter().zip(&samples) {
        rows.push(Row::test("shapiro-wilk", &[place], stats::shapiro_wilk(sample)));
        let entry = comparison.entries[place].as_ref();
        let over_builds = entry.and_then(|entry| entry.estimate.over_builds);
        rows.push(Row::estimate("bootstrap-mean", &[place], comparison.mean(place), over_builds));
        if let Some(contrast) = entry.and_then(|entry| entry.contrast) {
            let lead = lead(metric, comparison.mean(best), comparison.mean(place));
            rows.push(Row::estimate("bootstrap-lead", &[best, place], lead, contrast.over_builds));
        }
    }
    let of_pair = |(one, other): (usize, usize)| {
        let pair = &[places[one], places[other]];
        let x = samples[one];
        let y = samples[other];
        let adjusted = |test: Option<Significance>| Some(test?.bonferroni(stats::pairs(count)));
        [
            Row::test("mann-whitney", pair, adjusted(stats::mann_whitney(x, y))),
            Row::test("conover", pair, adjusted(ranks.conover(one, other))),
            Row::test("welch-t", pair, adjusted(stats::welch_t(x, y))),
            Row::test("games-howell", pair, stats::games_howell(x, y, count)),
        ]
        .into_iter()
        .chain(effects(pair, x, y))
    };
    let pairs = (0..count).flat_map(|one| (one + 1..count).map(move |other| (one, other)));
    let is_wanted = |&(one, other): &(usize, usize)| {
        count <= ALL_PAIRS_UP_TO || [places[one], places[other]].contains(&best)
    };
    rows.par_extend(
        pairs.filter(is_wanted).collect::<Vec<_>>().into_par_iter().flat_map_iter(of_pair),
    );
    rows
}

fn of_strategies(design: &Design, vts: &Panel, wts: &Panel, metric: Metric) -> Vec<Row> {
    let of_policy = |policy: usize| {
        let contrast = Contrast::of_panels(vts, wts, policy, metric)?;
        let [x, y] = [vts, wts].map(|panel| sample(&panel.outcomes[policy], metric));
        let [one, other] = [vts, wts].map(|panel| panel.comparison(metric).mean(policy));
        let tests = [
            Row::test("mann-whitney", &[policy], stats::mann_whitney(&x, &y)),
            Row::estimate(
                "bootstrap-lead",
                &[policy],
                lead(metric, one, other),
                contrast.over_builds,
            ),
        ];
        Some(tests.into_iter().chain(effects(&[policy], &x, &y)))
    };
    design.contenders().into_par_iter().filter_map(of_policy).flatten_iter().collect()
}

fn of_ranking(ranking: &Ranking) -> Vec<Row> {
    let mut rows = vec![Row::test("friedman", &[], ranking.friedman)];
    for place in &ranking.places {
        rows.push(Row::value("mean-rank", &[place.policy], Some(place.mean_rank)));
        if place.policy != ranking.best {
            rows.push(Row::test("friedman-conover", &[ranking.best, place.policy], place.conover));
        }
    }
    rows
}

fn effects(policies: &[usize], one: &[f64], other: &[f64]) -> [Row; 2] {
    let effect = Effect::of(one, other);
    [
        Row::value("a12", policies, effect.map(|effect| effect.a12)),
        Row::value("cliffs-delta", policies, effect.map(Effect::cliffs_delta)),
    ]
}

/// How much better the first mean is.
fn lead(metric: Metric, one: Option<f64>, other: Option<f64>) -> Option<f64> {
    Some((one? - other?) * metric.direction())
}
