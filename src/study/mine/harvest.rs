//! A harvest, and what can be made of the store after it.

use std::path::Path;

use failfirst_engine::progress::Progress;
use schemars::JsonSchema;
use serde::Serialize;

use super::Code;
use super::changes::harvest_with_changes;
use crate::assemble::{Advice, Assembled, Audit, FindingCount, ReasonCount, assemble, audit};
use crate::common::config::Config;
use crate::error::Error;
use crate::harvest::{Harvested, Source};
use crate::store::Store;

/// A line of `harvest --json`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct HarvestOutcome {
    #[serde(flatten)]
    pub harvest: Harvested,
    /// Left out for a folder that brought nothing new, so that the store stays untouched.
    #[serde(flatten)]
    pub usage: Option<Usage>,
}

/// How many of the store's jobs can be used, and why the others cannot.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Usage {
    pub jobs_used: usize,
    pub jobs_incomplete: usize,
    pub set_aside: Vec<ReasonCount>,
    pub advice: Vec<Advice>,
    /// The builds, by where their code change came from or why it is unknown.
    pub changes: Vec<FindingCount>,
    /// Those of the audit.
    pub warnings: Vec<String>,
}

impl From<Audit> for Usage {
    fn from(
        Audit { jobs_used, jobs_incomplete, reasons, advice, changes, warnings, .. }: Audit,
    ) -> Self {
        Self { jobs_used, jobs_incomplete, set_aside: reasons, advice, changes, warnings }
    }
}

/// Fills the store in `store`. `project` overrides the name that the source gives.
pub fn harvest(
    source: &Source,
    code: Option<&Code>,
    store: &Path,
    project: Option<&str>,
    config: &Config,
    progress: &dyn Progress,
) -> Result<HarvestOutcome, Error> {
    let (store, harvest) =
        harvest_with_changes((source, code), (store, project), config, progress)?;
    let is_idle = code.is_none()
        && matches!(source, Source::Folder(_))
        && harvest.new_jobs + harvest.updated_jobs == 0;
    let usage = (!is_idle).then(|| audit(&store, config, progress)).transpose()?.map(Usage::from);
    Ok(HarvestOutcome { harvest, usage })
}

/// The history after a harvest. Only the harvest knows a folder's stray files, so it adds them to the audit.
pub fn assemble_after(
    harvested: &Harvested,
    store: &Store,
    config: &Config,
    progress: &dyn Progress,
) -> Result<Assembled, Error> {
    let mut assembled = assemble(store, config, progress)?;
    assembled.audit.stray_files.extend(harvested.stray_files.iter().map(ToString::to_string));
    Ok(assembled)
}
