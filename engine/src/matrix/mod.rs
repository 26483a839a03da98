//! Per-test coverage in memory: which tests cover which lines and methods.
//!
//! A [`Coverage`] has two matrices, one of lines and one of methods. Each has a row for each test,
//! and the columns of one file are adjacent. Rows are sparse [`BitSet`]s, since dense ones would
//! take tests × lines of memory. Make a `Coverage` with [`CoverageBuilder`].

mod bits;
mod builder;
mod coverage;
mod encoding;

pub(crate) use bits::BitMask;
pub use bits::BitSet;
pub use builder::{CoverageBuilder, FileId, Hit};
pub use coverage::{Coverage, CoverageMatrix};
pub use encoding::Codec;
