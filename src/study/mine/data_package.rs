//! A mined dataset's `datapackage.json`: a Frictionless Data Package that lists its files and says
//! where it came from.

use std::path::Path;

use failfirst_engine::prioritize::Strategy;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use walkdir::WalkDir;

use crate::assemble::Audit;
use crate::common::files::{
    AtPath, Checksums, FileError, UniqueFileNames, checksum, checksums, read_json, relative_name,
};
use crate::common::table::Field;
use crate::dataset::{jobs_table, results};

/// The data package's file name.
pub const PACKAGE: &str = "datapackage.json";

/// The description of a mined dataset. It has no timestamp and no local path, so that mining the
/// same logs gives the same bytes.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DataPackage {
    name: String,
    title: String,
    sources: Vec<SourceTitle>,
    failfirst: Provenance,
    resources: Vec<Resource>,
}

/// The project that the data came from.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct SourceTitle {
    title: String,
}

/// How failfirst made the dataset.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Provenance {
    /// The version of failfirst.
    pub version: String,
    /// The downloads that failed. Left out if the dataset lacks nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incomplete: Option<Unfetched>,
    /// The rules by which CI jobs were turned into the dataset, in the form of `failfirst.toml`.
    #[cfg_attr(test, schemars(with = "crate::common::config::Config"))]
    pub rules: Value,
    /// The policy that ordered the tests for the next build, in the files that `orders` lists.
    pub policy: String,
    /// The seed of the policy's random draws.
    pub seed: u64,
    pub orders: Vec<OrderFile>,
}

/// A file that holds one variant's test order for the next build.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct OrderFile {
    pub strategy: Strategy,
    pub variant: String,
    /// The file's path, relative to the output folder.
    pub path: String,
}

/// The entry in `datapackage.json` that describes one output file, such as `results.csv`.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Resource {
    name: String,
    path: String,
    /// The resource's type, which is `file` for Parquet: the Frictionless validator checks a
    /// Parquet file's checksum only if it does not read the file as a table.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    format: String,
    bytes: u64,
    hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<Value>,
}

/// The downloads that the CI service failed to give. The audit has the causes, and mining again
/// retries them.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Unfetched {
    /// The number of jobs that lack their log.
    pub unfetched_jobs: usize,
    /// The number of CI runs (workflow runs or pipelines) whose jobs or reports could not be
    /// downloaded.
    pub unfetched_runs: usize,
}

impl Unfetched {
    /// Counts the failed downloads in an audit. Returns `None` if there are none.
    pub fn of(audit: &Audit) -> Option<Self> {
        let unfetched_runs = audit.unfetched_runs.len();
        let unfetched = Self { unfetched_jobs: audit.jobs_unfetched, unfetched_runs };
        (unfetched.count() > 0).then_some(unfetched)
    }

    pub fn count(self) -> usize {
        self.unfetched_jobs + self.unfetched_runs
    }
}

impl DataPackage {
    fn new(project: &str, failfirst: Provenance, resources: Vec<Resource>) -> Self {
        Self {
            name: slug(project),
            title: format!("Test results of {project}"),
            sources: vec![SourceTitle { title: project.to_owned() }],
            failfirst,
            resources,
        }
    }

    /// Returns the checksums of the package in `folder` and of the files that it lists. Returns
    /// `None` unless the package is just as `mine` would write it, so that a licence or a title
    /// that the user has added is not overwritten.
    pub fn checksums(folder: &Path) -> Option<Checksums> {
        let found: Value = read_json(&folder.join(PACKAGE)).ok()?;
        let Self { sources, failfirst, resources, .. } = Self::deserialize(&found).ok()?;
        let expected = Self::new(&sources.first()?.title, failfirst, resources);
        if serde_json::to_value(&expected).ok()? != found {
            return None;
        }
        let mut files = checksums(folder, &[PACKAGE]).ok()?;
        files.extend(expected.resources.into_iter().map(|resource| (resource.path, resource.hash)));
        Some(files)
    }

    /// Describes every file below `root`, as a dataset of `project`.
    pub(super) fn scan(root: &Path, project: &str, origin: Provenance) -> Result<Self, FileError> {
        let mut names = UniqueFileNames::default();
        let mut resources = Vec::new();
        for entry in WalkDir::new(root).sort_by_file_name() {
            let entry = entry.at("read", root)?;
            if entry.file_type().is_file() {
                let path = relative_name(entry.path(), root);
                let (bytes, hash) = checksum(entry.path())?;
                resources.push(Resource {
                    name: names.claim(&slug(&path)),
                    kind: path.ends_with(".parquet").then(|| "file".to_owned()),
                    format: path.rsplit('.').next().unwrap_or_default().to_owned(),
                    schema: match path.as_str() {
                        "results.csv" => Some(Field::table_schema(results::FIELDS)),
                        "jobs.csv" => Some(Field::table_schema(jobs_table::FIELDS)),
                        _ => None,
                    },
                    path,
                    bytes,
                    hash,
                });
            }
        }
        Ok(Self::new(project, origin, resources))
    }
}

/// Converts text to a name that has only the characters that the Data Package standard allows.
fn slug(text: &str) -> String {
    text.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '_', "-")
}
