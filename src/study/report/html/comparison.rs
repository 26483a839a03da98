//! The part of the page that compares policies on one history.

use std::cmp::Ordering;

use failfirst_engine::prioritize::Policy;
use failfirst_engine::score::Metric;
use failfirst_engine::stats::{Interval, Significance, Summary};
use serde::Serialize;

use super::MOST_LISTED;
use super::plot::{Axis, Chart, Ladder, Rung};
use crate::study::compare::{Contrast, Design, Findings, Panel, Standing};
use crate::study::report::answer::strategy_name;
use crate::study::report::marks::{Score, about, figure, p_value, terms};

/// The style sheet has so many. The last is grey.
const COLOURS: usize = 12;
/// More lines than these, and the yardsticks, could not be told apart.
const BEST_DRAWN: usize = 5;
const YARDSTICKS: [&str; 4] = ["original", "random", "optimal", "optimal:objective=time"];
const MOST_POINTS: usize = 100;
/// The thesis's words for an RMSE below each bound.
const DISTANCES: [(f64, &str); 4] =
    [(0.15, "very near"), (0.23, "near"), (0.30, "reasonable"), (0.35, "far")];

/// The policies under one budget, strategy and filter.
#[derive(Serialize)]
pub(super) struct Contest {
    terms: String,
    strategy: Option<String>,
    is_open: bool,
    best: Vec<String>,
    metric: &'static str,
    meaning: &'static str,
    /// Its durations are known to no real job.
    has_hindsight: bool,
    has_limited_original: bool,
    is_timed: bool,
    failing_jobs: usize,
    unlisted: usize,
    means: Ladder,
    /// For each metric of the design, its title and its test of all policies.
    metrics: Vec<(&'static str, String)>,
    table: Vec<(String, Vec<Option<Score>>)>,
    found: Chart,
    learning: Chart,
    window: usize,
    distributions: Ladder,
    distances: Ladder,
}

/// VTS against WTS in each variant, for the history's best policy.
#[derive(Serialize)]
pub(super) struct Strategies {
    terms: String,
    policy: String,
    metric: &'static str,
    unlisted: usize,
    variants: Ladder,
}

/// A policy, as the plots name and colour it.
struct Listed {
    place: usize,
    name: String,
    style: String,
}

impl Contest {
    /// Those in which something failed. The first under the answer's strategy is shown open.
    pub(super) fn all(design: &Design, findings: &Findings) -> Vec<Self> {
        let panels: Vec<_> =
            findings.pooled().filter(|panel| panel.slice.failing_builds > 0).collect();
        let strategy = findings.answer.as_ref().ok().map(|answer| answer.strategy);
        let open = panels.iter().position(|panel| Some(panel.strategy) == strategy).unwrap_or(0);
        panels
            .iter()
            .zip(0..)
            .map(|(panel, place)| Self::of(design, panel, place == open))
            .collect()
    }

