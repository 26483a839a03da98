//! Replays policies over histories, and tests which is best. `docs/experiments.md` has the method.
//!
//! A [`Design`] describes a grid of cells. A *cell* is one policy under one budget, strategy and
//! scoring filter on one history, and is replayed for a number of *runs* that differ only in their
//! random draws. A cell's runs are summed up for each variant, and for all variants together
//! ("pooled"). Results that differ only in their policy form a [`Scenario`], within which the
//! policies are compared. A [`Study`] holds every scenario, each history's [`BestPolicy`], and the
//! [`Ranking`]s across histories.
//!
//! A policy is identified everywhere by its index in [`Design::policies`].

mod best_policy;
mod cell_settings;
mod comparison;
mod design;
mod plan_file;
mod policy_results;
mod ranking;
mod replay_scenarios;
mod replayer;
pub mod result_files;
mod scored_jobs;
mod study;
mod wait_time;

pub use best_policy::{BestPolicy, Conclusion, FirstFailures, NoBestPolicy, WaitChange};
pub use cell_settings::{CellSettings, VERSION, Version};
pub use comparison::{Comparison, PolicyScore, VersusBest};
pub use design::{DEFAULT_METRICS, Design, NamedHistory};
pub use plan_file::{Dataset, PlanFile};
pub use ranking::{ENOUGH_HISTORIES, OverallBest, PolicyRank, Ranking};
pub use replay_scenarios::Scenario;
pub use replayer::{CellRecord, Replayer, fingerprint, load_or_replay, missing_runs};
pub use study::{HistoryResults, Study};
