//! Parses the output of Rust's two test runners: `libtest` is the harness of `cargo test`, and
//! `nextest` is cargo-nextest. Their formats share nothing.

mod libtest;
mod nextest;
mod test_output;

pub(super) use libtest::FORMAT as LIBTEST;
pub(super) use nextest::FORMAT as NEXTEST;
