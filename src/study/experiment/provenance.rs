//! An experiment's `provenance.json`, which records what is needed to tell whether it was
//! reproduced.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::datasets::LoadedDataset;
use crate::common::files::{Checksums, FileError, checksum, read_json};
use crate::dataset::load::HistorySource;
use crate::study::compare::{CellRecord, PlanFile, VERSION, Version};

/// The inputs and outputs of an experiment. It has no timestamp, so that the same experiment gives
/// the same bytes.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Provenance {
    failfirst: Version,
    /// The processor architecture and operating system. Systems round logarithms differently, which
    /// can change a score's last digits.
    system: String,
    /// The plan, with every default filled in.
    plan: PlanFile,
    datasets: Vec<DatasetRecord>,
    cells: Vec<CellRecord>,
    /// The checksum of each other output, except the timings.
    outputs: BTreeMap<&'static str, String>,
}

/// A dataset that the experiment read.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct DatasetRecord {
    name: String,
    /// The checksum of the dataset's file. Null for a folder or a store.
    hash: Option<String>,
    /// A hash of the history that was read from the dataset.
    history: String,
    /// The rules by which a store's jobs were turned into a history, in the form of
    /// `failfirst.toml`. Null if the dataset is not a store.
    #[cfg_attr(test, schemars(with = "Option<crate::common::config::Config>"))]
    rules: Option<Value>,
}

impl Provenance {
    /// Returns the output checksums that the file at `path` lists, or `None` if it is not a
    /// provenance file that failfirst wrote.
    pub fn checksums(path: &Path) -> Option<Checksums> {
        let found: Value = read_json(path).ok()?;
        found.get("failfirst")?;
        Some(BTreeMap::deserialize(&found["outputs"]).ok()?.into_iter().collect())
    }

    /// Describes an experiment whose `outputs` have been written to the folder `root`.
    pub fn of(
        plan: PlanFile,
        datasets: &[LoadedDataset],
        cells: Vec<CellRecord>,
        root: &Path,
        outputs: impl Iterator<Item = &'static str>,
    ) -> Result<Self, FileError> {
        let hash = |path: &Path| checksum(path).map(|(_, hash)| hash);
        let record = |dataset: &LoadedDataset| {
            let (hash, rules) = match &dataset.source {
                HistorySource::Dataset { path, .. } if path.is_file() => (Some(hash(path)?), None),
                HistorySource::Dataset { .. } => (None, None),
                HistorySource::Store { config, .. } => (None, Some(config.masked())),
            };
            let history = dataset.fingerprint.clone();
            Ok(DatasetRecord { name: dataset.name.clone(), hash, history, rules })
        };
        let outputs = outputs.map(|name| Ok((name, hash(&root.join(name))?)));
        Ok(Self {
            failfirst: *VERSION,
            system: format!("{ARCH} {OS}"),
            plan,
            datasets: datasets.iter().map(record).collect::<Result<_, FileError>>()?,
            cells,
            outputs: outputs.collect::<Result<_, FileError>>()?,
        })
    }
}
