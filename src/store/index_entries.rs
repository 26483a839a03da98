//! What the store keeps in its sled index: each file's extraction, and how far harvests got.

use std::io::{self, Read};

use failfirst_extractors::{ServiceReport, extract, is_report_name};
use jiff::Timestamp;

use super::extraction_encoding::{Extracted, decode, encode};
use super::{Error, Store, StoredFile};
use crate::common::files::AtPath;

impl Store {
    /// Returns what the extractors make of an archived file, from the index if it is there. Returns
    /// `None` if nothing of the file could be archived, or if `store check` has reported it lost.
    pub fn extraction(&self, file: &StoredFile) -> Result<Option<Extracted>, Error> {
        let Some(hash) = &file.sha256 else { return Ok(None) };
        // The index must not hide a lost file, which would then show only when it is rebuilt.
        if self.has_file(file) {
            if let Some(known) = self.index.get(&key(file))?.and_then(|bytes| decode(&bytes)) {
                return Ok(Some(known));
            }
        } else if self.is_reported_lost(file) {
            return Ok(None);
        }
        let ending = Ending(file.problem.as_deref());
        let mut extraction =
            self.files.read(hash, |content| extract(&file.name, content.chain(ending)))?;
        self.index.insert(&key(file), encode(&mut extraction).at("write", &self.index.folder)?)?;
        Ok(Some(extraction))
    }

    /// Returns the time that a harvest saved under this name. Losing it only makes a listing
    /// longer.
    pub fn cursor(&self, name: &str) -> Result<Option<Timestamp>, Error> {
        let text = self.index.get(&format!("cursor {name}"))?;
        Ok(text.and_then(|text| str::from_utf8(&text).ok()?.parse().ok()))
    }

    /// Saves how far a harvest got, so that the next can list only newer runs.
    pub fn set_cursor(&self, name: &str, time: Timestamp) -> Result<(), Error> {
        Ok(self.index.insert(&format!("cursor {name}"), time.to_string().into_bytes())?)
    }

    /// Closes and deletes the sled index. It is rebuilt when it is next needed.
    pub fn remove_index(&self) -> Result<(), Error> {
        Ok(self.index.remove()?)
    }
}

/// A reader that ends an archived file as its source ended: cleanly, or with the same error.
struct Ending<'a>(Option<&'a str>);

impl Read for Ending<'_> {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.map_or(Ok(0), |problem| Err(io::Error::other(problem)))
    }
}

/// Returns a file's key in the index, made of everything that its extraction depends on.
fn key(StoredFile { name, sha256, problem }: &StoredFile) -> String {
    let kind = (is_report_name(name), name.ends_with(ServiceReport::FILE_NAME));
    format!("{sha256:?} {kind:?} {problem:?}")
}
