//! `report.html`: one file with no script, which loads nothing. The templates escape every name.

mod comparison;
mod heat;
mod history;
mod plot;

use std::io;
use std::path::Path;

use failfirst_engine::history::History;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

use super::answer::{Overall, Worded, shares, why};
use super::marks::{Score, about, legend, p_value, rank_legend, terms};
use crate::assemble::{Audit, Fate};
use crate::common::files::{FileError, write_whole};
use crate::common::text_table::harmless;
use crate::study::compare::{Ranking, Study, VERSION, Version};
use comparison::{Contest, Strategies};
use history::Portrait;

/// Of policies, variants or jobs in one list. The rest are counted.
/// The name of the page in an output folder.
pub const REPORT: &str = "report.html";

const MOST_LISTED: usize = 60;
/// Of a longer name or message, the middle is left out.
const MOST_CHARACTERS: usize = 400;

const TEMPLATES: [(&str, &str); 8] = [
    ("page.html", include_str!("templates/page.html")),
    ("answer.html", include_str!("templates/answer.html")),
    ("wait.html", include_str!("templates/wait.html")),
    ("history.html", include_str!("templates/history.html")),
    ("comparison.html", include_str!("templates/comparison.html")),
    ("quality.html", include_str!("templates/quality.html")),
    ("plots.html", include_str!("templates/plots.html")),
    ("style.css", include_str!("templates/style.css")),
];

/// What is known of a history besides its scores.
pub struct Background<'a> {
    pub history: &'a History,
    pub audit: Option<&'a Audit>,
    /// What reading it had to assume or leave out.
    pub notes: &'a [String],
}

#[derive(Serialize)]
struct Page<'a> {
    title: &'a str,
    version: Version,
    runs: u64,
    seed: String,
    budgets: usize,
    contenders: usize,
    filter: &'static str,
    most_listed: usize,
    metrics: Vec<(&'static str, &'static str)>,
    legend: Vec<(&'static str, &'static str)>,
    rank_legend: String,
    overall: Option<Overall>,
    shares: Option<[String; 2]>,
    first_shares: Option<[String; 2]>,
    ranks: Vec<Ranks>,
    chapters: Vec<Chapter<'a>>,
}

/// One history's part of the page.
#[derive(Serialize)]
struct Chapter<'a> {
    name: &'a str,
    answer: Option<Worded>,
    /// That it has no answer.
    why: Option<&'static str>,
    history: Portrait,
    contests: Vec<Contest>,
    strategies: Vec<Strategies>,
    notes: &'a [String],
    audit: Option<Audit>,
}

/// The policies' mean ranks across histories by one metric, under each budget.
#[derive(Serialize)]
struct Ranks {
    metric: &'static str,
    /// Each column's terms and test.
    columns: Vec<(String, String)>,
    rows: Vec<(String, Vec<Option<Score>>)>,
}

/// `backgrounds` are those of the study's subjects.
pub fn write(
    path: &Path,
    title: &str,
    study: &Study,
    backgrounds: &[Background<'_>],
) -> Result<(), FileError> {
    let design = &study.design;
    let chapters = study.findings.iter().zip(backgrounds).map(|(findings, background)| Chapter {
        name: &findings.name,
        answer: findings.answer.as_ref().ok().map(Worded::of),
        why: findings.answer.as_ref().err().copied().map(why),
        history: Portrait::of(background.history),
        contests: Contest::all(design, findings),
        strategies: Strategies::all(design, findings),
        notes: background.notes,
        audit: background.audit.map(abridged),
    });
    let page = Page {
        title,
        version: *VERSION,
        runs: design.runs,
        seed: design.seed.to_string(),
        budgets: design.allowances.len(),
        contenders: design.contenders().len(),
        filter: design.filters[0].as_str(),
        most_listed: MOST_LISTED,
        metrics: design.metrics.iter().map(|&metric| about(metric)).collect(),
        legend: legend(design),
        rank_legend: rank_legend(),
        overall: Overall::of(study),
        shares: shares(study, |its| Some(its.saving)),
        first_shares: shares(study, |its| its.first),
        ranks: Ranks::all(study),
        chapters: chapters.collect(),
    };
    write_whole(path, |file| {
        io::Write::write_all(file, render(&page).map_err(io::Error::other)?.as_bytes())
    })
}

fn render(page: &Page<'_>) -> Result<String, minijinja::Error> {
    let mut templates = Environment::new();
    templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_filter("thousands", plot::thousands);
    templates.add_filter("clip", clip);
    templates.add_filter("counted", |count: usize, noun: &str| {
        crate::common::format::counted(count, noun).replacen(
            &count.to_string(),
            &plot::thousands(count),
            1,
        )
    });
    TEMPLATES.iter().try_for_each(|(name, source)| templates.add_template(name, source))?;
    templates.get_template("page.html")?.render(Serde(page))
}

fn clip(text: &str) -> String {
    let text: Vec<_> = harmless(text).chars().collect();
    let half = MOST_CHARACTERS / 2;
    match text.len() > MOST_CHARACTERS {
        true => text[..half].iter().chain(&['…']).chain(&text[text.len() - half..]).collect(),
        false => text.into_iter().collect(),
    }
}

/// With only the first jobs that were set aside.
fn abridged(audit: &Audit) -> Audit {
    let mut audit = audit.clone();
    audit.jobs.retain(|job| job.fate == Fate::SetAside);
    audit.jobs.truncate(MOST_LISTED);
    audit
}

impl Ranks {
    fn all(study: &Study) -> Vec<Self> {
        let of_metric = |&metric| {
            let rankings: Vec<_> =
                study.rankings.iter().filter(|its| its.metric == metric).collect();
            let column =
                |its: &&Ranking| (terms(its.filter, &its.allowance), p_value(its.friedman));
            let total = |policy: usize| {
                rankings.iter().filter_map(|its| Some(its.place(policy)?.mean_rank)).sum::<f64>()
            };
            let row = |policy: usize| {
                let scores = rankings.iter().map(|its| Some(Score::of_rank(its.place(policy)?)));
                (study.design.policies[policy].to_string(), scores.collect())
            };
            let mut policies = study.design.contenders();
            policies.sort_by(|&one, &other| total(one).total_cmp(&total(other)));
            (!rankings.is_empty()).then(|| Self {
                metric: about(metric).0,
                columns: rankings.iter().map(column).collect(),
                rows: policies.into_iter().take(MOST_LISTED).map(row).collect(),
            })
        };
        study.design.metrics.iter().filter_map(of_metric).collect()
    }
}
