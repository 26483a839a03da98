//! Formats results for people: as text for the terminal, as tables for a paper, and as a web page.
//!
//! Nothing here prints: the text is returned to `cli`. The formats share their words and number
//! formats through [`labels_and_number_formats`], so that they agree. Programs read `--json`
//! instead.

mod best_policy;
mod coverage_scores;
mod extracted_results;
mod flaky_failing_slow_tests;
mod history_summary;
mod html;
mod labels_and_number_formats;
mod paper_tables;
mod replay_scores;
mod store_maintenance;

pub use best_policy::{best_policies, headline};
pub use coverage_scores::{fault_scores, selection_scores};
pub use extracted_results::extraction;
pub use flaky_failing_slow_tests::notable_tests;
pub use history_summary::{changes, history_summary, training};
pub use html::{HistoryDetails, REPORT, write_html};
pub use paper_tables::{to_latex, to_markdown};
pub use replay_scores::{comparison, scores};
pub use store_maintenance::{checked, pruned};
