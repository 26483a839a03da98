//! Uses the coverage parsed from reports: summarizes it, attaches it to a history, or matches its
//! paths to a repository.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use failfirst_engine::coverage::{match_paths, match_tests};
use failfirst_engine::coverage_matrix::Coverage;
use failfirst_engine::history::{History, LazyCoverage, Test};
use failfirst_engine::progress::Progress;
use serde::Serialize;

use super::{Error, ParsedCoverage};
use crate::common::format_numbers::counted;
use crate::source::git::{Commit, Repo};
use crate::store::DEFAULT_FOLDER;

/// The size of some coverage reports, as `stats --coverage --json` prints it.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CoverageSummary {
    /// The formats that the reports are in.
    pub formats: Vec<&'static str>,
    /// The number of source files that the reports name.
    pub files: usize,
    /// The number of executable lines that the reports list, whether or not they ran.
    pub lines: usize,
    /// The number of lines that ran, in a test or outside any.
    pub covered_lines: usize,
    /// The number of sequence points. Null unless a report is OpenCover's.
    pub sequence_points: Option<u64>,
    /// The number of sequence points that ran. Null unless a report is OpenCover's.
    pub visited_sequence_points: Option<u64>,
    /// The number of sequence points that ran only outside tests. Null unless a report is
    /// OpenCover's.
    pub visited_by_no_test: Option<u64>,
    /// How much each test covers, by its name in the reports.
    pub tests: BTreeMap<String, TestCoverage>,
}

/// How much code one test covers.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TestCoverage {
    /// The number of lines that the test ran.
    pub lines: usize,
    /// The number of methods that the test ran. Null if the reports list no methods.
    pub methods: Option<usize>,
    /// The number of sequence points that the test ran. Null unless its report is OpenCover's.
    pub sequence_points: Option<u64>,
}

/// How many of the source files in coverage reports were found in the repository, and how many were
/// not.
pub struct PathMatches {
    pub found: usize,
    /// The first file in the coverage reports that the repository lacks, and the number of such
    /// files.
    pub missing: Option<(String, usize)>,
}

/// Reads coverage reports, and counts their files, lines and tests.
pub fn describe_coverage(
    paths: &[PathBuf],
    progress: &dyn Progress,
) -> Result<CoverageSummary, Error> {
    let ParsedCoverage { builder, formats, points, .. } = super::read(paths, progress)?;
    let coverage = builder.finish();
    let lines = coverage.lines();
    let methods = coverage.methods();
    let points = points.as_ref();
    let describe = |(index, name): (usize, &String)| {
        let test = TestCoverage {
            lines: lines.rows()[index].len(),
            methods: (methods.width() > 0).then(|| methods.rows()[index].len()),
            sequence_points: points.and_then(|points| points.by_test.get(name).copied()),
        };
        (name.clone(), test)
    };
    Ok(CoverageSummary {
        formats,
        files: coverage.files().iter().filter(|path| !path.is_empty()).count(),
        lines: lines.width(),
        covered_lines: lines.count_covered(),
        sequence_points: points.map(|points| points.all),
        visited_sequence_points: points.map(|points| points.visited),
        visited_by_no_test: points.map(|points| points.visited_by_no_test),
        tests: coverage.tests().iter().enumerate().map(describe).collect(),
    })
}

/// Reads coverage reports, keeping their file paths as they are written.
pub fn read_coverage(paths: &[PathBuf], progress: &dyn Progress) -> Result<Arc<Coverage>, Error> {
    Ok(Arc::new(super::read(paths, progress)?.builder.finish()))
}

/// Makes every build of a history use this coverage. Fails if the coverage has none of the
/// history's tests.
pub fn apply_coverage(
    history: &mut History,
    coverage: &Arc<Coverage>,
    progress: &dyn Progress,
) -> Result<(), Error> {
    let tests: Vec<_> = history.tests().iter().collect();
    let known = describe_matched_tests(coverage, &tests).map_err(Error::NoKnownTests)?;
    progress.note(&format!("{known}; its line numbers are assumed to match each build's change"));
    history.apply_coverage(&as_lazy(Arc::clone(coverage)));
    Ok(())
}

