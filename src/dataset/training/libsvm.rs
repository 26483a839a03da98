//! Writes training rows in LibSVM's ranking format. That has no column for the split, so each part
//! gets a file of its own.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::job_rows::Group;
use super::split::Part;
use crate::common::files::{AtPath, AtomicFile, FileError};

/// Writes the LibSVM file of each part, starting it at that part's first job.
#[derive(Default)]
pub(super) struct Writer(BTreeMap<Part, AtomicFile>);

impl Writer {
    /// Appends a job's rows to the file of its part, which will be published beside `path`.
    pub(super) fn write(&mut self, group: &Group<'_>, path: &Path) -> Result<(), FileError> {
        let file = match self.0.entry(group.part) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(AtomicFile::beside(path)?),
        };
        write_lines(group, file).at("write", path)
    }

    /// Moves the file to `path` or, with a split, each to its [`part_path`]. Returns those paths.
    pub(super) fn finish(self, path: &Path, is_split: bool) -> Result<Vec<PathBuf>, FileError> {
        let publish = |(part, file): (Part, AtomicFile)| {
            let path = if is_split { part_path(part, path) } else { path.to_owned() };
            file.publish(&path).map(|()| path)
        };
        self.0.into_iter().map(publish).collect()
    }
}

/// Returns the path of one part's file, such as `NAME.train.svm` for `NAME.svm`.
pub(super) fn part_path(part: Part, whole: &Path) -> PathBuf {
    whole.with_extension(part.as_str()).with_added_extension(whole.extension().unwrap_or_default())
}

/// Writes a line for each of a job's rows. A null feature is left out, and a 0 is written. The
/// names in the line's comment are JSON, so that none can end the line.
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
