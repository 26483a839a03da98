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
mod experimental_design;
mod plan_file;
mod policy_results;
mod ranks_across_histories;
mod replay_all_histories;
mod replay_one_history;
mod replayer;
pub mod result_files;
mod saved_run_key;
mod scored_jobs;
mod significance_versus_best;
mod time_to_first_failure;

pub use best_policy::{BestPolicy, Conclusion, FirstFailures, NoBestPolicy, WaitChange};
pub use experimental_design::{DEFAULT_METRICS, Design, NamedHistory};
pub use plan_file::{Dataset, PlanFile};
pub use ranks_across_histories::{ENOUGH_HISTORIES, OverallBest, PolicyRank, Ranking};
pub use replay_all_histories::{HistoryResults, Study};
pub use replay_one_history::Scenario;
pub use replayer::{CellRecord, Replayer, fingerprint, load_or_replay, missing_runs};
pub use saved_run_key::{CellSettings, VERSION, Version};
pub use significance_versus_best::{Comparison, PolicyScore, VersusBest};