    fn of(design: &Design, panel: &Panel, is_open: bool) -> Self {
        let lead = panel.lead();
        let all = best_first(design, panel);
        let is_yardstick = |policy: &Listed| YARDSTICKS.contains(&policy.name.as_str());
        let top = |count: usize| {
            let kept = all
                .iter()
                .zip(0..)
                .filter(move |&(policy, rank)| rank < count || is_yardstick(policy));
            kept.map(|(policy, _)| policy).collect::<Vec<_>>()
        };
        let oracles = design.policies.len() - design.contenders().len();
        let listed = top(MOST_LISTED);
        let drawn = top(oracles + BEST_DRAWN);
        let scores = |policy: &Listed| {
            let score = |&metric| Score::shown(design, panel.comparison(metric), policy.place);
            design.metrics.iter().map(score).collect()
        };
        let tested =
            |&metric: &Metric| (about(metric).0, p_value(panel.comparison(metric).kruskal_wallis));
        let ladder = |metric: Metric, rung: fn(&Panel, usize) -> Option<Rung>| {
            let named = |its: &&Listed| {
                Some(Rung {
                    label: its.name.clone(),
                    style: its.style.clone(),
                    ..rung(panel, its.place)?
                })
            };
            Ladder::new(shown(design, &listed, metric).iter().filter_map(named).collect())
        };
        let is_best = |policy: &&Listed| {
            let entry = panel.comparison(lead).entries[policy.place].as_ref();
            entry.is_some_and(|entry| entry.standing == Standing::Best)
        };
        let jobs = panel.slice.failing_jobs();
        let window = jobs.div_ceil(5).max(10).min(jobs);
        let area_under_found = if panel.is_timed() { Metric::Apfdc } else { Metric::Napfd };
        Self {
            terms: terms(panel.filter, &panel.allowance),
            strategy: panel.strategy.map(strategy_name),
            is_open,
            best: all.iter().filter(is_best).map(|policy| policy.name.clone()).collect(),
            metric: about(lead).0,
            meaning: about(lead).1,
            has_hindsight: panel.allowance.overflow().is_some() && !panel.allowance.is_planned(),
            has_limited_original: panel.allowance.is_limited()
                && design.policies.contains(&Policy::original()),
            is_timed: panel.is_timed(),
            failing_jobs: jobs,
            unlisted: all.len() - listed.len(),
            means: ladder(lead, mean),
            metrics: design.metrics.iter().map(tested).collect(),
            table: listed.iter().map(|policy| (policy.name.clone(), scores(policy))).collect(),
            found: found(panel, &shown(design, &drawn, area_under_found)),
            learning: learning(panel, &shown(design, &drawn, lead), window),
            window,
            distributions: ladder(lead, distribution),
            distances: ladder(Metric::Napfd, distance),
        }
    }
}

/// The policies for a plot of this metric, which leaves out an oracle of another.
fn shown<'a>(design: &Design, policies: &[&'a Listed], metric: Metric) -> Vec<&'a Listed> {
    policies.iter().copied().filter(|policy| design.shows(policy.place, metric)).collect()
}

fn best_first(design: &Design, panel: &Panel) -> Vec<Listed> {
    let comparison = panel.comparison(panel.lead());
    let contenders = design.contenders();
    let merit = |place: usize| comparison.mean(place).map(|mean| mean * panel.lead().direction());
    let mut places: Vec<_> = (0..design.policies.len()).collect();
    places.sort_by(|&one, &other| merit(other).partial_cmp(&merit(one)).unwrap_or(Ordering::Equal));
    let mut rank = 0;
    let listed = |place: usize| {
        let name = design.policies[place].to_string();
        let Ok(own) = contenders.binary_search(&place) else {
            return Listed { place, name, style: "oracle".to_owned() };
        };
        rank += 1;
        // A policy keeps its colour from plot to plot, if there are enough for that.
        let colour = match YARDSTICKS.iter().position(|&yardstick| yardstick == name) {
            _ if contenders.len() <= COLOURS => own,
            Some(yardstick) => BEST_DRAWN + yardstick,
            None if rank <= BEST_DRAWN => rank - 1,
            None => COLOURS - 1,
        };
        Listed { place, name, style: format!("c{colour}") }
    };
    places.into_iter().map(listed).collect()
}

fn mean(panel: &Panel, policy: usize) -> Option<Rung> {
    let entry = panel.comparison(panel.lead()).entries[policy].as_ref()?;
    let score = Score::of(panel.lead(), entry);
    let ends = |its: Interval| [its.low, its.high];
    Some(Rung {
        text: format!("{} {}", score.mean, score.mark),
        line: entry.estimate.over_builds.map(ends),
        band: entry.estimate.over_runs.map(ends),
        dot: Some(entry.estimate.summary.mean),
        ..Rung::default()
    })
}

fn distribution(panel: &Panel, policy: usize) -> Option<Rung> {
    let [least, low, median, high, most] = panel.outcomes[policy].spread?;
    Some(Rung {
        text: figure(panel.lead(), median),
        line: Some([least, most]),
        band: Some([low, high]),
        notch: Some(median),
        ..Rung::default()
    })
}

fn distance(panel: &Panel, policy: usize) -> Option<Rung> {
    let rmse = Summary::of(panel.outcomes[policy].values(Metric::Rmse))?.mean;
    let word =
        DISTANCES.iter().find(|&&(bound, _)| rmse < bound).map_or("very far", |found| found.1);
    Some(Rung { text: format!("{rmse:.3} {word}"), band: Some([0.0, rmse]), ..Rung::default() })
}

