//! The sections of the HTML report that compare policies on one history, and that compare learning
//! from each variant separately (VTS) with learning from all together (WTS).

use std::cmp::Ordering;

use failfirst_engine::prioritize::Policy;
use failfirst_engine::score::Metric;
use failfirst_engine::stats::{Interval, Significance, Summary};
use serde::Serialize;

use super::MAX_LISTED;
use super::plot::{Axis, Chart, PlotRow, Point, RowPlot};
use crate::study::compare::{Design, HistoryResults, Scenario, VersusBest};
use crate::study::report::labels_and_number_formats::{
    self, ScoreText, conditions, format_score, metric_title,
};

/// The number of colours that the style sheet has for policies. The last is grey.
const COLOURS: usize = 12;
/// The number of best policies that a line chart draws, besides reference policies such as `random`
/// and `optimal`. More lines could not be told apart.
const BEST_DRAWN: usize = 5;
/// The policies that every plot shows, however badly they score.
const BASELINES: [&str; 4] = ["original", "random", "optimal", "optimal:objective=time"];
/// The most points in a learning curve.
const MAX_POINTS: usize = 100;
/// The words for how far a policy is from the optimal order, each for an RMSE below its bound. They
/// come from Prado Lima's thesis.
const DISTANCES: [(f64, &str); 4] =
    [(0.15, "very near"), (0.23, "near"), (0.30, "reasonable"), (0.35, "far")];

/// The data of the section that compares the policies under one budget, strategy and filter.
#[derive(Serialize)]
pub(super) struct ScenarioSection {
    conditions: String,
    strategy: Option<String>,
    /// Whether the section is expanded when the page loads.
    is_open: bool,
    /// The policies that share the best mean score, by the metric that decides the comparison.
    best: Vec<String>,
    metric: &'static str,
    meaning: &'static str,
    /// Whether the budget picks tests by their actual durations, which no real job knows in
    /// advance.
    has_hindsight: bool,
    /// Whether the `original` policy, which keeps the order that the tests last ran in, is replayed
    /// under a budget. Its order is then not quite CI's own.
    has_limited_original: bool,
    is_timed: bool,
    failing_jobs: usize,
    /// The number of policies that the plots and the table leave out.
    unlisted: usize,
    means: RowPlot,
    /// Each metric's title, and the p-value of the Kruskal-Wallis test of whether the policies
    /// differ by it.
    metrics: Vec<(&'static str, String)>,
    table: Vec<(String, Vec<Option<ScoreText>>)>,
    detection: Chart,
    learning: Chart,
    /// The number of failing jobs that each point of a learning curve averages.
    window: usize,
    distributions: RowPlot,
    distances: RowPlot,
}

/// The data of the report section that shows, for each variant, whether the best policy does better
/// learning from that variant alone (VTS) or from all together (WTS).
#[derive(Serialize)]
pub(super) struct StrategySection {
    conditions: String,
    policy: String,
    metric: &'static str,
    /// The number of variants that the plot leaves out for lack of room.
    unlisted: usize,
    variants: RowPlot,
}

/// A policy, with the name and the CSS class that the plots give it.
struct PlottedPolicy {
    index: usize,
    name: String,
    style: String,
}

impl ScenarioSection {
    /// Returns a section of results on all variants together for each filter, budget and strategy
    /// under which a test failed. The first with the best policy's strategy starts expanded.
    pub(super) fn all(design: &Design, history: &HistoryResults) -> Vec<Self> {
        let failing = || history.pooled().filter(|scenario| scenario.jobs.failing_builds > 0);
        let strategy = history.best.as_ref().ok().map(|best| best.strategy);
        let open = failing().position(|scenario| Some(scenario.strategy) == strategy).unwrap_or(0);
        failing().enumerate().map(|(index, one)| Self::of(design, one, index == open)).collect()
    }

