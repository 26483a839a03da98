//! What the commands do, as functions that print nothing.

mod changes;
mod cluster;
mod corpus;
mod coverage;
mod discover;
mod error;
mod experiment;
mod export;
mod extract;
mod farm;
mod harvest;
mod live;
mod mine;
mod package;
mod provenance;
mod raw_folder;
mod rows;
mod source;
mod subjects;
mod upkeep;

use std::path::{Path, PathBuf};

pub use changes::Code;
pub use cluster::{Cluster, Ended, Task};
pub use corpus::{CATALOG_FIELDS, CatalogEntry, Contents, Corpus, Fetching, Project};
pub use coverage::{CoverageShape, assume_coverage, describe_coverage, read_coverage};
pub use discover::{Discovered, discover};
pub use error::Error;
pub use experiment::{DatasetAnswer, Experiment, Experimented};
pub use export::{Exported, Format, export};
pub use extract::{Extracted, extract};
pub use harvest::{HarvestOutcome, Usage, harvest};
pub use live::{
    Arguments, Blame, Blamed, Checkout, Exit, GivenCoverage, Launch, LiveJob, Order,
    OrderDependent, Ordered, Parent, Record, RecordOutcome, Remembered, RunnerUse, Schedule,
    Selected, Shard, ShardPlan, Start, Step, Suspect,
};
pub use mine::{Mine, Mined, OrderFile};
pub use package::{Incomplete, Package};
pub use provenance::Provenance;
pub use rows::Rows;
use source::usable;
pub use source::{Loaded, Source};
pub use upkeep::{Prune, check_store};

use crate::files::{AtPath, FileError};

const REPORT: &str = "report.html";

/// A worker has another working folder. Links are not followed, since machines may differ behind them.
fn absolute(path: &Path) -> Result<PathBuf, FileError> {
    std::path::absolute(path).at("find", path)
}

fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), FileError> {
    crate::files::write_whole(path, |file| {
        serde_json::to_writer_pretty(&mut *file, value)?;
        std::io::Write::write_all(file, b"\n")
    })
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    let file = crate::files::as_utf_8(std::fs::File::open(path).at("read", path)?);
    serde_json::from_str(&std::io::read_to_string(file).at("read", path)?).at("read", path)
}
