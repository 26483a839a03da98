//! The tables as a LaTeX document, from which any of them can be copied.

use super::{Score, Table, cell, interval, notes, tables};
use crate::common::text_table::harmless;
use crate::study::compare::Study;

const PREAMBLE: &str = r"\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
% The tables need these three.
\usepackage{amssymb,booktabs,graphicx}
\begin{document}
";

/// LaTeX holds back only so many tables while it looks for room.
const TABLES_A_FLUSH: usize = 12;
/// As many as fit down a page.
const MOST_POLICIES: usize = 25;

pub fn latex(title: &str, study: &Study) -> String {
    let mut page = format!("{PREAMBLE}\\section*{{{}}}\n", text(&harmless(title)));
    notes(study).iter().for_each(|note| page += &format!("\n{}\n", text(note)));
    let mut floats = Vec::new();
    for table in tables(study) {
        let rows: Vec<_> =
            table.rows(study).iter().map(|(policy, scores)| lines(policy, scores)).collect();
        floats.extend(rows.chunks(MOST_POLICIES).map(|rows| float(&table, &rows.concat())));
    }
    let batches: Vec<_> = floats.chunks(TABLES_A_FLUSH).map(<[String]>::concat).collect();
    page + &batches.join("\\clearpage\n") + "\n\\end{document}\n"
}

fn float(table: &Table, body: &str) -> String {
    let [header, footer] =
        [table.header(), table.footer()].map(|cells| line(cells.into_iter().map(text)));
    let caption = text(&table.caption);
    let columns = "l".repeat(table.columns.len() + 1);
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

/// A policy's scores, with their intervals below them.
fn lines(policy: &str, scores: &[Option<&Score>]) -> String {
    let cells = scores.iter().map(|&score| cell(score, text, |mean| format!("\\textbf{{{mean}}}")));
    let mut lines = line([text(policy)].into_iter().chain(cells));
    let intervals: Vec<_> = [None].iter().chain(scores).map(|&score| interval(score)).collect();
    if intervals.iter().any(Option::is_some) {
        lines += &line(
            intervals
                .into_iter()
                .map(|its| its.map_or(String::new(), |its| format!("\\scriptsize{its}"))),
        );
    }
    lines
}

fn line(cells: impl Iterator<Item = String>) -> String {
    cells.collect::<Vec<_>>().join(" & ") + " \\\\\n"
}

/// What would be a command stays text, and the marks become their commands.
fn text(text: &str) -> String {
    let escape = |c: char| match c {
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
    text.chars().map(escape).collect::<String>().replace("--", "-{}-{}")
}
