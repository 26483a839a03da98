//! Formats a study's tables as a LaTeX document, from which any of them can be copied.

use super::contents_and_notes::{Table, cell, interval, notes, tables};
use crate::common::text_table::sanitize_for_terminal;
use crate::study::compare::Study;
use crate::study::report::labels_and_number_formats::ScoreText;

const PREAMBLE: &str = r"\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
% The tables need these three.
\usepackage{amssymb,booktabs,graphicx}
\begin{document}
";

/// The number of tables between `\clearpage` commands. LaTeX can queue only a limited number of
/// floats while it looks for room.
const TABLES_PER_FLUSH: usize = 12;
/// The most policies that fit down a page. A longer table is split.
const MAX_POLICIES: usize = 25;

/// Returns the study's notes and tables as a whole LaTeX document.
pub fn to_latex(title: &str, study: &Study) -> String {
    let mut page = format!("{PREAMBLE}\\section*{{{}}}\n", escape(&sanitize_for_terminal(title)));
    notes(study).iter().for_each(|note| page += &format!("\n{}\n", escape(note)));
    let mut floats = Vec::new();
    for table in tables(study) {
        let rows: Vec<_> =
            table.rows.iter().map(|(policy, scores)| policy_rows(policy, scores)).collect();
        floats.extend(rows.chunks(MAX_POLICIES).map(|rows| float(&table, &rows.concat())));
    }
    let batches: Vec<_> = floats.chunks(TABLES_PER_FLUSH).map(<[String]>::concat).collect();
    page + &batches.join("\\clearpage\n") + "\n\\end{document}\n"
}

/// Wraps rows in a floating table, which shrinks if it is wider than the page.
fn float(table: &Table, body: &str) -> String {
    let [header, footer] =
        [&table.header, &table.footer].map(|cells| line(cells.iter().map(|cell| escape(cell))));
    let caption = escape(&table.caption);
    let columns = "l".repeat(table.header.len());
    format!(
        r"
\begin{{table}}[htbp]
\centering\small
\caption{{{caption}}}
\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{%
\begin{{tabular}}{{{columns}}}
\toprule
{header}\midrule
{body}\midrule
{footer}\bottomrule
\end{{tabular}}}}
\end{{table}}
"
    )
}

/// Formats a policy's row of scores, and below it a row of their confidence intervals, if any.
fn policy_rows(policy: &str, scores: &[Option<ScoreText>]) -> String {
    let bold = |mean: &str| format!("\\textbf{{{mean}}}");
    let cells = scores.iter().map(|score| cell(score.as_ref(), escape, bold));
    let mut rows = line([escape(policy)].into_iter().chain(cells));
    let small =
        |score| interval(score).map_or(String::new(), |range| format!("\\scriptsize{range}"));
    let intervals: Vec<_> = scores.iter().map(Option::as_ref).map(small).collect();
    if intervals.iter().any(|interval| !interval.is_empty()) {
        rows += &line([String::new()].into_iter().chain(intervals));
    }
    rows
}

/// Joins cells into one row of a `tabular`.
fn line(cells: impl Iterator<Item = String>) -> String {
    cells.collect::<Vec<_>>().join(" & ") + " \\\\\n"
}

/// Escapes LaTeX's special characters, and turns the significance marks into commands.
fn escape(text: &str) -> String {
    let replace = |c: char| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => r"\textbackslash{}".to_owned(),
        '^' => r"\textasciicircum{}".to_owned(),
        '~' => r"\textasciitilde{}".to_owned(),
        '<' => r"\textless{}".to_owned(),
        '>' => r"\textgreater{}".to_owned(),
        '|' => r"\textbar{}".to_owned(),
        '±' => r"$\pm$".to_owned(),
        '≈' => r"$\approx$".to_owned(),
        '★' => r"$\bigstar$".to_owned(),
        '†' => r"$\dagger$".to_owned(),
        '\u{fffd}' => "?".to_owned(),
        _ => c.to_string(),
    };
    // Two hyphens, as before an option, would join into a dash.
    text.chars().map(replace).collect::<String>().replace("--", "-{}-{}")
}
