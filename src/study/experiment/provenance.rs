//! `provenance.json`: all that is needed to tell whether an experiment was repeated.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::datasets::Named;
use crate::common::config::Config;
use crate::common::files::{Checksums, FileError, checksum, read_json};
use crate::dataset::load::Source;
use crate::study::compare::{CellRecord, PlanFile, VERSION, Version};

/// It holds no time, so that the same experiment gives the same bytes.
#[derive(Serialize, JsonSchema)]
pub struct Provenance {
    failfirst: Version,
    /// Systems round logarithms differently, which can move a score's last digits.
    system: String,
    /// With every default filled in.
    plan: PlanFile,
    datasets: Vec<DatasetRecord>,
    cells: Vec<CellRecord>,
    /// The checksum of each output but the timings.
    outputs: BTreeMap<&'static str, String>,
}

#[derive(Serialize, JsonSchema)]
struct DatasetRecord {
    name: String,
    /// Of its file. Null for a folder.
    hash: Option<String>,
    /// A hash of the history that was read from it.
    history: String,
    /// For a store, in the form of `failfirst.toml`.
    #[schemars(with = "Option<Config>")]
    rules: Option<Value>,
}

impl Provenance {
    /// The checksums that the file at `path` lists, or none if it is no provenance of ours.
    pub fn checksums(path: &Path) -> Option<Checksums> {
        let found: Value = read_json(path).ok()?;
        found.get("failfirst")?;
        Some(BTreeMap::deserialize(&found["outputs"]).ok()?.into_iter().collect())
    }

    pub fn of(
        plan: PlanFile,
        datasets: &[Named],
        cells: &[CellRecord],
        root: &Path,
        outputs: impl Iterator<Item = &'static str>,
    ) -> Result<Self, FileError> {
        let hash = |path: &Path| checksum(path).map(|(_, hash)| hash);
        let record = |dataset: &Named| {
            let (hash, rules) = match &dataset.source {
                Source::Dataset(path) => (path.is_file().then(|| hash(path)).transpose()?, None),
                Source::Store { config, .. } => (None, Some(config.masked())),
            };
            Ok(DatasetRecord {
                name: dataset.name.clone(),
                hash,
                history: dataset.fingerprint.clone(),
                rules,
            })
        };
        let outputs = outputs.map(|name| Ok((name, hash(&root.join(name))?)));
        Ok(Self {
            failfirst: *VERSION,
            system: format!("{ARCH} {OS}"),
            plan,
            datasets: datasets.iter().map(record).collect::<Result<_, FileError>>()?,
            cells: cells.to_vec(),
            outputs: outputs.collect::<Result<_, FileError>>()?,
        })
    }
}
