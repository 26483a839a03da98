//! A dataset to train a ranker on: a row of [features](failfirst_engine::features) for each build, variant and
//! test, a label, and a query group for each job.

mod card;
mod groups;
mod libsvm;
mod split;
mod table;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use failfirst_engine::features::FEATURES;
use failfirst_engine::history::{History, Marks};
use schemars::JsonSchema;
use serde::Serialize;

use groups::Group;
pub use split::{Part, Split};
pub use table::fields;

use crate::common::files::{FileError, Staging, check_plain, write_whole};
use crate::common::table::Cell;

/// Those that can mean nothing else.
pub const LIBSVM_EXTENSIONS: &[&str] = &["svm", "libsvm", "svmlight"];

/// Which rows are written, and what their label is. No option changes a row's features.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub label: Label,
    pub split: Option<Split>,
    /// Only the jobs that have a row labelled 1.
    pub failing_only: bool,
    /// Of each job to train on, as many rows labelled 0 as 1.
    pub balanced: bool,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Label {
    #[default]
    Failed,
    FirstFailure,
    NotFlaky,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Parquet,
    Csv,
    LibSvm,
}

/// What was written.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Written {
    /// The card is last.
    pub files: Vec<PathBuf>,
    /// With no split, all is `train`.
    pub parts: BTreeMap<Part, PartCounts>,
    /// For each feature, the rows in which it is not null.
    pub known: BTreeMap<&'static str, usize>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct PartCounts {
    pub first_build: String,
    pub last_build: String,
    pub groups: usize,
    pub rows: usize,
    /// The rows labelled 1.
    pub positive: usize,
    pub failures: usize,
    pub first_failures: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("features are written as .parquet, .csv or LibSVM's .svm, so give {} one of those extensions", .0.display())]
    Extension(PathBuf),
    #[error("the history has no dates to split at; give shares of its builds, as in --split 80/20")]
    NoDates,
    #[error("{} is of another split, and would overlap the new parts; remove it, or choose another --out", .0.display())]
    Stale(PathBuf),
    #[error(
        "no row is left for {0}; choose another --split or --label, or leave out --failing-only and --balanced"
    )]
    Empty(&'static str),
}

/// Takes the groups in order, and makes files in a staging folder.
trait Sink {
    fn write(&mut self, group: &Group<'_>) -> Result<(), FileError>;

    /// Gives the files that it made.
    fn finish(self: Box<Self>) -> Result<Vec<PathBuf>, FileError>;
}

impl Label {
    pub const NAMED: &[(&str, Self)] = &[
        ("failed", Self::Failed),
        ("first-failure", Self::FirstFailure),
        ("not-flaky", Self::NotFlaky),
    ];

    fn of(self, marks: Marks) -> bool {
        match self {
            Self::Failed => marks.failed,
            Self::FirstFailure => marks.is_first_failure(),
            Self::NotFlaky => marks.failed && !marks.flaky,
        }
    }
}

impl Kind {
    pub fn of(path: &Path) -> Result<Self, Error> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "parquet" => Ok(Self::Parquet),
            "csv" => Ok(Self::Csv),
            other if other == "txt" || LIBSVM_EXTENSIONS.contains(&other) => Ok(Self::LibSvm),
            _ => Err(Error::Extension(path.to_owned())),
        }
    }
}

/// Writes `out` and then its card, which vouches for it. `source` is what the card calls the history.
pub fn write(
    history: &History,
    source: &str,
    out: &Path,
    options: &Options,
) -> Result<Written, Error> {
    let kind = Kind::of(out)?;
    let valid = libsvm::path_of(Part::Valid, out);
    if kind == Kind::LibSvm
        && options.split.as_ref().is_some_and(|split| split.wanted().len() == 2)
        && valid.exists()
    {
        return Err(Error::Stale(valid));
    }
    let staging = Staging::beside(out)?;
    let staged = staging.root().join(out.file_name().unwrap_or_default());
    let mut sink: Box<dyn Sink> = match kind {
        Kind::LibSvm => Box::new(libsvm::Files::new(staged.clone(), options.split.is_some())),
        _ => Box::new(table::Rows::new(&staged, kind)?),
    };
    let counted = show_groups(history, options, |group| sink.write(group))?;

    let mut files = sink.finish()?;
    files.push(staged.with_added_extension("card.md"));
    let names: Vec<_> = files.iter().map(|file| file.file_name().unwrap_or_default()).collect();
    let written =
        Written { files: names.iter().map(|name| out.with_file_name(name)).collect(), ..counted };
    let card = card::text(history, source, kind, options, &written);
    write_whole(&files[files.len() - 1], |file| file.write_all(card.as_bytes()))?;
    written.files.iter().try_for_each(|file| check_plain(file))?;
    let names: Vec<_> = names.iter().map(|name| name.to_string_lossy()).collect();
    staging.publish_all(&names, &out.with_file_name(""))?;
    Ok(written)
}

/// Shows each row that [`write`] would put in a table.
pub fn rows(
    history: &History,
    options: &Options,
    mut take: impl FnMut(&[Cell<'_>]) -> Result<(), FileError>,
) -> Result<(), Error> {
    show_groups(history, options, |group| table::rows_of(group, &mut take)).map(drop)
}

/// Gives their counts, with no files yet. A part that gets no row is an error.
fn show_groups(
    history: &History,
    options: &Options,
    mut show: impl FnMut(&Group<'_>) -> Result<(), FileError>,
) -> Result<Written, Error> {
    let parts = match &options.split {
        Some(split) => split.parts(history)?,
        None => vec![Part::Train; history.builds().len()],
    };
    let mut counts = BTreeMap::<Part, PartCounts>::new();
    let mut known = [0; FEATURES.len()];
    groups::each(history, options, &parts, |group| {
        counts.entry(group.part).or_default().add(&group);
        for example in &group.examples {
            known
                .iter_mut()
                .zip(example.features)
                .for_each(|(n, value)| *n += usize::from(!value.is_nan()));
        }
        show(&group)
    })?;
    let wanted = options.split.as_ref().map_or(&[Part::Train][..], Split::wanted);
    if let Some(part) = wanted.iter().find(|part| !counts.contains_key(part)) {
        return Err(Error::Empty(if options.split.is_some() {
            part.as_str()
        } else {
            "the dataset"
        }));
    }
    let known = FEATURES.iter().map(|feature| feature.name).zip(known).collect();
    Ok(Written { files: Vec::new(), parts: counts, known })
}

impl PartCounts {
    fn add(&mut self, group: &Group<'_>) {
        if self.groups == 0 {
            self.first_build = group.build.to_owned();
        }
        group.build.clone_into(&mut self.last_build);
        self.groups += 1;
        self.rows += group.examples.len();
        for example in &group.examples {
            self.positive += usize::from(example.label);
            self.failures += usize::from(example.marks.failed);
            self.first_failures += usize::from(example.marks.is_first_failure());
        }
    }
}
