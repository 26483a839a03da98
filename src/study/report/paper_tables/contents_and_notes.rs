//! The contents of a study's tables and of the notes on them, apart from any markup.

use failfirst_engine::score::Metric;
use failfirst_engine::stats::Magnitude;

use crate::common::format_numbers::counted;
use crate::common::text_table::sanitize_for_terminal;
use crate::study::compare::{Design, Ranking, Scenario, Study, VersusBest};
use crate::study::report::labels_and_number_formats::{self, ScoreText, conditions, p_value};

/// The most columns of scores that fit across a page.
const MAX_COLUMNS: usize = 4;

/// A function that turns plain text into Markdown or LaTeX.
type Markup = fn(&str) -> String;

/// A table with a row for each policy. Each column has either the scores on one history or variant,
/// or the mean ranks across histories.
pub(super) struct Table {
    pub(super) caption: String,
    /// The columns' titles, starting with that of the policies' names.
    pub(super) header: Vec<String>,
    /// Each policy's name, and its score in each column.
    pub(super) rows: Vec<(String, Vec<Option<ScoreText>>)>,
    /// The last row: an empty cell, and then each column's p-value for whether the policies differ.
    pub(super) footer: Vec<String>,
}

/// One column of scores, before the columns are divided among tables.
struct Column {
    title: String,
    /// Each policy's score.
    scores: Vec<Option<ScoreText>>,
    /// The name and p-value of the statistical test of whether the column's policies differ.
    test: String,
}

/// Returns a study's tables: those of all variants together, then the ranks across histories, then
/// those of single variants.
pub(super) fn tables(study: &Study) -> Vec<Table> {
    let design = &study.design;
    let mut pooled = Vec::new();
    let mut ranks = Vec::new();
    let mut by_variant = Vec::new();
    for &filter in &design.filters {
        for &metric in &design.metrics {
            let title = labels_and_number_formats::metric_title(metric);
            for budget in &design.budgets {
                let caption = format!("{title}, {}", conditions(filter, budget));
                let fits = |one: &Scenario| one.is_under(filter, budget);
                let together = columns(study, metric, |one| fits(one) && one.is_pooled());
                let apart = columns(study, metric, |one| fits(one) && !one.is_pooled());
                pooled.extend(split(design, &caption, &together));
                by_variant.extend(split(design, &format!("{caption}, for each variant"), &apart));
            }
            let fits = |one: &&Ranking| one.filter == filter && one.metric == metric;
            let rankings = study.rankings.iter().filter(fits);
            let columns: Vec<_> = rankings.map(|one| Column::of_ranking(design, one)).collect();
            let caption = format!("Mean rank across histories by {title}, where 1 is best");
            ranks.extend(split(design, &caption, &columns));
        }
    }
    pooled.into_iter().chain(ranks).chain(by_variant).collect()
}

/// Returns a column of the policies' scores for each set of results that `keep` accepts, ordered by
/// history and then by variant.
fn columns(study: &Study, metric: Metric, keep: impl Fn(&&Scenario) -> bool) -> Vec<Column> {
    let mut columns = Vec::new();
    for history in &study.histories {
        let mut scenarios: Vec<_> = history.scenarios.iter().filter(&keep).collect();
        scenarios.sort_by_key(|scenario| &scenario.jobs.variant);
        let column = |scenario| Column::of_scenario(&study.design, &history.name, scenario, metric);
        columns.extend(scenarios.into_iter().map(column));
    }
    columns
}

