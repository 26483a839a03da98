//! Stores a job's per-test coverage during `record`, for later builds to order by.

use std::path::Path;

use failfirst_engine::coverage::match_tests;
use failfirst_engine::history::History;
use failfirst_engine::progress::Progress;
use serde::Serialize;

use super::Checkout;
use crate::error::Error;
use crate::source::coverage::ParsedCoverage;
use crate::source::coverage::load::match_to_repository;
use crate::source::git::{Repo, Untracked, original_lines};
use crate::store::{BuildRecord, Store};

/// A summary of the coverage that `record` stored.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RecordedCoverage {
    /// The commit that the coverage's line numbers refer to, if that is known.
    pub commit: Option<String>,
    pub tests: usize,
    pub files: usize,
    pub covered_lines: usize,
}

/// The test run whose coverage was measured.
pub(super) struct MeasuredRun<'a> {
    pub(super) build: &'a BuildRecord,
    /// Whether the run had only some of the tests, other than as a shard.
    pub(super) partial: bool,
    /// The run's results, if they were recorded too.
    pub(super) results: Option<&'a History>,
}

/// Archives a run's coverage. With a checkout, its paths and lines are first mapped onto the
/// checked-out commit, undoing any uncommitted edits.
pub(super) fn store_coverage(
    mut parsed: ParsedCoverage,
    MeasuredRun { build, partial, results }: MeasuredRun<'_>,
    checkout: Option<&Checkout>,
    store: &Store,
    progress: &dyn Progress,
) -> Result<RecordedCoverage, Error> {
    let mut commit = build.commit.clone();
    let mut edits = None;
    let mut is_rooted = false;
    if let Some(checkout) = checkout {
        let repo = Repo::open(&checkout.path)?;
        // For a pull request, the head is the service's merge commit, and not the build's own.
        let head = repo.head()?;
        let rooted = match_to_repository(&mut parsed, &repo, head)?;
        rooted.message().inspect(|message| progress.note(message));
        (commit, is_rooted) = (Some(head.to_string()), rooted.found > 0);
        edits = Some(repo.uncommitted_edits(Untracked::None)?);
    }
    if !is_rooted {
        drop_shared_folders(&mut parsed);
    }
    let mut coverage = parsed.builder.finish();
    for file in edits.iter().flat_map(|edits| &edits.files) {
        let Ok(index) = coverage.files().binary_search(&file.path) else { continue };
        let Some(hunks) = &file.hunks else { continue };
        let committed = |line| original_lines(line..u32::saturating_add(line, 1), hunks).start;
        coverage.renumber_lines(index, committed);
    }
    if let Some(history) = results {
        let rows = match_tests(coverage.tests(), &history.tests().iter().collect::<Vec<_>>());
        let failed =
            history.jobs().iter().flat_map(|job| &job.results).filter(|result| result.faults() > 0);
        coverage.mark_failed(failed.flat_map(|result| rows[result.test.index()].clone()));
    }
    let name = Some(build.name.clone()).filter(|name| !name.is_empty());
    store.add_coverage(&coverage, commit.clone(), name, partial)?;
    let tests = coverage.tests().len();
    let files = coverage.files().len();
    Ok(RecordedCoverage { commit, tests, files, covered_lines: coverage.lines().count_covered() })
}

/// Strips the common parent folders from absolute paths. A store ends up in CI caches, and need not
/// show where this machine keeps its code.
fn drop_shared_folders(ParsedCoverage { builder, .. }: &mut ParsedCoverage) {
    let paths: Vec<_> = builder.files().iter().map(|path| path.replace('\\', "/")).collect();
    let is_absolute = |path: &&String| path.starts_with('/') || path.contains(":/");
    let absolute: Vec<_> = paths.iter().filter(is_absolute).map(Path::new).collect();
    let mut folders = absolute.first().into_iter().flat_map(|first| first.ancestors().skip(1));
    let shared = folders.find(|folder| absolute.iter().all(|path| path.starts_with(folder)));
    let shared = shared.and_then(Path::to_str).unwrap_or_default();
    let shortened = paths.iter().map(|path| path.strip_prefix(shared).unwrap_or(path));
    let shortened: Vec<_> = shortened.map(|path| Some(path.trim_start_matches('/'))).collect();
    builder.rename_files(&shortened);
}
