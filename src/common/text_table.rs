//! Prints tables as aligned plain text, and makes untrusted text safe for a terminal.

use std::fmt;

/// A table that displays as aligned plain text, with a header row.
pub(crate) struct TextTable {
    /// How many of the first columns hold labels and are left-aligned. The rest are right-aligned.
    label_columns: usize,
    rows: Vec<Vec<String>>,
}

impl TextTable {
    /// Creates a table with this header, whose first `label_columns` columns are left-aligned.
    pub(crate) fn new(label_columns: usize, header: impl IntoIterator<Item = String>) -> Self {
        Self { label_columns, rows: vec![header.into_iter().collect()] }
    }

    /// Appends a row, with any control characters in its cells replaced.
    pub(crate) fn push_row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().map(|cell| sanitize_for_terminal(&cell)).collect());
    }
}

impl fmt::Display for TextTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| {
            self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.rows[0].len()).map(width).collect();
        for row in &self.rows {
            for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
                let padding = " ".repeat(width - cell.chars().count());
                if column < self.label_columns {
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

/// Replaces control characters, so that a name from someone else's file cannot send escape
/// sequences to the terminal.
pub(crate) fn sanitize_for_terminal(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