/// Divides columns among as many tables as it takes for each to fit across a page.
fn split(design: &Design, caption: &str, columns: &[Column]) -> Vec<Table> {
    let parts = columns.len().div_ceil(MAX_COLUMNS);
    let table = |(columns, part): (&[Column], usize)| {
        let numbering = if parts > 1 { format!(" ({part} of {parts})") } else { String::new() };
        let titles = columns.iter().map(|column| column.title.clone());
        let tests = columns.iter().map(|column| column.test.clone());
        let scores = |policy: usize| columns.iter().map(move |one| one.scores[policy].clone());
        let names = design.policies.iter().map(ToString::to_string);
        let rows = names.enumerate().map(|(policy, name)| (name, scores(policy).collect()));
        Table {
            caption: format!("{caption}{numbering}"),
            header: ["Policy".to_owned()].into_iter().chain(titles).collect(),
            rows: rows.collect(),
            footer: [String::new()].into_iter().chain(tests).collect(),
        }
    };
    columns.chunks(MAX_COLUMNS).zip(1..).map(table).collect()
}

impl Column {
    fn of_scenario(design: &Design, history: &str, scenario: &Scenario, metric: Metric) -> Self {
        let comparison = scenario.comparison(metric);
        let mut names = vec![history.to_owned()];
        names.extend(scenario.jobs.variant.clone());
        names.extend(scenario.strategy.map(labels_and_number_formats::strategy_name));
        let score = |policy| ScoreText::shown(design, comparison, policy);
        Self {
            title: sanitize_for_terminal(&names.join(", ")),
            scores: (0..design.policies.len()).map(score).collect(),
            test: format!("Kruskal-Wallis {}", p_value(comparison.kruskal_wallis)),
        }
    }

    fn of_ranking(design: &Design, ranking: &Ranking) -> Self {
        let Ranking { filter, budget, histories, friedman, .. } = ranking;
        let score = |policy| ranking.rank(policy).map(ScoreText::of_rank);
        Self {
            title: format!("{}, {histories} histories", conditions(*filter, budget)),
            scores: (0..design.policies.len()).map(score).collect(),
            test: format!("Friedman {}", p_value(*friedman)),
        }
    }
}

/// Formats a score's mean, deviation and marks, given a markup's ways to escape text and to make it
/// bold.
pub(super) fn cell(score: Option<&ScoreText>, escape: Markup, bold: Markup) -> String {
    let Some(score) = score else { return "-".to_owned() };
    let style = if score.versus_best == VersusBest::Best { bold } else { escape };
    let sd = score.sd.as_ref().map_or(String::new(), |sd| format!("±{sd}"));
    let rest = [sd.as_str(), score.mark, score.effect.map_or("", effect_letter)];
    let rest = rest.into_iter().filter(|word| !word.is_empty()).map(escape);
    [style(&score.mean)].into_iter().chain(rest).collect::<Vec<_>>().join(" ")
}

/// Formats a score's confidence interval from resampling builds, in brackets, if it has one.
pub(super) fn interval(score: Option<&ScoreText>) -> Option<String> {
    Some(format!("({})", score?.over_builds.as_ref()?))
}

fn effect_letter(effect: Magnitude) -> &'static str {
    match effect {
        Magnitude::Negligible => "N",
        Magnitude::Small => "S",
        Magnitude::Medium => "M",
        Magnitude::Large => "L",
    }
}

/// Returns the paragraphs that explain how to read the tables.
pub(super) fn notes(study: &Study) -> Vec<String> {
    let design = &study.design;
    let legend = labels_and_number_formats::legend(design);
    let marks: Vec<_> = legend.iter().map(|(mark, meaning)| format!("{mark} {meaning}")).collect();
    let mut notes = vec![
        format!(
            "Each cell has the mean and deviation over {} (seed {}), and in brackets the 95% interval over builds. A dash means no value.",
            counted(design.runs as usize, "run"),
            design.seed
        ),
        "Scores let each test move on its own, even where a runner could move only its file or class.".to_owned(),
        format!("Marks: {}.", marks.join("; ")),
        "N, S, M and L give the size of the gap to the best over runs, by Vargha and Delaney's A12: negligible, small, medium or large.".to_owned(),
    ];
    if !study.rankings.is_empty() {
        notes.push(labels_and_number_formats::rank_legend());
    }
    let metrics = design.metrics.iter().copied().map(labels_and_number_formats::describe_metric);
    notes.extend(metrics.map(|(title, meaning)| format!("{title}: {meaning}.")));
    notes
}
