//! The tables in GitHub's Markdown.

use super::{Score, cell, interval, notes, tables};
use crate::common::text_table::harmless;
use crate::study::compare::Study;

pub fn markdown(title: &str, study: &Study) -> String {
    let mut page = format!("# {}\n", text(&harmless(title)));
    notes(study).iter().for_each(|note| page += &format!("\n{}\n", text(note)));
    for table in tables(study) {
        page += &format!("\n## {}\n\n", text(&table.caption));
        let mut add = |cells: Vec<String>| page += &format!("| {} |\n", cells.join(" | "));
        add(table.header().into_iter().map(text).collect());
        add(vec!["---".to_owned(); table.columns.len() + 1]);
        for (policy, scores) in table.rows(study) {
            add([text(&policy)].into_iter().chain(scores.into_iter().map(whole_cell)).collect());
        }
        add(table.footer().into_iter().map(text).collect());
    }
    page
}

fn whole_cell(score: Option<&Score>) -> String {
    let cell = cell(score, text, |mean| format!("**{mean}**"));
    interval(score).into_iter().fold(cell, |cell, interval| format!("{cell} {interval}"))
}

fn text(text: &str) -> String {
    crate::common::table::markdown_text(text, "")
}
