//! Gathers the data for the whole of `report.html`, and renders the templates with it.

use std::io::{self, Write};
use std::path::Path;

use failfirst_engine::history::History;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

use super::comparison_section::{ScenarioSection, StrategySection};
use super::failures_section::FailuresSection;
use super::history_section::HistorySection;
use super::{MAX_LISTED, plot};
use crate::assemble::{Audit, JobUsage};
use crate::common::files::{FileError, write_atomically};
use crate::common::format_numbers::counted;
use crate::common::text_table::sanitize_for_terminal;
use crate::study::compare::{Ranking, Study, VERSION, Version};
use crate::study::report::best_policy::{BestPolicyText, OverallBestText, explain, gain_range};
use crate::study::report::labels_and_number_formats::{self, ScoreText, conditions, p_value};

/// The page's file name in an output folder.
pub const REPORT: &str = "report.html";

/// The longest name or message that is shown whole. A longer one has its middle left out.
const MAX_CHARACTERS: usize = 400;

const TEMPLATES: [(&str, &str); 9] = [
    ("page.html", include_str!("templates/page.html")),
    ("headline.html", include_str!("templates/headline.html")),
    ("wait_change.html", include_str!("templates/wait_change.html")),
    ("history.html", include_str!("templates/history.html")),
    ("failures.html", include_str!("templates/failures.html")),
    ("comparison.html", include_str!("templates/comparison.html")),
    ("data_quality.html", include_str!("templates/data_quality.html")),
    ("plots.html", include_str!("templates/plots.html")),
    ("style.css", include_str!("templates/style.css")),
];

/// What the report says about a history, besides its scores.
pub struct HistoryDetails<'a> {
    pub history: &'a History,
    /// The account of which CI jobs the history uses, and why the others were left out. Only a
    /// history that was read from a store has one.
    pub audit: Option<&'a Audit>,
    /// Messages about what had to be assumed or left out when the history was read.
    pub notes: &'a [String],
}

/// The variables that the templates can use.
#[derive(Serialize)]
struct Page<'a> {
    title: &'a str,
    version: Version,
    runs: u64,
    seed: String,
    budgets: usize,
    /// The number of competing policies: all but the oracles, which see results in advance.
    contenders: usize,
    filter: &'static str,
    max_listed: usize,
    /// Each metric's title and meaning.
    metrics: Vec<(&'static str, &'static str)>,
    legend: Vec<(&'static str, &'static str)>,
    rank_legend: String,
    overall: Option<OverallBestText>,
    /// The least and the most by which any history's best policy shows the scored failures sooner,
    /// each as text such as `37% sooner`.
    gains: Option<[String; 2]>,
    /// The least and the most by which any history's best policy shows failures sooner, counting
    /// only those that are neither repeats nor known flakes.
    first_gains: Option<[String; 2]>,
    ranks: Vec<RankTable>,
    chapters: Vec<Chapter<'a>>,
}

/// One history's part of the page.
#[derive(Serialize)]
struct Chapter<'a> {
    name: &'a str,
    best: Option<BestPolicyText>,
    /// The reason that no policy is best, if none is.
    no_best_reason: Option<&'static str>,
    history: HistorySection,
    failures: FailuresSection<'a>,
    scenarios: Vec<ScenarioSection>,
    strategies: Vec<StrategySection>,
    notes: &'a [String],
    audit: Option<Audit>,
}

/// A table of the policies' mean ranks across histories by one metric, with a column for each
/// filter and budget.
#[derive(Serialize)]
struct RankTable {
    metric: &'static str,
    /// Each column's title, and the p-value of its Friedman test.
    columns: Vec<(String, String)>,
    rows: Vec<(String, Vec<Option<ScoreText>>)>,
}

