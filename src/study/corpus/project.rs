//! One project of a corpus, from its source to its partition.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use failfirst_engine::history::Shape;
use failfirst_engine::progress::Progress;
use serde::{Deserialize, Serialize};

use super::Contents;
use super::folder::{CONTENTS, Folder, audit_name, partition_name, unless_absent};
use crate::assemble::Assembled;
use crate::assemble::describe_set_aside;
use crate::common::config::Config;
use crate::common::files::{
    AtPath, FileError, Staging, absolute, checksum, remove_abandoned, write_json,
};
use crate::common::secrets::mask;
use crate::dataset::export::write_parquet;
use crate::error::Error;
use crate::harvest::service::{Network, Remote, Wanted};
use crate::harvest::{self, Source};
use crate::study::compare::VERSION;
use crate::study::mine::changes::harvest_with_changes;
use crate::study::mine::harvest::assemble_after;
use crate::study::mine::{Code, Incomplete};

/// It holds no token: each worker finds its own.
#[derive(Clone, Serialize, Deserialize)]
pub struct Project {
    /// In the corpus.
    pub(super) name: String,
    place: Place,
}

#[derive(Clone, Serialize, Deserialize)]
enum Place {
    Folder(PathBuf),
    Service { source: String, api_url: Option<String>, is_server_from_list: bool },
}

/// What is the same for every project.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fetching {
    pub wanted: Wanted,
    pub network: Network,
    /// Whether each is cloned, for its builds' changes.
    pub clones: bool,
    pub config: Config,
}

#[derive(Serialize, Deserialize)]
pub struct MineProject {
    pub(super) folder: Folder,
    pub(super) project: Project,
    pub(super) fetching: Fetching,
}

impl Project {
    pub fn in_folder(path: &Path) -> Result<Self, FileError> {
        // Only a path that ends in `..` has no name of its own.
        let path = match absolute(path)? {
            path if path.file_name().is_none() => path.canonicalize().at("read", &path)?,
            path => path,
        };
        let name =
            mask(&path.file_name().unwrap_or("root".as_ref()).to_string_lossy()).into_owned();
        Ok(Self { name, place: Place::Folder(path) })
    }

    /// `is_server_from_list` if only a list, which may be somebody else's, has named its server.
    pub fn on_service(remote: &Remote, is_server_from_list: bool) -> Result<Self, harvest::Error> {
        let source = remote.source();
        let api_url = remote.api_url();
        if remote.has_token_from_url() {
            return Err(harvest::Error::Usage(format!(
                "the address of {source} holds a token; for a corpus, set it in the environment"
            )));
        }
        // The services take a project's name in any letter case.
        let name = source.to_lowercase();
        Ok(Self { name, place: Place::Service { source, api_url, is_server_from_list } })
    }

    pub(super) fn folder(&self) -> Option<&Path> {
        if let Place::Folder(path) = &self.place { Some(path) } else { None }
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        match (&self.place, &other.place) {
            (Place::Folder(one), Place::Folder(other)) => one == other,
            (Place::Service { api_url: one, .. }, Place::Service { api_url: other, .. }) => {
                one == other
            }
            _ => false,
        }
    }
}

impl fmt::Display for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Folder(path) => path.display().fmt(f),
            Place::Service { source, api_url: Some(server), .. } => {
                write!(f, "{source} on {server}")
            }
            Place::Service { source, .. } => source.fmt(f),
        }
    }
}

impl MineProject {
    pub fn run(&self, progress: &dyn Progress) -> Result<(), Error> {
        let Self { folder, project: Project { name, .. }, fetching: Fetching { config, .. } } =
            self;
        folder.check_shared()?;
        let outputs = folder.outputs(name);
        outputs.check()?;
        let own = folder.project(name);
        let source = self.source()?;
        let code = self.fetching.clones.then_some(Code::Clone(None));
        // The store's lock keeps off any second run of this task, until all is in place.
        let (store, harvested) = harvest_with_changes(
            (&source, code.as_ref()),
            (&folder.store(name), None),
            config,
            progress,
        )?;
        remove_abandoned(&own);
        let Assembled { history, audit } = assemble_after(&harvested, &store, config, progress)?;
        // No draft may lie among the partitions, where a reader would take it for one.
        let staging = Staging::beside(&own.join(CONTENTS))?;
        write_json(&staging.root().join("audit"), &audit)?;
        outputs.replace(&audit_name(name), &staging, "audit")?;
        if audit.jobs_used == 0 {
            return Err(Error::NoUsableJob(describe_set_aside(&audit.reasons, &audit.advice)));
        }

        let staged = staging.root().join("partition");
        write_parquet(&history, &staged)?;
        let (bytes, hash) = checksum(&staged)?;
        let shape = Shape::of(&history);
        let contents = Contents {
            path: partition_name(name),
            hash,
            failfirst: VERSION.version.to_owned(),
            bytes,
            builds: shape.counts.builds,
            failing_builds: shape.counts.failing_builds,
            variants: shape.variants,
            tests: shape.counts.tests,
            results: shape.counts.results,
            failed_results: shape.counts.failed_results,
            jobs_used: audit.jobs_used,
            jobs_set_aside: audit.jobs_set_aside,
            unfetched: Incomplete::of(&audit).map_or(0, Incomplete::count),
            warnings: audit.warnings.len(),
            first_start: shape.first_start,
            last_start: shape.last_start,
        };
        // The contents go first and come last, so they never describe another partition.
        let described = own.join(CONTENTS);
        unless_absent(fs::remove_file(&described)).at("replace", &described)?;
        outputs.replace(&contents.path, &staging, "partition")?;
        Ok(write_json(&described, &contents)?)
    }

    fn source(&self) -> Result<Source, harvest::Error> {
        let Fetching { wanted, network, .. } = &self.fetching;
        match &self.project.place {
            Place::Folder(path) => Ok(Source::Folder(path.clone())),
            Place::Service { source, api_url, is_server_from_list } => {
                let remote = Remote::parse_project(source, api_url.as_deref())?;
                if *is_server_from_list {
                    remote.check_listed_server().map_err(harvest::Error::Usage)?;
                }
                let network = Network { shared_in: Some(self.folder.limits()), ..network.clone() };
                Ok(Source::Service(Box::new((remote, wanted.clone(), network))))
            }
        }
    }
}
