//! Reads a table that the calling program holds in memory, such as a data frame in Python.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::cell::Cell;
use super::header::{Column, Header};
use super::reader_trait::{Source, Visit};

/// A table in the calling program's memory. It is read by the same rules as a file.
pub trait MemoryTable: Send + Sync {
    /// Returns each column's name, or an empty name for a column of lists or structures.
    fn column_names(&self) -> Vec<&str>;

    /// Calls `visit` for each row from the first, until `visit` returns `Break`.
    ///
    /// A row has a cell for each item of `columns`: that of the column at this index, or an empty
    /// one for `None`. An error says why one of those columns cannot be read.
    fn scan(
        &self,
        columns: &[Option<usize>],
        visit: &mut dyn FnMut(&[Cell<'_>]) -> ControlFlow<()>,
    ) -> Result<(), String>;
}

/// A [`MemoryTable`], with the positions in it of the columns that the caller asked for.
pub(super) struct InMemory {
    table: Arc<dyn MemoryTable>,
    header: Header,
}

impl InMemory {
    pub(super) fn new(table: Arc<dyn MemoryTable>, columns: &[Column]) -> Self {
        Self { header: Header::locate(columns, table.column_names().into_iter()), table }
    }
}

impl Source for InMemory {
    fn header(&self) -> &Header {
        &self.header
    }

    fn scan(&self, visit: &mut Visit<'_>) -> Result<(), String> {
        let found = self.header.found.iter().map(|found| found.as_ref().map(|(index, _)| *index));
        let mut position = 0;
        self.table.scan(&found.collect::<Vec<_>>(), &mut |cells| {
            position += 1;
            visit(position, Ok(cells))
        })
    }
}
