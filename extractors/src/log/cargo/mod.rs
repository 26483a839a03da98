//! Rust's two runners: the harness of `cargo test`, and cargo-nextest.

mod libtest;
mod nextest;

pub(super) use libtest::FORMAT as LIBTEST;
pub(super) use nextest::FORMAT as NEXTEST;
