//! What researchers run: mining one project or a corpus, experiments, and their reports.
//!
//! Four modules each carry out a command, using the earlier stages of the pipeline: [`discover`]
//! samples projects, [`mine`] turns one project into a dataset, [`corpus`] does so for many, and
//! [`experiment`] runs a plan. They share [`compare`], which replays policies and tests their
//! differences, and [`cluster`], which hands work to other machines. [`report`] formats results for
//! people.

pub mod cluster;
pub mod compare;
pub mod corpus;
pub mod discover;
pub mod experiment;
pub mod mine;
pub mod report;
