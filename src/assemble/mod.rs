//! Makes a history of the store's jobs, and accounts for each of them.
//!
//! Extractors report what was printed. The rules are applied here, each time, so that a change to
//! `failfirst.toml` or a better extractor takes effect with no new harvest. Variants depend on all
//! the jobs, so there are two passes: one to weigh each job, and one for the results.

mod advice;
mod audit;
mod combine;
mod copies;
mod counted;
mod covered;
mod environments;
mod evidence;
mod file_path;
mod fill;
mod findings;
mod from_logs;
mod hash;
mod identity;
mod job_files;
mod layout;
mod masking;
mod memory;
mod memory_addresses;
mod merge;
mod modules;
mod nested_classes;
mod overlaps;
mod printed;
mod printed_builds;
mod recent;
mod retries;
mod spellings;
pub mod stable_name;
mod tagging;
mod twins;
mod warnings;
mod weigh;

pub use advice::Advice;
pub use audit::{Audit, Fate, JobAudit, Reason, ReasonCount, describe_set_aside};
use counted::Counted;
use evidence::Evidence;
pub use findings::FindingCount;
use identity::Identities;
use job_files::JobFiles;
pub use layout::Layout;
pub use memory::Memory;
pub use recent::Asker;
use weigh::Entry;

use failfirst_engine::history::{Builder, DEFAULT_VARIANT, History, Unordered};
use failfirst_engine::progress::Progress;

use crate::common::config::{self, Config};
use crate::common::secrets::Aliases;
use crate::store::{self, Recorded, Store};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    Unordered(#[from] Unordered),
}

pub struct Assembled {
    pub history: History,
    pub audit: Audit,
}

pub fn assemble(
    store: &Store,
    config: &Config,
    progress: &dyn Progress,
) -> Result<Assembled, Error> {
    let layout = Layout::new(store, config, progress)?;
    let mut history = layout.history(0..layout.build_count(), Builder::default(), true)?;
    let mut audit = layout.audit()?;
    masking::mask_audit(&mut audit, &mut masking::mask_builds(&mut history));
    Ok(Assembled { history, audit })
}

/// A history of one job that is in no store.
pub fn lone_job(files: Recorded, config: &Config) -> Result<History, Error> {
    let counted = Counted::of(&mut JobFiles::of_recorded(files), false, config.granularity);
    let parts = merge::Parts::of(counted.runs, &Identities::default(), config.granularity);
    let mut builder = Builder::default();
    let build = builder.build("1").0;
    let variant = builder.variant(DEFAULT_VARIANT);
    for merged in parts.finish(combine::add_up) {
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
