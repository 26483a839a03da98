//! What researchers run: mining one project or a corpus, experiments, and their reports.

pub mod cluster;
pub mod compare;
pub mod corpus;
pub mod discover;
pub mod experiment;
pub mod mine;
pub mod report;
