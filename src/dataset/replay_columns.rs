//! The columns that say which replay a row comes from. The file of `replay --orders` and an
//! experiment's result files share them.

use crate::common::table::ColumnKind::{Integer, Text};
use crate::common::table::Field;

pub const RUN: Field = Field::new("run", Integer).about("The run's number, from 1.");
pub const BUILD: Field = Field::new("build", Text).about("The build's name.");
pub const STRATEGY: Field =
    Field::new("strategy", Text).about("vts or wts. Empty for a history of one variant.");
pub const VARIANT: Field =
    Field::new("variant", Text).about("The variant's name. Empty for a history of one variant.");
pub const POLICY: Field = Field::new("policy", Text).about("The policy, with its options.");
pub const BUDGET: Field = Field::new("budget", Text).about("The budget, as it was given.");
