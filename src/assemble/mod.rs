//! Makes a history of the store's jobs, and accounts for each of them.
//!
//! Extractors report what was printed. The rules are applied here, each time, so that a change to
//! `failfirst.toml` or a better extractor takes effect with no new harvest. Variants depend on all
//! the jobs, so there are two passes: one to weigh each job, and one for the results.

mod audit;
mod error;
mod hash;
mod index;
mod jobs;
mod masking;
mod names;
mod results;

use failfirst_engine::history::{Builder, DEFAULT_VARIANT, History};
use failfirst_engine::progress::Progress;

pub use audit::{Advice, Audit, Fate, FindingCount, JobAudit, ReasonCount, describe_set_aside};
pub use error::Error;
pub use index::{JobQuery, Layout, LiveIndex};
use index::{NamedResults, TestIdentities};
pub use jobs::Reason;
pub use names::{has_placeholder, stable_name};
use results::{JobFiles, JobResults, add_up};

use crate::common::config::Config;
use crate::common::secrets::Aliases;
use crate::store::{Recorded, Store};

pub struct Assembled {
    pub history: History,
    pub audit: Audit,
}

pub fn assemble(
    store: &Store,
    config: &Config,
    progress: &dyn Progress,
) -> Result<Assembled, Error> {
    let index = Layout::new(store, config, progress)?;
    let mut history = index.history(0..index.build_count(), Builder::default(), true)?;
    let mut audit = index.audit()?;
    masking::mask_audit(&mut audit, &mut masking::mask_builds(&mut history));
    Ok(Assembled { history, audit })
}

/// A history of one job that is in no store.
pub fn single_job_history(files: Recorded, config: &Config) -> Result<History, Error> {
    let runs = JobResults::of(JobFiles::of_recorded(files), false, config.granularity).runs;
    let results = NamedResults::of(runs, &TestIdentities::default(), config.granularity);
    let mut builder = Builder::default();
    let build = builder.build("1").0;
    let variant = builder.variant(DEFAULT_VARIANT);
    for merged in results.finish(add_up) {
        let result = merged.intern(&mut builder);
        builder.job(build, variant).add(result, None);
    }
    Ok(builder.finish()?)
}

/// The audit alone, for which one pass is enough.
pub fn audit(store: &Store, config: &Config, progress: &dyn Progress) -> Result<Audit, Error> {
    let mut audit = Layout::new(store, config, progress)?.audit()?;
    masking::mask_audit(&mut audit, &mut Aliases::default());
    Ok(audit)
}
