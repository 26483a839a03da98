//! Writes the CSV file of `replay --orders`: the order that each past build's tests were given in a
//! simulation, with a row for each test.

use failfirst_engine::history::VariantId;
use failfirst_engine::prioritize::Strategy;
use failfirst_engine::replay::{Cell as PlanCell, OrderEntry};

use super::replay_columns::{BUDGET, BUILD, POLICY, RUN, STRATEGY, VARIANT};
use crate::common::files::FileError;
use crate::common::table::ColumnKind::{Flag, Integer, Text};
use crate::common::table::{Cell, Field, TableWriter};

/// The columns of the CSV file that `replay --orders` writes, which has each test's rank in each
/// build.
pub const ORDER_FIELDS: &[Field] = &[
    RUN,
    BUILD,
    STRATEGY,
    VARIANT,
    Field::new("rank", Integer)
        .about("The test's rank in the order, from 1, whether or not it ran."),
    Field::new("test", Text).about("The test's name."),
    Field::new("ran", Flag).about("Whether the test fitted the budget."),
    Field::new("dataset", Text).about("The dataset's path, or the store's project."),
    POLICY,
    BUDGET,
];

/// Writes the order that a replay (a simulation on past builds) gave each build's tests in one job
/// configuration, with a row for each test. `cell` has the replay's dataset, policy and budget, and
/// `run` is its repetition, counted from 0. `table` must have been created with [`ORDER_FIELDS`].
pub fn write_orders(
    table: &mut TableWriter,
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
            table.write(&[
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
