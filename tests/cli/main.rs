//! The built command, tried as a user would.

mod assembly;
mod corpus;
mod export;
mod extract;
mod harvest;
mod mine;
mod policies;
mod replay;
mod schemas;
mod stats;
mod support;
