//! Orders a project's tests so that failures come first, and scores such orders on its CI history.
//!
//! This is the engine of the `failfirst` command. It has multi-armed bandits (from COLEMAN),
//! reinforcement learning (RETECS), learned rankers and coverage-based orders. It uses no files,
//! network or database: you give it test results, and it returns orders and scores.
//!
//! ```
//! use failfirst_engine::{HistoryBuilder, Orderer, Policy, Strategy, Verdict};
//!
//! let mut builds = HistoryBuilder::default();
//! builds.add("41", "linux", "lexer", Verdict::Passed, Some(0.5));
//! builds.add("41", "linux", "parser", Verdict::Failed, Some(1.2));
//!
//! let policy: Policy = "frrmab".parse()?;
//! let mut orderer = Orderer::new(&policy, Strategy::Wts, 0).expect("not an oracle");
//! orderer.learn(&builds.finish()?);
//!
//! // Under WTS, a variant that has never run benefits from the others.
//! assert_eq!(orderer.order_tests("windows", &["lexer", "parser"]), ["parser", "lexer"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A *build* is one run of CI, a *variant* is a configuration that it tests, and a *job* is one
//! variant of one build. Each item below has an example.
//!
//! | To | Use |
//! |---|---|
//! | Build a history of test results | [`HistoryBuilder`] |
//! | Pick a policy | [`Policy`] |
//! | Order the next job, for each variant (VTS) or across all (WTS) | [`Orderer`] |
//! | Score policies on a history | [`replay()`] |
//! | Write a policy | [`Prioritizer`] |

pub mod coverage;
pub mod coverage_matrix;
pub mod features;
pub mod history;
pub mod interrupt;
pub mod learn;
mod name_interner;
pub mod prioritize;
pub mod progress;
pub mod replay;
pub mod score;
pub mod stats;

pub use history::{History, HistoryBuilder, TestId, Verdict};
pub use prioritize::{Candidates, Orderer, Outcomes, Policy, Prioritizer, Strategy};
pub use replay::{Plan, Scores, replay};
pub use score::Budget;

/// A hash of this crate's source. An orderer's saved state is valid only for the fingerprint that
/// saved it.
pub const FINGERPRINT: &str = env!("SOURCE_FINGERPRINT");

/// Exists so that the manual's Rust example runs as a doctest.
#[cfg(doctest)]
#[doc = include_str!("../../docs/engine.md")]
struct Manual;
