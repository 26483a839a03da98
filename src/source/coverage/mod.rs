//! Reads per-test coverage reports, and matches their paths to the repository's files.
//!
//! `formats` parses reports into a builder that still has the reports' own paths. `load` then
//! matches those paths to a commit's files, attaches the coverage to a history, or summarizes it.

mod error;
mod formats;
pub mod load;

pub use error::Error;

pub use formats::{ParsedCoverage, is_report, read, read_faults};
pub use load::{CoverageSummary, apply_coverage, describe_coverage, read_coverage};