    fn of(design: &Design, scenario: &Scenario, is_open: bool) -> Self {
        let primary = scenario.primary_metric;
        let all = best_first(design, scenario);
        let top = |count: usize| -> Vec<_> {
            let rest = all.iter().skip(count).filter(|policy| BASELINES.contains(&&*policy.name));
            all.iter().take(count).chain(rest).collect()
        };
        let oracles = design.policies.len() - design.contenders().len();
        let listed = top(MAX_LISTED);
        // A plot leaves out an oracle that optimizes another metric than the plot's.
        let plotted = |count: usize, metric: Metric| -> Vec<_> {
            top(count).into_iter().filter(|policy| design.shows(policy.index, metric)).collect()
        };
        let scores = |policy: &PlottedPolicy| {
            let score =
                |&metric| ScoreText::shown(design, scenario.comparison(metric), policy.index);
            design.metrics.iter().map(score).collect()
        };
        let tested = |&metric: &Metric| {
            (
                metric_title(metric),
                labels_and_number_formats::p_value(scenario.comparison(metric).kruskal_wallis),
            )
        };
        let row_plot = |metric: Metric, shapes: fn(&Scenario, usize) -> Option<PlotRow>| {
            let row = |policy: &PlottedPolicy| {
                let shapes = shapes(scenario, policy.index)?;
                Some(PlotRow { label: policy.name.clone(), style: policy.style.clone(), ..shapes })
            };
            RowPlot::new(plotted(MAX_LISTED, metric).into_iter().filter_map(row).collect())
        };
        let is_best = |policy: &&PlottedPolicy| {
            let entry = scenario.comparison(primary).scores[policy.index].as_ref();
            entry.is_some_and(|entry| entry.versus_best == VersusBest::Best)
        };
        let jobs = scenario.jobs.failing_jobs();
        let window = jobs.div_ceil(5).max(10).min(jobs);
        // This metric is the area under the detection curve.
        let area = if scenario.is_timed { Metric::Apfdc } else { Metric::Napfd };
        let (metric, meaning) = labels_and_number_formats::describe_metric(primary);
        Self {
            conditions: conditions(scenario.filter, &scenario.budget),
            strategy: scenario.strategy.map(labels_and_number_formats::strategy_name),
            is_open,
            best: all.iter().filter(is_best).map(|policy| policy.name.clone()).collect(),
            metric,
            meaning,
            has_hindsight: scenario.budget.overflow().is_some() && !scenario.budget.is_planned(),
            has_limited_original: scenario.budget.is_limited()
                && design.policies.contains(&Policy::original()),
            is_timed: scenario.is_timed,
            failing_jobs: jobs,
            unlisted: all.len() - listed.len(),
            means: row_plot(primary, mean_row),
            metrics: design.metrics.iter().map(tested).collect(),
            table: listed.iter().map(|policy| (policy.name.clone(), scores(policy))).collect(),
            detection: detection_chart(scenario, &plotted(oracles + BEST_DRAWN, area)),
            learning: learning_chart(scenario, &plotted(oracles + BEST_DRAWN, primary), window),
            window,
            distributions: row_plot(primary, box_row),
            distances: row_plot(Metric::Napfd, distance_row),
        }
    }
}

/// Sorts the policies by the metric that decides the comparison, best first, and gives each a
/// colour.
fn best_first(design: &Design, scenario: &Scenario) -> Vec<PlottedPolicy> {
    let metric = scenario.primary_metric;
    let contenders = design.contenders();
    let merit = |index| Some(scenario.comparison(metric).mean(index)? * metric.direction());
    let mut indexes: Vec<_> = (0..design.policies.len()).collect();
    indexes.sort_by(|&one, &next| merit(next).partial_cmp(&merit(one)).unwrap_or(Ordering::Equal));
    let mut rank = 0;
    let listed = |index: usize| {
        let name = design.policies[index].to_string();
        let Ok(contender) = contenders.binary_search(&index) else {
            return PlottedPolicy { index, name, style: "oracle".to_owned() };
        };
        rank += 1;
        // A policy keeps its colour from plot to plot, if there are enough colours for all.
        let colour = match BASELINES.iter().position(|&baseline| baseline == name) {
            _ if contenders.len() <= COLOURS => contender,
            Some(baseline) => BEST_DRAWN + baseline,
            None if rank <= BEST_DRAWN => rank - 1,
            None => COLOURS - 1,
        };
        PlottedPolicy { index, name, style: format!("c{colour}") }
    };
    indexes.into_iter().map(listed).collect()
}

/// Plots a policy's mean score, with its confidence intervals from resampling builds and from
/// repeated replays.
fn mean_row(scenario: &Scenario, policy: usize) -> Option<PlotRow> {
    let entry = scenario.comparison(scenario.primary_metric).scores[policy].as_ref()?;
    let score = ScoreText::of(scenario.primary_metric, entry);
    let ends = |Interval { low, high }| [low, high];
    Some(PlotRow {
        text: format!("{} {}", score.mean, score.mark),
        line: entry.estimate.over_builds.map(ends),
        band: entry.estimate.over_runs.map(ends),
        dot: Some(entry.estimate.summary.mean),
        ..PlotRow::default()
    })
}

/// Plots the distribution of a policy's scores in single jobs, as a box plot.
fn box_row(scenario: &Scenario, policy: usize) -> Option<PlotRow> {
    let [least, low, median, high, most] = scenario.results[policy].quantiles?;
    Some(PlotRow {
        text: format_score(scenario.primary_metric, median),
        line: Some([least, most]),
        band: Some([low, high]),
        notch: Some(median),
        ..PlotRow::default()
    })
}

/// Plots a policy's distance from the optimal order (RMSE), as a bar.
fn distance_row(scenario: &Scenario, policy: usize) -> Option<PlotRow> {
    let rmse = Summary::of(scenario.results[policy].values(Metric::Rmse))?.mean;
    let word =
        DISTANCES.iter().find(|&&(bound, _)| rmse < bound).map_or("very far", |found| found.1);
    let text = format!("{rmse:.3} {word}");
    Some(PlotRow { text, band: Some([0.0, rmse]), ..PlotRow::default() })
}

/// Draws the share of failing tests found against the share of a job's time. The x axis ends where
/// the last curve stops rising, which is early under a budget.
fn detection_chart(scenario: &Scenario, policies: &[&PlottedPolicy]) -> Chart {
    let results = policies.iter().map(|policy| &scenario.results[policy.index]);
    let curves: Vec<_> = results.map(|results| results.detection_curve()).collect();
    let steps = curves.iter().flat_map(|curve| curve.windows(2));
    let rises = steps.filter(|step| step[1].1 > step[0].1).map(|step| step[1].0);
    let x = Axis::of_shares(rises.reduce(f64::max).unwrap_or(1.0));
    let mut chart = Chart::new(x.clone(), Axis::of_shares(1.0));
    for (policy, mut curve) in policies.iter().zip(curves) {
        curve.retain(|&(spent, _)| x.position(spent) <= 100.0);
        chart.draw(&policy.name, &policy.style, &curve);
    }
    chart
}

/// Draws each policy's learning curve: its mean score over the last `window` failing jobs, or over
/// all so far if there are fewer.
fn learning_chart(scenario: &Scenario, policies: &[&PlottedPolicy], window: usize) -> Chart {
    let jobs = scenario.jobs.failing_jobs();
    // Step back from the last job, so that it always has a point.
    let ends = (1..jobs + 1).rev().step_by(jobs.div_ceil(MAX_POINTS)).rev();
    let curve = |policy: &&PlottedPolicy| {
        let scores = &scenario.results[policy.index].job_scores;
        let point = |end: usize| {
            let recent = scores[end.saturating_sub(window)..end].iter().flatten().copied();
            Some((end as f64, Summary::of(recent)?.mean))
        };
        ends.clone().filter_map(point).collect::<Vec<Point>>()
    };
    let curves: Vec<_> = policies.iter().map(curve).collect();
    let y = Axis::around(curves.iter().flatten().map(|&(_, score)| score));
    let mut chart = Chart::new(Axis::of_items(jobs, |_, _| ()), y);
    for (policy, curve) in policies.iter().zip(curves) {
        chart.draw(&policy.name, &policy.style, &curve);
    }
    chart
}

impl StrategySection {
    /// Returns a section that compares the two strategies for variants, for each filter and budget
    /// under which a test failed. There are none if the history has one variant, or no best policy.
    pub(super) fn all(design: &Design, history: &HistoryResults) -> Vec<Self> {
        let Ok(best) = &history.best else { return Vec::new() };
        let mut pairs: Vec<_> = history.strategy_pairs().collect();
        pairs.retain(|(vts, _)| vts.jobs.failing_builds > 0);
        let section = |pairs: &[(&Scenario, &Scenario)]| {
            let first = pairs[0].0;
            let row = |&(vts, wts)| variant_row(design, vts, wts, best.index);
            // The first pair is of all variants together, and does not count towards the limit.
            let rows = pairs.iter().take(1 + MAX_LISTED).filter_map(row);
            Self {
                conditions: conditions(first.filter, &first.budget),
                policy: best.policy.clone(),
                metric: metric_title(first.primary_metric),
                unlisted: pairs.len().saturating_sub(1 + MAX_LISTED),
                variants: RowPlot::new(rows.collect()),
            }
        };
        let same_conditions =
            |one: &Scenario, next: &Scenario| one.is_under(next.filter, &next.budget);
        pairs.chunk_by(|one, next| same_conditions(one.0, next.0)).map(section).collect()
    }
}

/// Plots a policy's mean score when it learns from each variant separately (VTS) and from all
/// together (WTS), and names the better if the difference is significant.
fn variant_row(design: &Design, vts: &Scenario, wts: &Scenario, policy: usize) -> Option<PlotRow> {
    let primary = vts.primary_metric;
    let variant = vts.jobs.variant.clone();
    let under_vts = vts.comparison(primary).mean(policy)?;
    let under_wts = wts.comparison(primary).mean(policy)?;
    let contrast = vts.contrast(wts, policy, primary)?;
    let runs_differ = contrast.over_runs.is_some_and(Significance::is_significant);
    let verdict = match contrast.lead_over_builds() {
        _ if design.has_enough_runs() && !runs_differ => "=",
        Ordering::Greater => "VTS",
        Ordering::Less => "WTS",
        Ordering::Equal => "≈",
    };
    let means = [under_vts, under_wts].map(|mean| format_score(primary, mean));
    Some(PlotRow {
        style: if variant.is_some() { "c0" } else { "c0 total" }.to_owned(),
        label: variant.unwrap_or_else(|| "All variants".to_owned()),
        text: format!("{} {verdict}", means.join(" / ")),
        line: Some([under_vts, under_wts]),
        ring: Some(under_wts),
        dot: Some(under_vts),
        ..PlotRow::default()
    })
}
