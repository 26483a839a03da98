//! Writes the CSV file of `replay --orders`: every replayed order, with a row for each test.

use std::path::Path;

use failfirst_engine::history::VariantId;
use failfirst_engine::prioritize::Strategy;
use failfirst_engine::replay::{Cell as PlanCell, OrderEntry};

use crate::common::files::FileError;
use crate::common::table::{Cell, ColumnKind, Field, TableWriter};

/// The columns of the `--orders` file.
pub const ORDER_FIELDS: &[Field] = &[
    Field::new("run", ColumnKind::Integer).about("From 1."),
    Field::new("build", ColumnKind::Text).about("The build's name."),
    Field::new("strategy", ColumnKind::Text)
        .about("vts or wts. Empty for a history of one variant."),
    Field::new("variant", ColumnKind::Text).about("Empty for a history of one variant."),
    Field::new("rank", ColumnKind::Integer).about("The place in the order from 1, run or not."),
    Field::new("test", ColumnKind::Text).about("The test's name."),
    Field::new("ran", ColumnKind::Flag).about("Whether it fitted the budget."),
    Field::new("dataset", ColumnKind::Text).about("The dataset's path, or the store's project."),
    Field::new("policy", ColumnKind::Text).about("As it was named."),
    Field::new("budget", ColumnKind::Text).about("As it was given."),
];

/// Writes the `--orders` file, which appears at its path only when it is finished.
pub struct OrdersWriter(TableWriter);

impl OrdersWriter {
    pub fn create(path: &Path) -> Result<Self, FileError> {
        TableWriter::csv(path, ORDER_FIELDS, b',').map(Self)
    }

    pub fn finish(self) -> Result<(), FileError> {
        self.0.finish()
    }

    /// Writes the orders of one variant in one run, counted from 0, of a replay.
    pub fn write(
        &mut self,
        cell: &PlanCell<'_>,
        run: u64,
        variant: VariantId,
        steps: &[OrderEntry],
    ) -> Result<(), FileError> {
        let history = cell.timeline.history();
        let policy = cell.policy.to_string();
        let budget = cell.budget.budget.to_string();
        for order in steps.chunk_by(|one, other| one.build == other.build) {
            for (step, rank) in order.iter().zip(1..) {
                self.0.write(&[
                    Cell::count(Some(run + 1)),
                    Cell::Text(&history.build(step.build).name),
                    Cell::text(cell.strategy.map(Strategy::as_str)),
                    Cell::text(cell.variant_name(variant)),
                    Cell::Integer(rank),
                    Cell::Text(&history.test(step.test).name),
                    Cell::Flag(step.ran),
                    Cell::Text(cell.dataset),
                    Cell::Text(&policy),
                    Cell::Text(&budget),
                ])?;
            }
        }
        Ok(())
    }
}
