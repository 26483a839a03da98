//! What the store caches in its sled database: the parsed contents of each log and report, and the
//! time up to which CI runs have been downloaded.

use std::io::{self, Read};

use failfirst_extractors::{FileKind, extract};
use jiff::Timestamp;

use super::extraction_encoding::{Extracted, decode, encode};
use super::{Error, Store, StoredFile};
use crate::common::files::AtPath;

impl Store {
    /// Parses an archived log or report, or returns its cached results from the sled database.
    /// Returns `None` if nothing of the file could be archived, or if `store check` has reported it
    /// lost.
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

    /// Returns the time up to which CI runs have been downloaded, as [`Self::set_cursor`] saved it
    /// under `name`. If it is lost, the next harvest only has to list more runs.
    pub fn cursor(&self, name: &str) -> Result<Option<Timestamp>, Error> {
        let text = self.index.get(&format!("cursor {name}"))?;
        Ok(text.and_then(|text| str::from_utf8(&text).ok()?.parse().ok()))
    }

    /// Saves under `name` the time up to which CI runs have been downloaded, so that the next
    /// harvest can list only newer runs.
    pub fn set_cursor(&self, name: &str, time: Timestamp) -> Result<(), Error> {
        Ok(self.index.insert(&format!("cursor {name}"), time.to_string().into_bytes())?)
    }

    /// Closes and deletes the sled index. It is rebuilt when it is next needed.
    pub fn remove_index(&self) -> Result<(), Error> {
        Ok(self.index.remove()?)
    }
}

/// An empty reader to chain after an archived file. It returns the read error that cut the original
/// file short, if there was one, and otherwise the end of the input.
struct Ending<'a>(Option<&'a str>);

impl Read for Ending<'_> {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.map_or(Ok(0), |problem| Err(io::Error::other(problem)))
    }
}

/// Returns the key under which a file's parsed results are cached. It is made of everything that
/// parsing depends on: the content's hash, the kind of file, and any read error.
fn key(StoredFile { name, sha256, problem }: &StoredFile) -> String {
    let kind = FileKind::of(name);
    format!("{sha256:?} {kind:?} {problem:?}")
}
