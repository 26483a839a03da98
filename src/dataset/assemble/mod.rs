//! Makes a history of the store's jobs, and accounts for each of them.
//!
//! Extractors report what was printed. The rules are applied here, each time, so that a change to
//! `failfirst.toml` or a better extractor takes effect with no new harvest. Variants depend on all
//! the jobs, so there are two passes: one to weigh each job, and one for the results.

mod advice;
mod audit;
mod counted;
mod evidence;
mod fill;
mod findings;
mod layout;
mod masking;
mod memory;
mod merge;
mod modules;
mod printed;
mod recent;
mod tagging;
mod twins;
mod warnings;
mod weigh;

pub use advice::Advice;
pub use audit::{Audit, Fate, JobAudit, Reason, ReasonCount, VariantAudit};
use evidence::Evidence;
pub use findings::FindingCount;
pub use layout::Layout;
pub use memory::Memory;
pub use recent::Asker;
use weigh::Entry;

use crate::config::{self, Config};
use crate::history::{Builder, DEFAULT_VARIANT, History, Unordered};
use crate::progress::Progress;
use crate::secrets::Aliases;
use crate::store::{self, Store};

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
pub fn lone_job(
    printed: Vec<failfirst_extractors::TestResult>,
    config: &Config,
) -> Result<History, Error> {
    let (mut merger, mut builder) = (merge::Merger::new(config.granularity), Builder::default());
    merger.add(printed, None);
    let (build, variant) = (builder.build("1").0, builder.variant(DEFAULT_VARIANT));
    for merged in merger.finish() {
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
