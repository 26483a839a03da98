//! Formats a study's results as tables for a paper: `tables.md` and `tables.tex`.
//!
//! [`contents_and_notes`] decides what the tables hold: a row for each policy, and a column for
//! each history. The other two modules write that in their markup.

mod contents_and_notes;
mod latex;
mod markdown;

pub use latex::to_latex;
pub use markdown::to_markdown;
