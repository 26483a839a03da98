//! What the commands do, as functions that print nothing.

mod changes;
mod cluster;
mod corpus;
mod coverage;
mod discover;
mod experiment;
mod export;
mod extract;
mod farm;
mod harvest;
mod live;
mod mine;
mod package;
mod provenance;
mod rows;
mod subjects;

use std::path::{Path, PathBuf};

pub use changes::Code;
pub use cluster::{Cluster, Ended, Task};
pub use corpus::{CATALOG_FIELDS, CatalogEntry, Contents, Corpus, Fetching, Project};
pub use coverage::{CoverageShape, assume_coverage, describe_coverage, read_coverage};
pub use discover::{Discovered, discover};
pub use experiment::{DatasetAnswer, Experiment, Experimented};
pub use export::{Exported, Format, export};
pub use extract::{Extracted, extract};
pub use harvest::{HarvestOutcome, Usage, harvest};
pub use live::{
    Blame, Blamed, Checkout, GivenCoverage, LiveJob, Order, Ordered, Record, RecordOutcome,
    Remembered, Selected, Shard, Step, Suspect, hand_over,
};
pub use mine::{Mine, Mined, OrderFile};
pub use package::Package;
pub use provenance::Provenance;
pub use rows::Rows;

use crate::config::{self, Config};
use crate::dataset::assemble::{self, Assembled, Audit, assemble};
use crate::files::{AtPath, FileError};
use crate::history::History;
use crate::progress::Progress;
use crate::store::{self, Store};
use crate::{dataset, replay, report};

const REPORT: &str = "report.html";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Harvest(#[from] crate::harvest::Error),
    #[error(transparent)]
    Changes(#[from] crate::changes::Error),
    #[error(transparent)]
    Coverage(#[from] crate::coverage::Error),
    #[error(
        "the store has no coverage from an ancestor of the build; keep some with `record --coverage`, or give --coverage"
    )]
    NoCoverage,
    #[error(
        "the change is unknown; run this in a checkout that reaches back to the coverage's commit, or give --repo and --base"
    )]
    NoChange,
    #[error("{0}; name each report or context after its test")]
    Strangers(String),
    #[error("the store has no {}; give the failing job's reports", .0.as_ref().map_or("build".to_owned(), |name| format!("build \"{name}\"")))]
    NoSuchBuild(Option<String>),
    #[error("no test results were found; name the runner's reports or its log")]
    NoResults,
    #[error(
        "no commit is known to be new in the build; name the one before them with --base or, if the clone is shallow, fetch more of it"
    )]
    NoCommits,
    #[error("this source does not say where its repository is; give --clone=URL, or --repo PATH")]
    NoCloneUrl,
    #[error(transparent)]
    Assemble(#[from] assemble::Error),
    #[error(transparent)]
    Dataset(#[from] dataset::Error),
    #[error(transparent)]
    Training(#[from] dataset::training::Error),
    #[error(transparent)]
    Replay(#[from] replay::Error),
    #[error("{}: {problem}", path.display())]
    Plan { path: PathBuf, problem: String },
    #[error("{file}: {cause}")]
    Report { file: String, cause: failfirst_extractors::ReportError },
    #[error(
        "no job has results that can be used.\n{reasons}To list each job, run: failfirst export --store {} --format audit --out audit.json",
        store.display()
    )]
    NothingUsable { store: PathBuf, reasons: String },
    #[error("{} is a dataset, and only a store has an audit; leave the dataset out", .0.display())]
    NoAudit(PathBuf),
    #[error(
        "{0} is an oracle: it needs a build's answers, so it cannot order the next one; name another policy"
    )]
    Oracle(String),
    #[error("no CI service's variables name the build; give --build ID")]
    NoBuild,
    #[error(
        "no test results were found, so nothing was recorded; name the runner's reports or its log"
    )]
    NothingToRecord,
    #[error("the job is in the store, but is set aside: {0}")]
    SetAside(String),
    #[error("no job has results that can be used.\n{}", .0.trim_end())]
    NoUsableJob(String),
    #[error("a worker cannot see {}; every machine must have it at that path", .0.display())]
    NotShared(PathBuf),
    #[error("a worker has another {0}; give every machine the same")]
    Unlike(String),
    #[error("a task cannot be sent, since {0}")]
    Unsent(serde_json::Error),
    #[error(
        "{failed} of {all} tasks failed, and the others' runs are saved. The first was {first}"
    )]
    Tasks { failed: usize, all: usize, first: String },
}

/// Where a history comes from.
pub enum Source {
    Dataset(PathBuf),
    Store { folder: PathBuf, config: Config },
}

/// A history, and what it is called.
pub struct Loaded {
    /// The dataset's path, or the store's project or else its folder.
    pub name: String,
    pub history: History,
    /// Only a store has one.
    pub audit: Option<Audit>,
}

impl Loaded {
    fn from_store(Assembled { history, audit }: Assembled, folder: &Path) -> Self {
        let project = Some(audit.project.clone()).filter(|name| !name.is_empty());
        let name = project.unwrap_or_else(|| folder.display().to_string());
        Self { name, history, audit: Some(audit) }
    }
}

impl Source {
    fn path(&self) -> &Path {
        let (Self::Dataset(path) | Self::Store { folder: path, .. }) = self;
        path
    }

    pub fn load(&self, progress: &dyn Progress) -> Result<Loaded, Error> {
        match self {
            Self::Dataset(path) => Ok(Loaded {
                name: path.display().to_string(),
                history: dataset::read_noting(path, progress)?,
                audit: None,
            }),
            Self::Store { folder, config } => {
                let assembled = assemble(&Store::open(folder)?, config, progress)?;
                Ok(Loaded::from_store(usable(assembled, folder)?, folder))
            }
        }
    }
}

fn usable(assembled: Assembled, store: &Path) -> Result<Assembled, Error> {
    if assembled.audit.jobs_used > 0 {
        return Ok(assembled);
    }
    let Audit { reasons, advice, warnings, .. } = &assembled.audit;
    let warnings = String::from_iter(warnings.iter().map(|warning| format!("Also, {warning}.\n")));
    Err(Error::NothingUsable {
        store: store.to_owned(),
        reasons: report::set_aside(reasons, advice) + &warnings,
    })
}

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
