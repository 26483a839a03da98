//! What is known of a test before a build. No I/O.
//!
//! A [`Tracker`] is shown builds in order, and is asked for a job's rows before it is shown that
//! job's build. So no row can depend on its own or a later build. Export, replay and `order` all go
//! through it.

mod catalogue;
mod clock;
mod files;
mod nearness;
mod runs;
mod spelling;
mod tracker;

pub use catalogue::{FEATURES, Feature, STUDY_FEATURES};
pub use nearness::Nearness;
pub use runs::Run;
pub use spelling::Spellings;
pub use tracker::Tracker;

use jiff::Timestamp;

use crate::history::Change;

/// In the order of [`FEATURES`]. NaN stands for null.
pub type Row = [f64; FEATURES.len()];

/// What is known of a build before it runs.
#[derive(Clone, Copy)]
pub struct Circumstances<'a> {
    pub started_at: Option<Timestamp>,
    pub change: Option<&'a Change>,
    pub spellings: &'a Spellings<'a>,
}
