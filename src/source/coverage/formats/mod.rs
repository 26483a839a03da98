//! Parses per-test coverage reports from files, folders and zips.
//!
//! A file's first bytes select its format, and the file is then streamed. A report that names no
//! test belongs to the test that its path names, so a folder with a report for each test works for
//! any tool. To add a format, write a `Format` and list it in `FORMATS`.

mod coverage_py;
mod format;
mod jacoco;
mod lcov;
mod line_reader;
mod opencover;
mod research_dataset_matrices;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use failfirst_engine::progress::Progress;
use failfirst_extractors::HEAD_BYTES;

pub use format::ParsedCoverage;
use format::{FileStart, Format};
pub use research_dataset_matrices::read_faults;

use super::Error;
use crate::common::files::{
    AtPath, UnpackedFile, relative_name, unpack, without_compression_suffix,
};
use crate::harvest::visible_entries;

const FORMATS: &[Format] = &[
    opencover::FORMAT,
    jacoco::FORMAT,
    coverage_py::FORMAT,
    lcov::FORMAT,
    research_dataset_matrices::FORMAT,
];

/// Default names of report files and folders, which do not identify a test.
const GENERIC_NAMES: &[&str] =
    &["coverage", "jacoco", "jacocotestreport", "lcov", "opencover", "report", "results", "site"];

/// Reads the reports in one file or folder that the user named.
#[derive(Default)]
struct InputReader {
    parsed: ParsedCoverage,
    last_format: Option<&'static Format>,
    names_tests: bool,
    /// The indexes in the coverage builder of the tests whose names were taken from a report's
    /// path, because the report itself names no test.
    tests_from_paths: Vec<usize>,
}

/// Parses the coverage in `paths`, each of which is a report, or a folder or zip of reports.
pub fn read(paths: &[PathBuf], progress: &dyn Progress) -> Result<ParsedCoverage, Error> {
    progress.begin("Coverage", 0);
    let mut parsed = ParsedCoverage::default();
    for path in paths {
        let mut reader = InputReader { parsed, ..InputReader::default() };
        reader.read_all(path, progress)?;
        let InputReader { last_format, names_tests, tests_from_paths, .. } = reader;
        parsed = reader.parsed;
        let Format { advice, .. } = last_format.ok_or_else(|| Error::Unknown(path.clone()))?;
        // A single report that names no test is the coverage of a whole run.
        if !names_tests && tests_from_paths.iter().all(|&test| test == tests_from_paths[0]) {
            let lines = parsed.builder.finish().lines().count_covered();
            return Err(Error::NoTests { path: path.clone(), lines, advice });
        }
    }
    parsed.notes.iter().for_each(|note| progress.note(note));
    Ok(parsed)
}

/// Whether a file is a coverage report, even one that does not tell tests apart, such as Cobertura's.
pub fn is_report(path: &Path) -> bool {
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut bytes));
    let head = FileStart::of(&bytes);
    let mut formats =
        FORMATS.iter().filter(|format| format.name != research_dataset_matrices::FORMAT.name);
    read.is_ok()
        && (head.prolog.root.as_deref() == Some("coverage")
            || formats.any(|format| (format.matches)(&head)))
}

impl InputReader {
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

    /// Reads a report, or each report in a zip. `relative_path` is the file's path within the
    /// folder that the user named, if it was in one.
    fn read_file(&mut self, path: &Path, relative_path: Option<&str>) -> Result<(), Error> {
        let mut outcome = Ok(());
        let read = |UnpackedFile { path_in_zip: inner, content }: UnpackedFile<'_>| {
            if outcome.is_ok() {
                let relative_path =
                    relative_path.into_iter().chain(inner).collect::<Vec<_>>().join("/");
                let content = content.map_err(|cause| cause.to_string());
                let path = inner.map_or_else(|| path.to_owned(), |inner| path.join(inner));
                let read = content.and_then(|mut file| self.read_report(&mut file, &relative_path));
                outcome = read.map_err(|problem| Error::Invalid { path, problem });
            }
        };
        unpack(path, read).at("read", path)?;
        outcome
    }

    /// Parses one report. A file in no known format is skipped, since other files are often beside
    /// the reports.
    fn read_report(&mut self, content: &mut dyn Read, relative_path: &str) -> Result<(), String> {
        let mut bytes = Vec::new();
        content.take(HEAD_BYTES).read_to_end(&mut bytes).map_err(|cause| cause.to_string())?;
        let head = FileStart::of(&bytes);
        // Any file of numbers looks like a matrix, so one is read only if the user named it
        // directly.
        let may_be = |format: &&Format| {
            relative_path.is_empty() || format.name != research_dataset_matrices::FORMAT.name
        };
        let found = FORMATS.iter().filter(may_be).find(|format| (format.matches)(&head));
        let Some(format) = found else { return Ok(()) };
        let mut whole = io::Cursor::new(bytes).chain(content);
        let names_tests = (format.read)(&mut whole, &head, &mut self.parsed)?;
        let ParsedCoverage { builder, formats, .. } = &mut self.parsed;
        let test =
            test_from_path(relative_path).filter(|_| !names_tests).map(|name| builder.test(&name));
        builder.assign_unnamed(test);
        if !formats.contains(&format.name) {
            formats.push(format.name);
        }
        self.tests_from_paths.extend(test);
        self.names_tests |= names_tests;
        self.last_format = Some(format);
        Ok(())
    }
}

/// Returns the test that a report's path names: `a.B` for `a.B.xml` or `a.B/jacoco.xml`.
fn test_from_path(relative_path: &str) -> Option<String> {
    let path = without_compression_suffix(relative_path);
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    let mut parts: Vec<_> = stem.split('/').collect();
    while parts.pop_if(|last| GENERIC_NAMES.contains(&&*last.to_lowercase())).is_some() {}
    Some(parts.join("/")).filter(|name| !name.is_empty())
}
