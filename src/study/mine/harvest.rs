//! Harvests a project: copies its CI jobs' logs and reports into a store, along with each build's
//! code change. This is the whole `harvest` command, and the first step of `mine`.

use std::path::{Path, PathBuf};

use failfirst_engine::progress::Progress;
use serde::Serialize;

use super::find_changes::find_changes;
use super::find_source_evidence::find_source_evidence;
use super::list_source_tests::list_source_tests;
use crate::assemble::{
    Advice, Assembled, Audit, BuildIndex, ChangeStatusCount, ReasonCount, assemble, audit,
};
use crate::common::config::Config;
use crate::error::Error;
use crate::harvest::{HarvestSummary, Source};
use crate::source::git::{self, Repo};
use crate::store::Store;

/// The folder inside the store that `--clone` clones into.
const CLONE_FOLDER: &str = "clone.git";

/// A project whose CI jobs are to be collected into a store, and the rules for turning those jobs
/// into a test history.
pub struct Harvest {
    pub source: Source,
    /// The repository to read the builds' changes from, if they are wanted.
    pub repo: Option<RepoSource>,
    /// A name for the project, which overrides the one that the source gives.
    pub project: Option<String>,
    pub config: Config,
}

/// Where to find a project's git repository.
pub enum RepoSource {
    /// A repository on this machine.
    Local(PathBuf),
    /// A repository to clone into the store, from this URL or else from the project's service.
    Clone(Option<String>),
}

/// The result of a harvest, which `harvest --json` prints.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct HarvestOutcome {
    #[serde(flatten)]
    pub harvest: HarvestSummary,
    /// How many of the store's jobs can be used. Left out if a folder of logs had no new or updated
    /// job, so that the store stays untouched.
    #[serde(flatten)]
    pub usage: Option<JobUsage>,
}

/// How many of the store's jobs can be used, and why the others cannot.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct JobUsage {
    pub jobs_used: usize,
    pub jobs_incomplete: usize,
    /// The number of used jobs that do not name all of their passing tests.
    pub jobs_without_passes: usize,
    /// What counts as one test, and why.
    pub granularity: String,
    pub set_aside: Vec<ReasonCount>,
    pub advice: Vec<Advice>,
    /// The numbers of builds, by where their code change came from or why it is unknown.
    pub changes: Vec<ChangeStatusCount>,
    /// The warnings from checking which of the store's jobs can be used.
    pub warnings: Vec<String>,
}

impl From<Audit> for JobUsage {
    fn from(audit: Audit) -> Self {
        Self {
            jobs_used: audit.jobs_used,
            jobs_incomplete: audit.jobs_incomplete,
            jobs_without_passes: audit.jobs_without_passes,
            granularity: audit.granularity,
            set_aside: audit.reasons,
            advice: audit.advice,
            changes: audit.changes,
            warnings: audit.warnings,
        }
    }
}

impl Harvest {
    /// Runs the `harvest` command: fills the store in `folder`, and counts its usable jobs.
    pub fn run(&self, folder: &Path, progress: &dyn Progress) -> Result<HarvestOutcome, Error> {
        let (store, harvest) = self.fill_store(folder, progress)?;
        let is_unchanged = self.repo.is_none()
            && matches!(self.source, Source::Folder(_))
            && harvest.new_jobs + harvest.updated_jobs == 0;
        let audit = (!is_unchanged).then(|| audit(&store, &self.config, progress)).transpose()?;
        Ok(HarvestOutcome { harvest, usage: audit.map(JobUsage::from) })
    }

    /// Fills the store in `folder` with the source's jobs and, if there is a repository, with their
    /// builds' changes and source evidence.
    pub fn fill_store(
        &self,
        folder: &Path,
        progress: &dyn Progress,
    ) -> Result<(Store, HarvestSummary), Error> {
        let harvest = || self.source.harvest(folder, self.project.as_deref(), progress);
        // A wrong path or a missing URL is reported before the long harvest. The clone is made
        // after it, so that it has the commit of every harvested build.
        let (repo, (store, harvested)) = match &self.repo {
            None => return Ok(harvest()?),
            Some(RepoSource::Local(path)) => (Repo::open(path)?, harvest()?),
            Some(RepoSource::Clone(url)) => {
                let url =
                    url.clone().or_else(|| self.source.clone_url()).ok_or(Error::NoCloneUrl)?;
                let harvested = harvest()?;
                progress.begin("Cloning", 0);
                (git::clone(&url, &folder.join(CLONE_FOLDER))?, harvested)
            }
        };
        let index = BuildIndex::new(&store, &self.config, progress)?;
        find_changes(&index, &repo, &self.source, progress)?;
        list_source_tests(&index, &repo, progress)?;
        find_source_evidence(&index.full_index(progress)?, &repo, progress)?;
        Ok((store, harvested))
    }

    /// Builds the test history from the store's jobs, with an audit of which were used. Only the
    /// harvest knows which files in a folder of logs belong to no job, so this adds them to the
    /// audit.
    pub fn assemble(
        &self,
        store: &Store,
        harvested: &HarvestSummary,
        progress: &dyn Progress,
    ) -> Result<Assembled, Error> {
        let mut assembled = assemble(store, &self.config, progress)?;
        assembled.audit.stray_files.extend(harvested.stray_files.iter().map(ToString::to_string));
        Ok(assembled)
    }
}
