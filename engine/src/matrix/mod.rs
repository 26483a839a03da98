//! Per-test coverage in memory: which tests cover which lines and methods.
//!
//! A [`Coverage`] has two matrices, one of lines and one of methods. Each has a row for each test,
//! and the columns of one file are adjacent. Rows are sparse [`Bits`], since dense ones would take
//! tests × lines of memory. Make a `Coverage` with [`Builder`].

mod bits;
mod builder;
mod coverage;
mod encoding;

pub use bits::Bits;
pub(crate) use bits::Mask;
pub use builder::{Builder, FileId, Hit};
pub use coverage::{Coverage, Matrix};
pub use encoding::Codec;
