//! Formats a study's tables in GitHub's Markdown.

use super::contents_and_notes::{cell, interval, notes, tables};
use crate::common::table::escape_markdown;
use crate::common::text_table::sanitize_for_terminal;
use crate::study::compare::Study;
use crate::study::report::labels_and_number_formats::ScoreText;

/// Returns the study's notes and tables as a Markdown document.
pub fn to_markdown(title: &str, study: &Study) -> String {
    let mut page = format!("# {}\n", escape(&sanitize_for_terminal(title)));
    notes(study).iter().for_each(|note| page += &format!("\n{}\n", escape(note)));
    for table in tables(study) {
        page += &format!("\n## {}\n\n", escape(&table.caption));
        let mut add = |cells: Vec<String>| page += &format!("| {} |\n", cells.join(" | "));
        add(table.header.iter().map(|title| escape(title)).collect());
        add(vec!["---".to_owned(); table.header.len()]);
        for (policy, scores) in &table.rows {
            let cells = scores.iter().map(Option::as_ref).map(cell_with_interval);
            add([escape(policy)].into_iter().chain(cells).collect());
        }
        add(table.footer.iter().map(|test| escape(test)).collect());
    }
    page
}

fn cell_with_interval(score: Option<&ScoreText>) -> String {
    let cell = cell(score, escape, |mean| format!("**{mean}**"));
    interval(score).map(|interval| format!("{cell} {interval}")).unwrap_or(cell)
}

fn escape(text: &str) -> String {
    escape_markdown(text, "")
}
