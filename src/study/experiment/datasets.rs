//! Finds and loads the datasets that an experiment's plan file lists.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use failfirst_engine::progress::Progress;

use crate::common::config::{self, Config};
use crate::common::files::AtPath;
use crate::dataset::load::{HistorySource, LoadedHistory};
use crate::error::Error;
use crate::store::{self, is_store};
use crate::study::compare::{Dataset, NamedHistory, fingerprint};
use crate::study::report::HistoryDetails;

/// One of a plan's datasets, read into memory.
pub struct LoadedDataset {
    /// The dataset's name in the results.
    pub name: String,
    pub source: HistorySource,
    pub loaded: LoadedHistory,
    /// A hash of the dataset's history.
    pub fingerprint: String,
    /// Messages about what had to be assumed or left out when the dataset was read.
    notes: Vec<String>,
}

/// A progress reporter that forwards to another, and keeps a copy of each message for the report.
struct NoteRecorder<'a> {
    progress: &'a dyn Progress,
    notes: Mutex<Vec<String>>,
}

impl LoadedDataset {
    /// Returns the dataset in the form that a study replays.
    pub fn history(&self) -> NamedHistory<'_> {
        let Self { name, loaded, fingerprint, .. } = self;
        NamedHistory { name, history: &loaded.history, fingerprint: Some(fingerprint) }
    }

    /// Returns what the report says about the dataset, besides its scores.
    pub fn details(&self) -> HistoryDetails<'_> {
        let LoadedHistory { history, audit, .. } = &self.loaded;
        HistoryDetails { history, audit: audit.as_ref(), notes: &self.notes }
    }
}

/// Loads a plan's datasets. Relative paths start from `data`, or else from the plan's folder. Two
/// datasets with the same name or the same history are refused.
pub fn load_all(
    plan: &Path,
    data: Option<&Path>,
    datasets: &[Dataset],
    progress: &dyn Progress,
) -> Result<Vec<LoadedDataset>, Error> {
    let data = data.unwrap_or(plan_folder(plan));
    let mut all: Vec<LoadedDataset> = Vec::new();
    for dataset in datasets {
        let source = source(plan_folder(plan), data.join(dataset.path()))?;
        if dataset.path().is_relative() && matches!(source.path().try_exists(), Ok(false)) {
            let cause = "it does not exist; name the folder of the plan's datasets with --data";
            Err(io::Error::new(io::ErrorKind::NotFound, cause)).at("read", source.path())?;
        }
        let recorder = NoteRecorder { progress, notes: Mutex::default() };
        let loaded = source.load(&recorder)?;
        let name = name(dataset, datasets);
        let fingerprint = fingerprint(&loaded.history);
        for (earlier, listed) in all.iter().zip(datasets) {
            let clash = if earlier.fingerprint == fingerprint {
                "hold the same history, which would count twice; list one".to_owned()
            } else if earlier.name == name {
                format!("are both named \"{name}\"; rename one")
            } else {
                continue;
            };
            let problem =
                format!("{} and {} {clash}", listed.path().display(), dataset.path().display());
            return Err(Error::Plan { path: plan.to_owned(), problem });
        }
        // A note starts with its file's path. Drop the data folder from it, so that the report is
        // the same wherever the data lies and the command is run.
        let prefix = data.join("").display().to_string();
        let shorten = |note: &String| note.strip_prefix(&prefix).unwrap_or(note).to_owned();
        let notes = recorder.notes.into_inner().unwrap_or_default().iter().map(shorten).collect();
        all.push(LoadedDataset { name, source, loaded, fingerprint, notes });
    }
    Ok(all)
}

/// Returns the folder that holds a plan, which is the empty path for a bare file name.
pub fn plan_folder(plan: &Path) -> &Path {
    plan.parent().unwrap_or(Path::new(""))
}

/// Returns how to read `path`: as a dataset, or as a store of CI jobs, whose history is built by
/// the rules of the `failfirst.toml` in `plan_folder`.
pub fn source(plan_folder: &Path, path: PathBuf) -> Result<HistorySource, config::Error> {
    // An output folder of `mine` is read as a dataset, although it also has a store.
    let store = if path.exists() { path.clone() } else { store::find(&path) };
    if !is_store(&store) {
        return Ok(HistorySource::Dataset { path, observed_only: false });
    }
    Ok(HistorySource::Store { folder: store, config: Config::in_folder(plan_folder)? })
}

/// Returns the name that the plan gives a dataset. The default is its file name without the
/// extension or, if another dataset shares that, its whole path.
fn name(dataset: &Dataset, all: &[Dataset]) -> String {
    let stem = dataset.path().file_stem();
    let is_unique = all.iter().filter(|other| other.path().file_stem() == stem).count() == 1;
    let default = stem.filter(|_| is_unique).unwrap_or(dataset.path().as_os_str());
    let given = dataset.name().filter(|name| !name.trim().is_empty());
    given.map_or_else(|| default.display().to_string(), str::to_owned)
}

impl Progress for NoteRecorder<'_> {
    fn begin(&self, stage: &str, steps: usize) {
        self.progress.begin(stage, steps);
    }

    fn step(&self) {
        self.progress.step();
    }

    fn note(&self, text: &str) {
        self.progress.note(text);
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).push(text.to_owned());
    }
}