/// Converts parsed coverage reports to the shared `LazyCoverage` handle that a history's builds
/// hold.
pub fn into_lazy_coverage(parsed: ParsedCoverage) -> LazyCoverage {
    as_lazy(Arc::new(parsed.builder.finish()))
}

fn as_lazy(coverage: Arc<Coverage>) -> LazyCoverage {
    LazyCoverage::loaded("given".to_owned(), coverage)
}

/// Returns a message that says how many of `tests` the coverage has data for. If it has none,
/// returns an error message with one test name from each, to show how their spellings differ.
pub fn describe_matched_tests(coverage: &Coverage, tests: &[&Test]) -> Result<String, String> {
    let known = match_tests(coverage.tests(), tests).iter().filter(|rows| !rows.is_empty()).count();
    match (known, coverage.tests().first(), tests.first()) {
        (0, Some(example), Some(Test { name, .. })) => Err(format!(
            "the coverage has none of the tests: its names look like \"{example}\", and the tests' names like \"{name}\""
        )),
        _ => Ok(format!("the coverage has {known} of the {}", counted(tests.len(), "test"))),
    }
}

/// Replaces the reports' paths with those of the matching files in `commit`, and drops the files
/// that have no match. If no file matches, the coverage is left as it is.
pub fn match_to_repository(
    parsed: &mut ParsedCoverage,
    repo: &Repo,
    commit: Commit,
) -> Result<PathMatches, Error> {
    let reported = parsed.builder.files();
    let tracked = repo.file_paths(commit)?;
    let paths = match_paths_in_repo(repo, reported, &tracked);
    let is_missing = |(reported, path): &(&String, &Option<&str>)| {
        path.is_none() && !reported.contains(DEFAULT_FOLDER)
    };
    let mut missing = reported.iter().zip(&paths).filter(is_missing);
    let matches = PathMatches {
        found: paths.iter().flatten().count(),
        missing: missing.next().map(|(first, _)| (first.clone(), 1 + missing.count())),
    };
    if matches.found > 0 {
        parsed.builder.set_repository_paths(&paths);
    }
    Ok(matches)
}

/// Returns whether any file in the reports matches a file of the repository's `HEAD`.
pub fn has_covered_files(repo: &Repo, parsed: &ParsedCoverage) -> bool {
    let reported = parsed.builder.files();
    let tracked = || repo.head().and_then(|head| repo.file_paths(head)).unwrap_or_default();
    reported != [""] && match_paths_in_repo(repo, reported, &tracked()).iter().any(Option::is_some)
}

/// Returns, for each source path in coverage reports, the matching file in `tracked`, if any. Each
/// path is first tried as relative to the folder that the repository was opened from, since a
/// project may be in a subfolder, beside others with similar paths.
fn match_paths_in_repo<'a>(
    repo: &Repo,
    paths: &[String],
    tracked: &'a [String],
) -> Vec<Option<&'a str>> {
    let folder = repo.subfolder();
    let known = tracked.iter().collect::<foldhash::HashSet<_>>();
    let from_folder = |path: &String| {
        let inside = format!("{folder}{}", path.replace('\\', "/").trim_start_matches("./"));
        if known.contains(&inside) { inside } else { path.clone() }
    };
    match_paths(&paths.iter().map(from_folder).collect::<Vec<_>>(), tracked)
}

impl PathMatches {
    /// Returns a warning about the source files in the coverage reports that the repository lacks,
    /// if there are any.
    pub fn message(&self) -> Option<String> {
        let (first, count) = self.missing.as_ref()?;
        Some(match self.found {
            _ if first.is_empty() => {
                "the coverage names no files, so no change can be found in it".to_owned()
            }
            0 => format!("the repository has none of the coverage's files, such as {first}"),
            _ => format!(
                "the repository does not track {} of the coverage, such as {first}; such files are left out",
                counted(*count, "file")
            ),
        })
    }
}