/// Writes a study's report to `path`. `details` has an item for each of the study's histories, in
/// order.
pub fn write_html(
    path: &Path,
    title: &str,
    study: &Study,
    details: &[HistoryDetails<'_>],
) -> Result<(), FileError> {
    let design = &study.design;
    let chapters = study.histories.iter().zip(details).map(|(results, details)| Chapter {
        name: &results.name,
        best: results.best.as_ref().ok().map(BestPolicyText::of),
        no_best_reason: results.best.as_ref().err().copied().map(explain),
        history: HistorySection::of(details.history),
        failures: FailuresSection::of(details.history, details.audit),
        scenarios: ScenarioSection::all(design, results),
        strategies: StrategySection::all(design, results),
        notes: details.notes,
        audit: details.audit.map(abridged),
    });
    let page = Page {
        title,
        version: *VERSION,
        runs: design.runs,
        seed: design.seed.to_string(),
        budgets: design.budgets.len(),
        contenders: design.contenders().len(),
        filter: design.filters[0].as_str(),
        max_listed: MAX_LISTED,
        metrics: design
            .metrics
            .iter()
            .map(|&metric| labels_and_number_formats::describe_metric(metric))
            .collect(),
        legend: labels_and_number_formats::legend(design),
        rank_legend: labels_and_number_formats::rank_legend(),
        overall: OverallBestText::of(study),
        gains: gain_range(study, |best| Some(best.wait)),
        first_gains: gain_range(study, |best| best.first),
        ranks: RankTable::all(study),
        chapters: chapters.collect(),
    };
    let html = render(&page).map_err(io::Error::other);
    write_atomically(path, |file| file.write_all(html?.as_bytes()))
}

fn render(page: &Page<'_>) -> Result<String, minijinja::Error> {
    let mut templates = Environment::new();
    templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_filter("thousands", plot::thousands);
    templates.add_filter("clip", clip);
    templates.add_filter("counted", |count: usize, noun: &str| {
        counted(count, noun).replacen(&count.to_string(), &plot::thousands(count), 1)
    });
    TEMPLATES.iter().try_for_each(|(name, source)| templates.add_template(name, source))?;
    templates.get_template("page.html")?.render(Serde(page))
}

/// Replaces a text's control characters, and shortens it to about [`MAX_CHARACTERS`].
fn clip(text: &str) -> String {
    let text: Vec<_> = sanitize_for_terminal(text).chars().collect();
    let half = MAX_CHARACTERS / 2;
    match text.len() > MAX_CHARACTERS {
        true => text[..half].iter().chain(&['…']).chain(&text[text.len() - half..]).collect(),
        false => text.into_iter().collect(),
    }
}

/// Returns a copy of an audit of CI jobs that lists only the first [`MAX_LISTED`] of those left out
/// of the history.
fn abridged(audit: &Audit) -> Audit {
    let mut audit = audit.clone();
    audit.jobs.retain(|job| job.fate == JobUsage::SetAside);
    audit.jobs.truncate(MAX_LISTED);
    audit
}

impl RankTable {
    /// Returns a table for each metric that has a ranking, with the best policies first.
    fn all(study: &Study) -> Vec<Self> {
        let of_metric = |&metric| {
            let rankings = study.rankings.iter().filter(|ranking| ranking.metric == metric);
            let column =
                |one: &Ranking| (conditions(one.filter, &one.budget), p_value(one.friedman));
            let ranks = |policy| rankings.clone().map(move |ranking| ranking.rank(policy));
            let total = |policy| ranks(policy).flatten().map(|rank| rank.mean_rank).sum::<f64>();
            let row = |policy: usize| {
                let scores = ranks(policy).map(|rank| rank.map(ScoreText::of_rank));
                (study.design.policies[policy].to_string(), scores.collect())
            };
            let columns: Vec<_> = rankings.clone().map(column).collect();
            let mut policies = study.design.contenders();
            policies.sort_by(|&one, &other| total(one).total_cmp(&total(other)));
            (!columns.is_empty()).then(|| Self {
                metric: labels_and_number_formats::metric_title(metric),
                columns,
                rows: policies.into_iter().take(MAX_LISTED).map(row).collect(),
            })
        };
        study.design.metrics.iter().filter_map(of_metric).collect()
    }
}
