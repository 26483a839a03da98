//! The rows as LibSVM ranking text. It has no column for the split, so each part is a file.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Write};
use std::path::PathBuf;

use super::{Group, Part, Sink};
use crate::files::{AtPath, Draft, FileError};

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
        let extension = self.path.extension().unwrap_or_default();
        let publish = |(part, draft): (Part, Draft)| {
            let own = self.path.with_extension(part.as_str()).with_added_extension(extension);
            let path = if self.is_split { own } else { self.path.clone() };
            draft.publish(&path).map(|()| path)
        };
        self.drafts.into_iter().map(publish).collect()
    }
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
