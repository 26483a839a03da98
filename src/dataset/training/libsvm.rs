//! Writes training rows in LibSVM's ranking format. That has no column to tell the training,
//! validation and test sets apart, so each gets a file of its own.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::job_rows::Group;
use super::split::Part;
use crate::common::files::{AtPath, AtomicFile, FileError};

/// Writes a LibSVM file for each of the training, validation and test sets. Each file is created
/// when its first job arrives.
#[derive(Default)]
pub(super) struct Writer(BTreeMap<Part, AtomicFile>);

impl Writer {
    /// Appends a job's rows to the temporary file of its set (training, validation or test), which
    /// is beside `path`.
    pub(super) fn write(&mut self, group: &Group<'_>, path: &Path) -> Result<(), FileError> {
        let file = match self.0.entry(group.part) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(AtomicFile::beside(path)?),
        };
        write_lines(group, file).at("write", path)
    }

    /// Moves the finished LibSVM file to `path` or, if the dataset is split into training,
    /// validation and test sets, each set's file to its [`part_path`]. Returns those paths.
    pub(super) fn finish(self, path: &Path, is_split: bool) -> Result<Vec<PathBuf>, FileError> {
        let publish = |(part, file): (Part, AtomicFile)| {
            let path = if is_split { part_path(part, path) } else { path.to_owned() };
            file.publish(&path).map(|()| path)
        };
        self.0.into_iter().map(publish).collect()
    }
}

/// Returns the path of the file for the training, validation or test set, such as `NAME.train.svm`
/// for `NAME.svm`.
pub(super) fn part_path(part: Part, whole: &Path) -> PathBuf {
    whole.with_extension(part.as_str()).with_added_extension(whole.extension().unwrap_or_default())
}

/// Writes a LibSVM line for each of a job's training rows. A null feature is left out, but one that
/// is 0 is written. Each line ends in a comment with the names of the build, variant and test, as
/// JSON so that no name can end the line.
fn write_lines(group: &Group<'_>, file: &mut impl Write) -> io::Result<()> {
    for example in &group.examples {
        write!(file, "{} qid:{}", u8::from(example.label), group.number)?;
        for (number, value) in (1..).zip(example.features).filter(|(_, value)| !value.is_nan()) {
            write!(file, " {number}:{value}")?;
        }
        file.write_all(b" # ")?;
        serde_json::to_writer(&mut *file, &[group.build, group.variant, example.test])?;
        writeln!(file)?;
    }
    Ok(())
}
