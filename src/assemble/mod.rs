//! Assembles a test history from the store's CI jobs, along with an audit: a report of which jobs
//! were used, and why the others were not.
//!
//! The store keeps what the source said. Every rule is applied here, each time, so a change to
//! `failfirst.toml` or a better extractor takes effect with no new harvest.
//!
//! Variants and test names depend on all the jobs, so there are two passes. The first summarizes
//! each job, and sorts the jobs into builds and variants. The second reads the results of the
//! builds that are asked for. Each folder uses only those listed before it:
//!
//! - `results`: one job's files, reduced to each run of a test once.
//! - `names`: stable test names, and the names that collide.
//! - `jobs`: each job's summary and variant, and whether it is set aside.
//! - `audit`: what became of each job.
//! - `index`: the build index, the second pass with its inference of unnamed passes, and the
//!   incremental index for live use.

mod audit;
mod error;
mod index;
mod jobs;
mod mask_credentials;
mod names;
mod results;
mod stable_key_hash;

use failfirst_engine::history::{DEFAULT_VARIANT, History, HistoryBuilder};
use failfirst_engine::progress::Progress;

pub use audit::{
    Advice, Audit, ChangeStatusCount, JobAudit, JobUsage, ReasonCount, describe_set_aside,
};
pub use error::Error;
pub use index::{BuildIndex, JobQuery, LiveIndex, TestedMerge};
use index::{NamedResults, TestIdentities};
pub use jobs::SetAsideReason;
pub use names::{has_placeholder, stable_name};
pub use results::Naming;
use results::{JobFiles, JobResults, Level, add_up};

use crate::common::config::Config;
use crate::common::secrets::NameMasker;
use crate::store::{RecordedResults, Store};

/// The test history that was assembled from a store, with a report of which jobs it uses and why it
/// leaves out the others.
pub struct Assembled {
    pub history: History,
    pub audit: Audit,
}

/// Assembles the store's whole history and its audit, with credentials masked in both.
pub fn assemble(
    store: &Store,
    config: &Config,
    progress: &dyn Progress,
) -> Result<Assembled, Error> {
    let index = BuildIndex::new(store, config, progress)?;
    let mut history = index.history(0..index.build_count(), HistoryBuilder::default(), true)?;
    let mut audit = index.audit()?;
    mask_credentials::mask_audit(&mut audit, &mut mask_credentials::mask_builds(&mut history));
    Ok(Assembled { history, audit })
}

/// Builds a one-build history from the files of a job that is not in any store.
pub fn single_job_history(files: RecordedResults, config: &Config) -> Result<History, Error> {
    let read = |files, level| JobResults::of(JobFiles::of_recorded(files), false, level);
    let as_set = Level::of_setting(config.granularity);
    let level = read(files.clone(), &as_set).votes.for_dataset(config.granularity);
    let runs = read(files, &level).runs;
    let results = NamedResults::of(runs, &TestIdentities::default(), config.granularity);
    let mut builder = HistoryBuilder::default();
    let build = builder.build("1").0;
    let variant = builder.variant(DEFAULT_VARIANT);
    for merged in results.finish(add_up) {
        let result = merged.intern(&mut builder);
        builder.job(build, variant).add(result, None);
    }
    Ok(builder.finish()?)
}

/// Reports which of the store's jobs the history would use, and why it would leave out the others.
/// This is faster than [`assemble()`], since it does not build the history.
pub fn audit(store: &Store, config: &Config, progress: &dyn Progress) -> Result<Audit, Error> {
    let mut audit = BuildIndex::new(store, config, progress)?.audit()?;
    mask_credentials::mask_audit(&mut audit, &mut NameMasker::default());
    Ok(audit)
}
