//! Mines one project of a corpus, from its source to its Parquet partition.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use failfirst_engine::history::HistorySummary;
use failfirst_engine::progress::Progress;
use serde::{Deserialize, Serialize};

use self::Location::{Folder, Service};
use super::PartitionSummary;
use super::folder_layout::{
    CONTENTS, CorpusFolder, JOBS, audit_name, jobs_name, none_if_missing, partition_name,
};
use crate::assemble::{Assembled, describe_set_aside};
use crate::common::config::Config;
use crate::common::files::{
    AtPath, FileError, StagingFolder, absolute, checksum, remove_temporary_files_in, write_json,
};
use crate::common::secrets::mask;
use crate::dataset::export::write_parquet;
use crate::dataset::jobs_table;
use crate::error::Error;
use crate::harvest::service::{FetchOptions, NetworkOptions, RemoteProject};
use crate::harvest::{self, ServiceSource, Source};
use crate::study::compare::VERSION;
use crate::study::mine::{Harvest, RepoSource, Unfetched};

/// A project to mine into a corpus. It holds no token: each worker reads its own from its
/// environment.
#[derive(Clone, Serialize, Deserialize)]
pub struct Project {
    /// The project's name in the corpus.
    pub(super) name: String,
    location: Location,
}

/// Where a project's jobs come from: a folder of logs, or a CI service.
#[derive(Clone, Serialize, Deserialize)]
enum Location {
    Folder(PathBuf),
    Service { source: String, api_url: Option<String>, is_server_from_list: bool },
}

/// The options that apply to every project of a corpus.
#[derive(Clone, Serialize, Deserialize)]
pub struct HarvestOptions {
    /// The builds and artifacts to fetch.
    pub wanted: FetchOptions,
    pub network: NetworkOptions,
    /// Whether to clone each project's repository, to find each build's code change.
    pub clones: bool,
    pub config: Config,
}

/// A task that mines one project into a corpus.
#[derive(Serialize, Deserialize)]
pub struct MineProject {
    pub(super) folder: CorpusFolder,
    pub(super) project: Project,
    pub(super) options: HarvestOptions,
}

impl Project {
    /// Creates the project for a folder of logs, named after the folder.
    pub fn in_folder(path: &Path) -> Result<Self, FileError> {
        // Only a path that ends in `..` has no name of its own.
        let path = match absolute(path)? {
            path if path.file_name().is_none() => path.canonicalize().at("read", &path)?,
            path => path,
        };
        let name = path.file_name().unwrap_or("root".as_ref()).to_string_lossy();
        Ok(Self { name: mask(&name).into_owned(), location: Folder(path) })
    }

    /// Creates the project for a CI service. `is_server_from_list` is true if only a list of
    /// projects named its server. Such a list may be somebody else's, so the server is checked
    /// before it is sent a token.
    pub fn on_service(
        remote: &RemoteProject,
        is_server_from_list: bool,
    ) -> Result<Self, harvest::Error> {
        let source = remote.source();
        let api_url = remote.api_url();
        if remote.has_token_from_url() {
            return Err(harvest::Error::Usage(format!(
                "the address of {source} holds a token; for a corpus, set it in the environment"
            )));
        }
        // The services take a project's name in any letter case.
        let name = source.to_lowercase();
        Ok(Self { name, location: Service { source, api_url, is_server_from_list } })
    }

    /// Returns the project's folder of logs, unless it is on a service.
    pub(super) fn folder(&self) -> Option<&Path> {
        if let Folder(path) = &self.location { Some(path) } else { None }
    }

    /// Returns whether two projects of the same name are also in the same folder or on the same
    /// server.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        match (&self.location, &other.location) {
            (Folder(one), Folder(other)) => one == other,
            (Service { api_url: one, .. }, Service { api_url: other, .. }) => one == other,
            _ => false,
        }
    }
}

impl fmt::Display for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Folder(path) => path.display().fmt(f),
            Service { source, api_url: Some(server), .. } => write!(f, "{source} on {server}"),
            Service { source, .. } => source.fmt(f),
        }
    }
}

impl MineProject {
    /// Downloads or reads the project's CI jobs, and writes its test results as Parquet, a summary
    /// of that file, and an audit of which jobs were used.
    pub fn run(&self, progress: &dyn Progress) -> Result<(), Error> {
        let Self { folder, project: Project { name, .. }, options } = self;
        folder.check_shared()?;
        let outputs = folder.outputs(name);
        outputs.check()?;
        let project_folder = folder.project(name);
        let harvest = Harvest {
            source: self.source()?,
            repo: options.clones.then_some(RepoSource::Clone(None)),
            project: None,
            config: options.config.clone(),
        };
        // The store's lock keeps out any second run of this task until the outputs are in place.
        let (store, harvested) = harvest.fill_store(&folder.store(name), progress)?;
        remove_temporary_files_in(&project_folder);
        let Assembled { history, audit } = harvest.assemble(&store, &harvested, progress)?;
        // Temporary files stay out of `results/`, where a reader would take them for partitions.
        let staging = StagingFolder::beside(&project_folder.join(CONTENTS))?;
        write_json(&staging.root().join("audit"), &audit)?;
        outputs.replace(&audit_name(name), &staging, "audit")?;
        jobs_table::write(&audit, &staging.root().join(JOBS))?;
        outputs.replace(&jobs_name(name), &staging, JOBS)?;
        if audit.jobs_used == 0 {
            return Err(Error::NoUsableJob(describe_set_aside(&audit.reasons, &audit.advice)));
        }

        let staged = staging.root().join("partition");
        write_parquet(&history, &staged)?;
        let (bytes, hash) = checksum(&staged)?;
        let summary = HistorySummary::of(&history);
        let contents = PartitionSummary {
            path: partition_name(name),
            hash,
            failfirst: VERSION.version.to_owned(),
            bytes,
            builds: summary.counts.builds,
            failing_builds: summary.counts.failing_builds,
            variants: summary.variants,
            tests: summary.counts.tests,
            results: summary.counts.results,
            failed_results: summary.counts.failed_results,
            jobs_used: audit.jobs_used,
            jobs_set_aside: audit.jobs_set_aside,
            unfetched: Unfetched::of(&audit).map_or(0, Unfetched::count),
            warnings: audit.warnings.len(),
            first_start: summary.first_start,
            last_start: summary.last_start,
        };
        // Remove the old summary first and write the new one last, so that a summary never
        // describes the wrong partition.
        let summary_path = project_folder.join(CONTENTS);
        none_if_missing(fs::remove_file(&summary_path)).at("replace", &summary_path)?;
        outputs.replace(&contents.path, &staging, "partition")?;
        Ok(write_json(&summary_path, &contents)?)
    }

    fn source(&self) -> Result<Source, harvest::Error> {
        match &self.project.location {
            Folder(path) => Ok(Source::Folder(path.clone())),
            Service { source, api_url, is_server_from_list } => {
                let remote = RemoteProject::parse_project(source, api_url.as_deref())?;
                if *is_server_from_list {
                    remote.check_listed_server().map_err(harvest::Error::Usage)?;
                }
                let HarvestOptions { wanted: options, mut network, .. } = self.options.clone();
                network.shared_in = Some(self.folder.limits());
                Ok(Source::Service(Box::new(ServiceSource { remote, options, network })))
            }
        }
    }
}
