//! The rows as LibSVM ranking text. It has no column for the split, so each part is a file.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Group, Part, Sink};
use crate::common::files::{AtPath, Draft, FileError};

pub(super) struct Files {
    path: PathBuf,
    is_split: bool,
    drafts: BTreeMap<Part, Draft>,
}

impl Files {
    pub(super) fn new(path: PathBuf, is_split: bool) -> Self {
        Self { path, is_split, drafts: BTreeMap::new() }
    }
}

impl Sink for Files {
    fn write(&mut self, group: &Group<'_>) -> Result<(), FileError> {
        let draft = match self.drafts.entry(group.part) {
            Entry::Occupied(begun) => begun.into_mut(),
            Entry::Vacant(place) => place.insert(Draft::beside(&self.path)?),
        };
        write_lines(group, draft).at("write", &self.path)
    }

    fn finish(self: Box<Self>) -> Result<Vec<PathBuf>, FileError> {
        let publish = |(part, draft): (Part, Draft)| {
            let path = if self.is_split { path_of(part, &self.path) } else { self.path.clone() };
            draft.publish(&path).map(|()| path)
        };
        self.drafts.into_iter().map(publish).collect()
    }
}

/// `NAME.train.svm` for `NAME.svm`.
pub(super) fn path_of(part: Part, whole: &Path) -> PathBuf {
    whole.with_extension(part.as_str()).with_added_extension(whole.extension().unwrap_or_default())
}

/// A null is left out, and a 0 is written. The names are JSON, so that none can end its line.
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
