//! The histories that a plan names.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use failfirst_engine::progress::Progress;

use crate::common::config::{self, Config};
use crate::dataset::load::{Loaded, Source};
use crate::error::Error;
use crate::store::{self, is_store};
use crate::study::compare::{Dataset, Subject, fingerprint};
use crate::study::report::html::Background;

pub struct Named {
    pub name: String,
    pub source: Source,
    pub loaded: Loaded,
    pub fingerprint: String,
    notes: Vec<String>,
}

/// Passes progress on, and keeps the notes for the report.
struct Noting<'a> {
    progress: &'a dyn Progress,
    notes: Mutex<Vec<String>>,
}

impl Named {
    pub fn subject(&self) -> Subject<'_> {
        Subject {
            name: &self.name,
            history: &self.loaded.history,
            fingerprint: Some(&self.fingerprint),
        }
    }

    pub fn background(&self) -> Background<'_> {
        let Loaded { history, audit, .. } = &self.loaded;
        Background { history, audit: audit.as_ref(), notes: &self.notes }
    }
}

pub fn load_all(
    plan: &Path,
    datasets: &[Dataset],
    progress: &dyn Progress,
) -> Result<Vec<Named>, Error> {
    let folder = folder_of(plan);
    let mut all: Vec<Named> = Vec::new();
    for (dataset, name) in datasets.iter().zip(names(datasets)) {
        let source = source(folder, folder.join(dataset.path()))?;
        let noting = Noting { progress, notes: Mutex::default() };
        let loaded = source.load(&noting)?;
        let fingerprint = fingerprint(&loaded.history);
        let clash = all
            .iter()
            .zip(datasets)
            .find(|(its, _)| its.name == name || its.fingerprint == fingerprint);
        if let Some((earlier, listed)) = clash {
            let one = listed.path().display();
            let other = dataset.path().display();
            let problem = match earlier.fingerprint == fingerprint {
                true => format!(
                    "{one} and {other} hold the same history, which would count twice; list one"
                ),
                false => format!("{one} and {other} are both named \"{name}\"; rename one"),
            };
            return Err(Error::Plan { path: plan.to_owned(), problem });
        }
        // The report is the same wherever the command was run from.
        let prefix = folder.join("").display().to_string();
        let notes = noting.notes.into_inner().unwrap_or_default().into_iter();
        let notes =
            notes.map(|note| note.strip_prefix(&prefix).unwrap_or(&note).to_owned()).collect();
        all.push(Named { name, source, loaded, fingerprint, notes });
    }
    Ok(all)
}

pub fn folder_of(plan: &Path) -> &Path {
    plan.parent().unwrap_or(Path::new(""))
}

/// A store is assembled by the rules that lie beside the plan.
pub fn source(folder: &Path, path: PathBuf) -> Result<Source, config::Error> {
    // An output folder is a dataset, though it has a store.
    let store = if path.exists() { path.clone() } else { store::find(&path) };
    if !is_store(&store) {
        return Ok(Source::Dataset(path));
    }
    Ok(Source::Store { folder: store, config: Config::in_folder(folder)? })
}

/// By default a file's name without its ending or, where those are alike, its path.
fn names(datasets: &[Dataset]) -> Vec<String> {
    let short =
        |dataset: &Dataset| Some(dataset.path().file_stem()?.to_string_lossy().into_owned());
    let name = |dataset: &Dataset| {
        let is_unique = datasets.iter().filter(|other| short(other) == short(dataset)).count() == 1;
        let given = dataset.name().map(str::to_owned).filter(|name| !name.trim().is_empty());
        given
            .or(short(dataset).filter(|_| is_unique))
            .unwrap_or_else(|| dataset.path().display().to_string())
    };
    datasets.iter().map(name).collect()
}

impl Progress for Noting<'_> {
    fn begin(&self, stage: &str, steps: usize) {
        self.progress.begin(stage, steps);
    }

    fn step(&self) {
        self.progress.step();
    }

    fn note(&self, text: &str) {
        self.progress.note(text);
        self.notes.lock().unwrap_or_else(std::sync::PoisonError::into_inner).push(text.to_owned());
    }
}
