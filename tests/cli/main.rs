//! The built command, tried as a user would.

mod assembly;
mod auto;
mod changes;
mod corpus;
mod experiment;
mod export;
mod extract;
mod features;
mod harvest;
mod layouts;
mod learners;
mod limits;
mod live;
mod mine;
mod mock;
mod policies;
mod replay;
mod reports;
mod round_trip;
mod runners;
mod saved_tables;
mod schemas;
mod services;
mod statistics;
mod stats;
mod support;
