//! Coverage that is read from reports: described, or made ready for a history or a checkout.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use failfirst_engine::coverage::{locate, match_tests};
use failfirst_engine::history::{History, Snapshot, Test};
use failfirst_engine::matrix::Coverage;
use failfirst_engine::progress::Progress;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Error, Reading};
use crate::common::format::counted;
use crate::source::git::{Commit, Repo};
use crate::store::DEFAULT_FOLDER;

/// What `stats --coverage --json` prints.
#[derive(Debug, Serialize, JsonSchema)]
pub struct CoverageShape {
    pub formats: Vec<&'static str>,
    pub files: usize,
    /// Those that the reports list, run or not.
    pub lines: usize,
    /// Those that ran, in a test or outside any.
    pub covered_lines: usize,
    /// Null but for OpenCover, as are the next two.
    pub sequence_points: Option<u64>,
    pub visited_sequence_points: Option<u64>,
    pub visited_by_no_test: Option<u64>,
    pub tests: BTreeMap<String, TestCoverage>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TestCoverage {
    pub lines: usize,
    /// Null if the reports have none.
    pub methods: Option<usize>,
    pub sequence_points: Option<u64>,
}

/// How a report's files were found in a repository.
pub struct Rooted {
    pub found: usize,
    /// The first that was not, and how many.
    pub missing: Option<(String, usize)>,
}

pub fn describe_coverage(
    paths: &[PathBuf],
    progress: &dyn Progress,
) -> Result<CoverageShape, Error> {
    let Reading { builder, formats, points, .. } = super::read(paths, progress)?;
    let coverage = builder.finish();
    let lines = coverage.lines();
    let methods = coverage.methods();
    let points = points.as_ref();
    let describe = |(place, name): (usize, &String)| {
        let test = TestCoverage {
            lines: lines.rows()[place].len(),
            methods: (methods.width() > 0).then(|| methods.rows()[place].len()),
            sequence_points: points.and_then(|points| points.by_test.get(name).copied()),
        };
        (name.clone(), test)
    };
    Ok(CoverageShape {
        formats,
        files: coverage.files().iter().filter(|path| !path.is_empty()).count(),
        lines: lines.width(),
        covered_lines: lines.covered(),
        sequence_points: points.map(|points| points.all),
        visited_sequence_points: points.map(|points| points.visited),
        visited_by_no_test: points.map(|points| points.visited_by_no_test),
        tests: coverage.tests().iter().enumerate().map(describe).collect(),
    })
}

pub fn read_coverage(paths: &[PathBuf], progress: &dyn Progress) -> Result<Arc<Coverage>, Error> {
    Ok(Arc::new(super::read(paths, progress)?.builder.finish()))
}

/// Has every build go by this coverage.
pub fn assume_coverage(
    history: &mut History,
    coverage: &Arc<Coverage>,
    progress: &dyn Progress,
) -> Result<(), Error> {
    let known = count_known(coverage, &history.tests().into_iter().collect::<Vec<_>>())
        .map_err(Error::NoKnownTests)?;
    progress
        .note(&format!("{known}; its lines are taken to be where each build's change has them"));
    history.assume_coverage(&given(Arc::clone(coverage)));
    Ok(())
}

pub fn finish(reading: Reading) -> Snapshot {
    given(Arc::new(reading.builder.finish()))
}

fn given(coverage: Arc<Coverage>) -> Snapshot {
    Snapshot::held("given".to_owned(), coverage)
}

/// Says how many of the tests the coverage has or, as an error, how its names differ from theirs.
pub fn count_known(coverage: &Coverage, tests: &[&Test]) -> Result<String, String> {
    let known = match_tests(coverage.tests(), tests).iter().filter(|rows| !rows.is_empty()).count();
    match (known, coverage.tests().first(), tests.first()) {
        (0, Some(own), Some(Test { name, .. })) => Err(format!(
            "the coverage has none of the tests: it names them like \"{own}\", and they are like \"{name}\""
        )),
        _ => Ok(format!("the coverage has {known} of the {}", counted(tests.len(), "test"))),
    }
}

/// Gives the files their paths in a commit, and drops the others, unless there are no such files.
pub fn root(reading: &mut Reading, repo: &Repo, commit: Commit) -> Result<Rooted, Error> {
    let own = reading.builder.files();
    let tracked = repo.paths(commit)?;
    let paths = locate_from(repo, own, &tracked);
    let is_missing =
        |(own, path): &(&String, &Option<&str>)| path.is_none() && !own.contains(DEFAULT_FOLDER);
    let mut missing = own.iter().zip(&paths).filter(is_missing);
    let rooted = Rooted {
        found: paths.iter().flatten().count(),
        missing: missing.next().map(|(first, _)| (first.clone(), 1 + missing.count())),
    };
    if rooted.found > 0 {
        reading.builder.root_files(&paths);
    }
    Ok(rooted)
}

pub fn has_files_of(repo: &Repo, reading: &Reading) -> bool {
    let own = reading.builder.files();
    let tracked = || repo.head().and_then(|head| repo.paths(head)).unwrap_or_default();
    own != [""] && locate_from(repo, own, &tracked()).iter().any(Option::is_some)
}

/// A project may lie in a folder of its repository, beside others whose paths are alike.
fn locate_from<'a>(repo: &Repo, paths: &[String], tracked: &'a [String]) -> Vec<Option<&'a str>> {
    let folder = repo.folder();
    let known = tracked.into_iter().collect::<foldhash::HashSet<_>>();
    let from_folder = |path: &String| {
        let inside = format!("{folder}{}", path.replace('\\', "/").trim_start_matches("./"));
        if known.contains(&inside) { inside } else { path.clone() }
    };
    locate(&paths.iter().map(from_folder).collect::<Vec<_>>(), tracked)
}

impl Rooted {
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
