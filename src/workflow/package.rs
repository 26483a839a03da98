//! `datapackage.json`: a Frictionless Data Package that says where a mined dataset came from.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use walkdir::WalkDir;

use super::{Mine, OrderFile};
use crate::config::Config;
use crate::dataset::results;
use crate::files::{AtPath, FileError, FileNames, checksum, relative_name};
use crate::table::Field;

/// It holds no time and no local path, so that mining the same logs gives the same bytes.
#[derive(Serialize, JsonSchema)]
pub struct Package {
    name: String,
    title: String,
    sources: Vec<SourceTitle>,
    failfirst: Provenance,
    resources: Vec<Resource>,
}

#[derive(Serialize, JsonSchema)]
struct SourceTitle {
    title: String,
}

#[derive(Serialize, JsonSchema)]
struct Provenance {
    version: &'static str,
    /// The rules that were applied, in the form of `failfirst.toml`.
    rules: Config,
    /// The policy and seed that made the orders.
    policy: String,
    seed: u64,
    orders: Vec<OrderFile>,
}

#[derive(Serialize, JsonSchema)]
struct Resource {
    name: String,
    path: String,
    /// `file` for Parquet, whose checksum the validator checks only if it does not read it as a table.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    format: String,
    bytes: u64,
    hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<Value>,
}

impl Package {
    /// Describes every file below `root`.
    pub(super) fn describe(
        root: &Path,
        project: &str,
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
                    kind: path.ends_with(".parquet").then_some("file"),
                    format: path.rsplit('.').next().unwrap_or_default().to_owned(),
                    schema: (path == "results.csv").then(|| Field::table_schema(results::FIELDS)),
                    path,
                    bytes,
                    hash,
                });
            }
        }
        Ok(Self {
            name: slug(project),
            title: format!("Test results of {project}"),
            sources: vec![SourceTitle { title: project.to_owned() }],
            failfirst: Provenance {
                version: env!("CARGO_PKG_VERSION"),
                rules: mine.config.clone(),
                policy: mine.policy.to_string(),
                seed: mine.seed,
                orders: orders.to_vec(),
            },
            resources,
        })
    }
}

/// A name in the characters that the standard allows.
fn slug(text: &str) -> String {
    text.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '_', "-")
}
