//! Reads per-test coverage, streamed. A file's first bytes pick its format.

mod coverage_py;
mod jacoco;
mod lcov;
mod opencover;
mod plain;
mod text;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use failfirst_engine::matrix::Builder;
use failfirst_engine::progress::Progress;
use failfirst_extractors::HEAD_BYTES;
use failfirst_extractors::xml::Prolog;

pub use opencover::Points;
pub use plain::read_faults;

use super::Error;
use crate::common::files::{AtPath, Member, relative_name, unpack, without_compression_suffix};
use crate::harvest::visible_entries;

const FORMATS: &[Format] =
    &[opencover::FORMAT, jacoco::FORMAT, coverage_py::FORMAT, lcov::FORMAT, plain::FORMAT];

/// What tools call a report, which says nothing of its test.
const USUAL_NAMES: &[&str] =
    &["coverage", "jacoco", "jacocotestreport", "lcov", "opencover", "report", "results", "site"];

struct Format {
    name: &'static str,
    /// How to make it name tests.
    advice: &'static str,
    begins: fn(&Head) -> bool,
    /// Says whether the report names any test.
    read: fn(&mut dyn Read, &Head, &mut Reading) -> Result<bool, String>,
}

/// The start of a file.
struct Head {
    text: String,
    prolog: Prolog,
}

/// What some reports hold. Their paths are still as they wrote them.
#[derive(Default)]
pub struct Reading {
    pub builder: Builder,
    pub formats: Vec<&'static str>,
    /// Only OpenCover counts them.
    pub points: Option<Points>,
    pub notes: Vec<String>,
}

/// How far one file or folder has been read.
struct Source<'a> {
    reading: &'a mut Reading,
    last_format: Option<&'static Format>,
    names_tests: bool,
    /// The tests that only a report's path names.
    by_path: Vec<usize>,
}

/// Each path is a report, or a folder or zip of them.
pub fn read(paths: &[PathBuf], progress: &dyn Progress) -> Result<Reading, Error> {
    progress.begin("Coverage", 0);
    let mut reading = Reading::default();
    for path in paths {
        let mut source = Source {
            reading: &mut reading,
            last_format: None,
            names_tests: false,
            by_path: Vec::new(),
        };
        source.read_all(path, progress)?;
        let Source { last_format, names_tests, by_path, .. } = source;
        let Format { advice, .. } = last_format.ok_or_else(|| Error::Unknown(path.clone()))?;
        // One report that names no test is that of a whole run.
        if !names_tests && by_path.iter().all(|&test| test == by_path[0]) {
            let lines = reading.builder.finish().lines().covered();
            return Err(Error::NoTests { path: path.clone(), lines, advice });
        }
    }
    reading.notes.iter().for_each(|note| progress.note(note));
    Ok(reading)
}

impl Source<'_> {
    fn read_all(&mut self, path: &Path, progress: &dyn Progress) -> Result<(), Error> {
        if !path.is_dir() {
            return self.read_file(path, None);
        }
        for entry in visible_entries(path) {
            let entry = entry.at("read", path)?;
            if entry.file_type().is_file() {
                self.read_file(entry.path(), Some(&relative_name(entry.path(), path)))?;
                progress.step();
            }
        }
        Ok(())
    }

    /// `within` is its path in the folder that was named.
    fn read_file(&mut self, path: &Path, within: Option<&str>) -> Result<(), Error> {
        let mut outcome = Ok(());
        let read = |Member { inner, content }: Member<'_>| {
            if outcome.is_ok() {
                let within = within.into_iter().chain(inner).collect::<Vec<_>>().join("/");
                let content = content.map_err(|cause| cause.to_string());
                let path = inner.map_or_else(|| path.to_owned(), |inner| path.join(inner));
                outcome = content
                    .and_then(|mut content| self.read_report(&mut content, &within))
                    .map_err(|problem| Error::Invalid { path, problem });
            }
        };
        unpack(path, read).at("read", path)?;
        outcome
    }

    /// Other files lie beside reports, so one of no known format is passed over.
    fn read_report(&mut self, content: &mut dyn Read, within: &str) -> Result<(), String> {
        let mut bytes = Vec::new();
        content.take(HEAD_BYTES).read_to_end(&mut bytes).map_err(|cause| cause.to_string())?;
        let prolog = Prolog::of(&bytes);
        let head = Head { text: prolog.encoding.decode(&bytes).0.trim_start().to_owned(), prolog };
        // Any file of numbers looks like a matrix, so one counts only if it is named.
        let may_be = |format: &&Format| within.is_empty() || format.name != plain::FORMAT.name;
        let Some(format) = FORMATS.iter().filter(may_be).find(|format| (format.begins)(&head))
        else {
            return Ok(());
        };
        let mut whole = io::Cursor::new(bytes).chain(content);
        let names_tests = (format.read)(&mut whole, &head, self.reading)?;
        let Reading { builder, formats, .. } = self.reading;
        let test = test_of(within).filter(|_| !names_tests).map(|name| builder.test(&name));
        builder.settle(test);
        if !formats.contains(&format.name) {
            formats.push(format.name);
        }
        self.by_path.extend(test);
        self.names_tests |= names_tests;
        self.last_format = Some(format);
        Ok(())
    }
}

/// `a.B` for `a.B.xml` or `a.B/jacoco.xml`.
fn test_of(within: &str) -> Option<String> {
    let path = without_compression_suffix(within);
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    let mut parts: Vec<_> = stem.split('/').collect();
    while parts.pop_if(|last| USUAL_NAMES.contains(&&*last.to_lowercase())).is_some() {}
    Some(parts.join("/")).filter(|name| !name.is_empty())
}

fn has_root(head: &Head, name: &str) -> bool {
    head.prolog.root.as_deref() == Some(name)
}
