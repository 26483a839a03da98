//! A history as rows for a caller to keep in memory: those that `export` would write to a file.

use failfirst_engine::history::History;

use super::{Error, results, training};
use crate::common::table::{Cell, Field};

pub enum RowKind {
    Results,
    Features(training::Options),
}

impl RowKind {
    pub fn fields(&self) -> Vec<Field> {
        match self {
            Self::Results => results::FIELDS.to_vec(),
            Self::Features(_) => training::fields(),
        }
    }

    pub fn for_each(
        &self,
        history: &History,
        mut take: impl FnMut(&[Cell<'_>]),
    ) -> Result<(), Error> {
        let take = |row: &[Cell<'_>]| {
            take(row);
            Ok(())
        };
        match self {
            Self::Results => Ok(results::for_each_row(history, take)?),
            Self::Features(options) => Ok(training::rows(history, options, take)?),
        }
    }
}
