//! Produces the rows that `export` would write to a file, for a caller to keep in memory.

use failfirst_engine::history::History;

use super::{Error, results, training};
use crate::common::table::{Cell, Field};

/// Which table to produce from a history of CI builds: its test results, or training features.
pub enum RowKind {
    /// A row for each test result.
    Results,
    /// Rows of features to train a test-ranking model on.
    Features(training::Options),
}

impl RowKind {
    /// Returns the table's columns.
    pub fn fields(&self) -> Vec<Field> {
        match self {
            Self::Results => results::FIELDS.to_vec(),
            Self::Features(_) => training::fields(),
        }
    }

    /// Calls `visit` with each row of this kind of table for `history`. A row has a cell for each
    /// column that `fields` returns.
    pub fn for_each(
        &self,
        history: &History,
        mut visit: impl FnMut(&[Cell<'_>]),
    ) -> Result<(), Error> {
        let visit = |row: &[Cell<'_>]| {
            visit(row);
            Ok(())
        };
        match self {
            Self::Results => Ok(results::for_each_row(history, visit)?),
            Self::Features(options) => training::for_each_row(history, options, visit).map(drop),
        }
    }
}
