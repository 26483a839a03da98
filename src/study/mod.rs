//! What researchers run: mining one project or a corpus, experiments, and their reports.
//!
//! Four modules each carry out a command, using the earlier stages of the pipeline:
//! [`screen_candidate_project`] samples projects, [`mine`] turns one project into a dataset,
//! [`corpus`] does so for many, and [`experiment`] runs a plan. They share [`compare`], which
//! replays policies and tests their differences, and [`distributed_tasks`], which hands work to
//! other machines. [`report`] formats results for people.

pub mod compare;
pub mod corpus;
pub mod distributed_tasks;
pub mod experiment;
pub mod mine;
pub mod report;
pub mod screen_candidate_project;
