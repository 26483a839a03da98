//! A table in aligned plain text.

use std::fmt;

pub(crate) struct Grid {
    /// The first columns hold labels and are aligned left. The rest hold numbers.
    labels: usize,
    rows: Vec<Vec<String>>,
}

impl Grid {
    pub(crate) fn new(labels: usize, header: impl IntoIterator<Item = String>) -> Self {
        Self { labels, rows: vec![header.into_iter().collect()] }
    }

    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().map(|cell| harmless(&cell)).collect());
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| {
            self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.rows[0].len()).map(width).collect();
        for row in &self.rows {
            for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
                let padding = " ".repeat(width - cell.chars().count());
                if column < self.labels {
                    write!(f, "  {cell}{padding}")
                } else {
                    write!(f, "  {padding}{cell}")
                }?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

/// Names come from other people's files, and must not steer the terminal.
pub(crate) fn harmless(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
