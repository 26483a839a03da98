//! `replay --orders`: every order that was played, a row for each test.

use std::path::Path;

use super::Cell as PlanCell;
use crate::dataset::table::{Cell, Field, Kind, TableFile};
use crate::files::FileError;
use crate::history::{BuildId, TestId, VariantId};

const FIELDS: &[Field] = &[
    Field::new("run", Kind::Integer),
    Field::new("build", Kind::Text),
    Field::new("strategy", Kind::Text),
    Field::new("variant", Kind::Text),
    Field::new("rank", Kind::Integer),
    Field::new("test", Kind::Text),
    Field::new("ran", Kind::Flag),
    Field::new("dataset", Kind::Text),
    Field::new("policy", Kind::Text),
    Field::new("budget", Kind::Text),
];

/// One test's place in one build's order.
pub(super) struct Step {
    pub(super) build: BuildId,
    pub(super) test: TestId,
    pub(super) ran: bool,
}

/// The file appears only when it is finished.
pub struct OrdersFile(TableFile);

impl OrdersFile {
    pub fn create(path: &Path) -> Result<Self, FileError> {
        TableFile::csv(path, FIELDS, b',').map(Self)
    }

    pub fn finish(self) -> Result<(), FileError> {
        self.0.finish()
    }

    pub(super) fn write(
        &mut self,
        cell: &PlanCell<'_>,
        run: u64,
        variant: VariantId,
        steps: &[Step],
    ) -> Result<(), FileError> {
        let history = cell.timeline.history();
        let (policy, budget) = (cell.policy.to_string(), cell.allowance.budget.to_string());
        let (strategy, variant) = cell.labels(variant).unzip();
        for order in steps.chunk_by(|one, other| one.build == other.build) {
            for (step, rank) in order.iter().zip(1..) {
                self.0.write(&[
                    Cell::count(Some(run + 1)),
                    Cell::Text(&history.build(step.build).name),
                    Cell::text(strategy.map(|strategy| strategy.as_str())),
                    Cell::text(variant),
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
