//! A study's tables for a paper: a row for each policy, and a column for each history.

mod latex;
mod markdown;

pub use latex::latex;
pub use markdown::markdown;

use failfirst_engine::prioritize::Policy;
use failfirst_engine::score::{Allowance, Filter, Metric};
use failfirst_engine::stats::Magnitude;

use super::answer::strategy_name;
use super::marks::{Score, about, legend, p_value, rank_legend, terms};
use crate::common::format::counted;
use crate::common::text_table::harmless;
use crate::study::compare::{Design, Panel, Ranking, Standing, Study};

/// As many as fit across a page.
const MOST_COLUMNS: usize = 4;

struct Table {
    caption: String,
    columns: Vec<Column>,
}

struct Column {
    title: String,
    /// For each policy.
    scores: Vec<Option<Score>>,
    /// The test of all policies together.
    test: String,
}

/// The tables of all variants together, then those across histories, then each variant's.
fn tables(study: &Study) -> Vec<Table> {
    let design = &study.design;
    let mut pooled = Vec::new();
    let mut ranked = Vec::new();
    let mut alone = Vec::new();
    for &filter in &design.filters {
        for &metric in &design.metrics {
            let title = about(metric).0;
            for allowance in &design.allowances {
                let caption = format!("{title}, {}", terms(filter, allowance));
                let columns = |is_pooled| columns(study, filter, allowance, metric, is_pooled);
                pooled.extend(split(&caption, columns(true)));
                alone.extend(split(&format!("{caption}, for each variant"), columns(false)));
            }
            let rankings =
                study.rankings.iter().filter(|its| (its.filter, its.metric) == (filter, metric));
            let caption = format!("Mean rank across histories by {title}, where 1 is best");
            ranked.extend(split(
                &caption,
                rankings.map(|its| Column::of_ranking(study, its)).collect(),
            ));
        }
    }
    pooled.into_iter().chain(ranked).chain(alone).collect()
}

fn columns(
    study: &Study,
    filter: Filter,
    allowance: &Allowance,
    metric: Metric,
    is_pooled: bool,
) -> Vec<Column> {
    let is_wanted = |panel: &&Panel| {
        panel.is_under(filter, allowance) && panel.slice.variant.is_none() == is_pooled
    };
    let columns = study.findings.iter().flat_map(|findings| {
        let mut panels: Vec<_> = findings.panels.iter().filter(is_wanted).collect();
        panels.sort_by_key(|panel| &panel.slice.variant);
        panels
            .into_iter()
            .map(|panel| Column::of_panel(&study.design, &findings.name, panel, metric))
    });
    columns.collect()
}

fn split(caption: &str, mut columns: Vec<Column>) -> Vec<Table> {
    let parts = columns.len().div_ceil(MOST_COLUMNS);
    let part = |part: usize| Table {
        caption: if parts > 1 {
            format!("{caption} ({part} of {parts})")
        } else {
            caption.to_owned()
        },
        columns: columns.drain(..MOST_COLUMNS.min(columns.len())).collect(),
    };
    (1..=parts).map(part).collect()
}

impl Column {
    fn of_panel(design: &Design, history: &str, panel: &Panel, metric: Metric) -> Self {
        let comparison = panel.comparison(metric);
        let names = [
            Some(history.to_owned()),
            panel.slice.variant.clone(),
            panel.strategy.map(strategy_name),
        ];
        Self {
            title: harmless(&names.into_iter().flatten().collect::<Vec<_>>().join(", ")),
            scores: (0..design.policies.len())
                .map(|place| Score::shown(design, comparison, place))
                .collect(),
            test: format!("Kruskal-Wallis {}", p_value(comparison.kruskal_wallis)),
        }
    }

    fn of_ranking(study: &Study, ranking: &Ranking) -> Self {
        let score = |policy| Some(Score::of_rank(ranking.place(policy)?));
        Self {
            title: format!(
                "{}, {} histories",
                terms(ranking.filter, &ranking.allowance),
                ranking.histories
            ),
            scores: (0..study.design.policies.len()).map(score).collect(),
            test: format!("Friedman {}", p_value(ranking.friedman)),
        }
    }
}

impl Table {
    fn header(&self) -> Vec<&str> {
        ["Policy"]
            .into_iter()
            .chain(self.columns.iter().map(|column| column.title.as_str()))
            .collect()
    }

    /// Each policy, with its scores.
    fn rows(&self, study: &Study) -> Vec<(String, Vec<Option<&Score>>)> {
        let row = |(place, policy): (usize, &Policy)| {
            let scores = self.columns.iter().map(|column| column.scores[place].as_ref());
            (policy.to_string(), scores.collect())
        };
        study.design.policies.iter().enumerate().map(row).collect()
    }

    fn footer(&self) -> Vec<&str> {
        [""].into_iter().chain(self.columns.iter().map(|column| column.test.as_str())).collect()
    }
}

/// A score's mean, deviation and marks, in a format that has these ways to write text.
fn cell(score: Option<&Score>, text: fn(&str) -> String, bold: fn(&str) -> String) -> String {
    let Some(score) = score else { return "-".to_owned() };
    let mean = if score.standing == Standing::Best { bold(&score.mean) } else { text(&score.mean) };
    let sd = score.sd.as_ref().map_or(String::new(), |sd| format!("±{sd}"));
    let rest = [sd.as_str(), score.mark, score.effect.map_or("", letter)]
        .into_iter()
        .filter(|word| !word.is_empty());
    [mean].into_iter().chain(rest.map(text)).collect::<Vec<_>>().join(" ")
}

fn interval(score: Option<&Score>) -> Option<String> {
    Some(format!("({})", score?.over_builds.as_ref()?))
}

fn letter(effect: Magnitude) -> &'static str {
    match effect {
        Magnitude::Negligible => "N",
        Magnitude::Small => "S",
        Magnitude::Medium => "M",
        Magnitude::Large => "L",
    }
}

/// How to read the tables, a paragraph each.
fn notes(study: &Study) -> Vec<String> {
    let design = &study.design;
    let marks = legend(design).into_iter().map(|(mark, meaning)| format!("{mark} {meaning}"));
    let mut notes = vec![
        format!(
            "Each cell has the mean and deviation over {} (seed {}), and in brackets the 95% interval over builds. A dash is for no value.",
            counted(design.runs as usize, "run"),
            design.seed
        ),
        "Scores let each test move on its own, even where a runner could move only its file or class.".to_owned(),
        format!("Marks: {}.", marks.collect::<Vec<_>>().join("; ")),
        "N, S, M and L give the size of the gap to the best over runs, by Vargha and Delaney's A12: negligible, small, medium or large.".to_owned(),
    ];
    if !study.rankings.is_empty() {
        notes.push(rank_legend());
    }
    notes.extend(
        design
            .metrics
            .iter()
            .map(|&metric| about(metric))
            .map(|(title, meaning)| format!("{title}: {meaning}.")),
    );
    notes
}
