//! `datapackage.json`: a Frictionless Data Package that says where a mined dataset came from.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use walkdir::WalkDir;

use super::{Mine, OrderFile};
use crate::assemble::Audit;
use crate::common::config::Config;
use crate::common::files::{
    AtPath, Checksums, FileError, FileNames, checksum, checksums, read_json, relative_name,
};
use crate::common::table::Field;
use crate::dataset::results;

pub const PACKAGE: &str = "datapackage.json";

/// It holds no time and no local path, so that mining the same logs gives the same bytes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Package {
    name: String,
    title: String,
    sources: Vec<SourceTitle>,
    failfirst: Provenance,
    resources: Vec<Resource>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct SourceTitle {
    title: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Provenance {
    version: String,
    /// Left out unless the dataset lacks something that the service failed to give.
    #[serde(skip_serializing_if = "Option::is_none")]
    incomplete: Option<Incomplete>,
    /// The rules that were applied, in the form of `failfirst.toml`.
    #[schemars(with = "Config")]
    rules: Value,
    /// The policy and seed that made the orders.
    policy: String,
    seed: u64,
    orders: Vec<OrderFile>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Resource {
    name: String,
    path: String,
    /// `file` for Parquet, whose checksum the validator checks only if it does not read it as a table.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    format: String,
    bytes: u64,
    hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<Value>,
}

/// What a service failed to give. The audit has the causes, and mining again fetches it.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Incomplete {
    /// Jobs that lack their log.
    pub unfetched_jobs: usize,
    /// Runs that lack their jobs or reports.
    pub unfetched_runs: usize,
}

impl Incomplete {
    pub fn of(audit: &Audit) -> Option<Self> {
        let lacking = Self {
            unfetched_jobs: audit.jobs_unfetched,
            unfetched_runs: audit.unfetched_runs.len(),
        };
        (lacking.count() > 0).then_some(lacking)
    }

    pub fn count(self) -> usize {
        self.unfetched_jobs + self.unfetched_runs
    }
}

impl Package {
    fn new(project: &str, failfirst: Provenance, resources: Vec<Resource>) -> Self {
        Self {
            name: slug(project),
            title: format!("Test results of {project}"),
            sources: vec![SourceTitle { title: project.to_owned() }],
            failfirst,
            resources,
        }
    }

    /// The checksums of the package in `folder` and of the files that it lists. None unless it is
    /// as `mine` would write it: a licence or a title that the user has added must not be lost.
    pub fn checksums(folder: &Path) -> Option<Checksums> {
        let found: Value = read_json(&folder.join(PACKAGE)).ok()?;
        let Self { sources, failfirst, resources, .. } = Self::deserialize(&found).ok()?;
        let ours = Self::new(&sources.first()?.title, failfirst, resources);
        if serde_json::to_value(&ours).ok()? != found {
            return None;
        }
        let mut files = checksums(folder, &[PACKAGE]).ok()?;
        files.extend(ours.resources.into_iter().map(|resource| (resource.path, resource.hash)));
        Some(files)
    }

    /// Describes every file below `root`.
    pub fn describe(
        root: &Path,
        audit: &Audit,
        mine: &Mine,
        orders: &[OrderFile],
    ) -> Result<Self, FileError> {
        let mut names = FileNames::default();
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
                    schema: (path == "results.csv").then(|| Field::table_schema(results::FIELDS)),
                    path,
                    bytes,
                    hash,
                });
            }
        }
        let failfirst = Provenance {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            incomplete: Incomplete::of(audit),
            rules: mine.config.masked(),
            policy: mine.policy.to_string(),
            seed: mine.seed,
            orders: orders.to_vec(),
        };
        Ok(Self::new(&audit.project, failfirst, resources))
    }
}

/// A name in the characters that the standard allows.
fn slug(text: &str) -> String {
    text.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '_', "-")
}