/// The axis ends where the last curve stops rising, as under a budget.
fn found(panel: &Panel, policies: &[&Listed]) -> Chart {
    let curves: Vec<_> =
        policies.iter().map(|policy| panel.outcomes[policy.place].found()).collect();
    let rises =
        curves.iter().flat_map(|curve| curve.windows(2)).filter(|pair| pair[1].1 > pair[0].1);
    let x = Axis::of_shares(rises.map(|pair| pair[1].0).reduce(f64::max).unwrap_or(1.0));
    let mut chart = Chart::new(x.clone(), Axis::of_shares(1.0));
    for (policy, curve) in policies.iter().zip(curves) {
        chart.draw(
            &policy.name,
            &policy.style,
            curve.into_iter().filter(|&(spent, _)| x.place(spent) <= 100.0),
        );
    }
    chart
}

/// The mean score of the last `window` failing jobs, or of all so far.
fn learning(panel: &Panel, policies: &[&Listed], window: usize) -> Chart {
    let jobs = panel.slice.failing_jobs();
    let curve = |policy: &&Listed| {
        let scores = &panel.outcomes[policy.place].scores;
        let point = |end: usize| {
            let recent = scores[end.saturating_sub(window)..end].iter().flatten().copied();
            Some((end as f64, Summary::of(recent)?.mean))
        };
        (1..jobs + 1)
            .rev()
            .step_by(jobs.div_ceil(MOST_POINTS))
            .rev()
            .filter_map(point)
            .collect::<Vec<_>>()
    };
    let curves: Vec<_> = policies.iter().map(curve).collect();
    let y = Axis::around(curves.iter().flatten().map(|&(_, score)| score));
    let mut chart = Chart::new(Axis::of_items(jobs, |_, _| ()), y);
    policies
        .iter()
        .zip(curves)
        .for_each(|(policy, curve)| chart.draw(&policy.name, &policy.style, curve));
    chart
}

impl Strategies {
    /// For each filter and budget.
    pub(super) fn all(design: &Design, findings: &Findings) -> Vec<Self> {
        let Ok(answer) = &findings.answer else { return Vec::new() };
        let mut pairs: Vec<_> = findings.strategy_pairs().collect();
        pairs.retain(|(vts, _)| vts.slice.failing_builds > 0);
        let of_terms = |pairs: &[(&Panel, &Panel)]| {
            let first = pairs[0].0;
            let rung = |&(vts, wts)| versus(design, vts, wts, answer.place);
            Self {
                terms: terms(first.filter, &first.allowance),
                policy: answer.policy.clone(),
                metric: about(first.lead()).0,
                unlisted: pairs.len().saturating_sub(1 + MOST_LISTED),
                variants: Ladder::new(
                    pairs.iter().take(1 + MOST_LISTED).filter_map(rung).collect(),
                ),
            }
        };
        let same_terms = |one: &Panel, next: &Panel| one.is_under(next.filter, &next.allowance);
        pairs.chunk_by(|one, next| same_terms(one.0, next.0)).map(of_terms).collect()
    }
}

fn versus(design: &Design, vts: &Panel, wts: &Panel, policy: usize) -> Option<Rung> {
    let lead = vts.lead();
    let variant = vts.slice.variant.clone();
    let apart = vts.comparison(lead).mean(policy)?;
    let joined = wts.comparison(lead).mean(policy)?;
    let contrast = Contrast::of_panels(vts, wts, policy, lead)?;
    let runs_differ = contrast.over_runs.is_some_and(Significance::is_significant);
    let verdict = match contrast.lead_over_builds() {
        _ if design.has_enough_runs() && !runs_differ => "=",
        Ordering::Greater => "VTS",
        Ordering::Less => "WTS",
        Ordering::Equal => "≈",
    };
    Some(Rung {
        style: if variant.is_some() { "c0" } else { "c0 total" }.to_owned(),
        label: variant.unwrap_or_else(|| "All variants".to_owned()),
        text: format!("{} / {} {verdict}", figure(lead, apart), figure(lead, joined)),
        line: Some([apart, joined]),
        ring: Some(joined),
        dot: Some(apart),
        ..Rung::default()
    })
}
