//! Writes `report.html`: a single file that has no script and loads nothing.
//!
//! The Rust modules turn a study into plain data, with each plot as positions in percent. The
//! MiniJinja templates in `templates/` draw that data, and escape every name. Lists and plots are
//! bounded, so the page does not grow with the history.

mod comparison_section;
mod failures_section;
mod heat_map;
mod history_section;
mod page;
mod plot;

pub use page::{HistoryDetails, REPORT, write_html};

/// The most policies, variants or jobs that one list on the page shows. The rest are only counted.
const MAX_LISTED: usize = 60;
