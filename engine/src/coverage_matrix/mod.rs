//! Per-test coverage in memory: which tests cover which lines and methods.
//!
//! A [`Coverage`] has two matrices, one of lines and one of methods. Each has a row for each test,
//! and the columns of one file are adjacent. Rows are sparse [`BitSet`]s, since dense ones would
//! take tests × lines of memory. Make a `Coverage` with [`CoverageBuilder`].

mod bit_sets;
mod builder;
mod coverage_serialization;
mod per_test_coverage;

pub(crate) use bit_sets::BitMask;
pub use bit_sets::BitSet;
pub use builder::{CoverageBuilder, FileId, Hit};
pub use coverage_serialization::Codec;
pub use per_test_coverage::{Coverage, CoverageMatrix};
