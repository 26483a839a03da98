//! Selects the tests that a code change needs, by a multi-objective search over their coverage
//! (MOTSD). Like a policy, it sees only a job's [`Candidates`].

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use serde::Serialize;

use super::Candidates;
use crate::coverage::{
    ActivityMatrix, Candidate, ChangedCode, MatchedCoverage, Objectives, Tradeoff, pareto_front,
};
use crate::coverage_matrix::BitMask;
use crate::history::{Change, ChangedFile, FileStatus};

/// The name of pytest's file of shared fixtures. pytest applies it to every test in or below its
/// folder, which those tests' coverage does not show.
const SHARED_SETUP: &str = "conftest.py";

/// A predicate on a changed file's path. It is true if the file may be ignored when coverage does
/// not show which tests use it, which would otherwise make every test run.
pub type PathFilter = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// The settings of test selection.
pub struct Selector {
    /// The objectives that the search for a subset of tests trades off, in order of preference.
    pub objectives: Objectives,
    /// Whether to return every subset of tests on the Pareto front, and not only the preferred one.
    pub keeps_front: bool,
    /// Matches the changed files that do not make every test run, even if coverage does not show
    /// which tests use them.
    pub ignores: PathFilter,
}

/// The tests selected for a job. Tests are identified by their index among the job's candidates.
#[derive(Debug)]
pub struct Selection {
    /// For each test, why it is selected, or `None` if it is not.
    pub reasons: Vec<Option<SelectionReason>>,
    /// The subsets of tests with the best trade-offs between the objectives (the Pareto front), the
    /// preferred one first.
    pub front: Vec<Tradeoff<usize>>,
}

/// A selection, or the reason why every test must run and the changed file that caused it.
pub type SelectionResult = Result<Selection, (Fallback, Option<String>)>;

/// Why a test is selected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SelectionReason {
    /// The test failed its last run.
    StillFailing,
    /// The change edits the test itself.
    ChangedTest,
    /// The coverage has no data for the test.
    UnknownToCoverage,
    /// The test failed while coverage was collected, so its coverage may be incomplete.
    FailedWhenMeasured,
    /// The test covers a changed line.
    RunsChangedLine,
    /// The test covers a changed file, but none of its changed lines.
    RunsChangedFile,
}

/// Why no selection can be made, so that every test must run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Fallback {
    /// No coverage is known.
    NoCoverage,
    /// The code change is unknown.
    UnknownChange,
    /// The coverage has none of the job's tests.
    OtherTests,
    /// No source file changed.
    NoCodeChanged,
    /// All the changed code is in files that are newer than the coverage.
    OnlyNewFiles,
    /// Coverage does not show which tests use a changed file.
    NotCovered,
}

impl SelectionReason {
    /// Returns why the test is selected, in words for the user.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::StillFailing => "it failed its last run",
            Self::ChangedTest => "its own file changed",
            Self::UnknownToCoverage => "it has no recorded coverage",
            Self::FailedWhenMeasured => "it failed in the run that measured coverage",
            Self::RunsChangedLine => "it runs a changed line",
            Self::RunsChangedFile => "it runs a changed file",
        }
    }
}

impl Fallback {
    /// Returns why every test must run, in words for the user.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::NoCoverage => "no coverage is known",
            Self::UnknownChange => "the change is unknown",
            Self::OtherTests => "the coverage has none of the tests",
            Self::NoCodeChanged => "no code changed",
            Self::OnlyNewFiles => "the changed code is all in files newer than the coverage",
            Self::NotCovered => "coverage does not show which tests use a changed file",
        }
    }
}

impl Selector {
    pub(super) fn select(&self, candidates: &Candidates<'_>) -> SelectionResult {
        let tests = candidates.tests();
        let build_context = candidates.context();
        let handle = build_context.coverage.ok_or((Fallback::NoCoverage, None))?;
        let (change, mapped_change) =
            build_context.change.zip(handle.change).ok_or((Fallback::UnknownChange, None))?;
        let matched = &handle.fetch().ok_or((Fallback::NoCoverage, None))?;
        if !tests.iter().any(|&test| matched.has_test(test)) {
            return Err((Fallback::OtherTests, None));
        }
        let changed_code = &matched.changed_code(mapped_change);
        let whole = changed_code.changed_file_lines();
        let affected = changed_code.affected_lines();
        let indexes: Vec<_> =
            (0..tests.len()).filter(|&at| matched.lines(tests[at]).intersects(&whole)).collect();
        if indexes.is_empty() {
            return Err(fallback_reason(mapped_change, matched));
        }
        let untraced = untraced_file(change, &self.ignores, candidates, matched, changed_code);
        if let Some(file) = untraced {
            return Err((Fallback::NotCovered, Some(file.path.clone())));
        }
        let describe = |&index: &usize| Candidate {
            runs_changed_line: matched.lines(tests[index]).intersects(&affected),
            failures: candidates.past_failures(index).count,
            seconds: candidates.expected_seconds(index),
        };
        let described: Vec<_> = indexes.iter().map(describe).collect();
        let covering = indexes.iter().map(|&at| tests[at]);
        let activity = ActivityMatrix::of_changed_files(matched, changed_code, covering);
        let generator = &mut candidates.rng.generator();
        let front = pareto_front(&activity, &described, &self.objectives, generator);
        let mut front: Vec<_> = front.take(if self.keeps_front { usize::MAX } else { 1 }).collect();

        let mut reasons = required(candidates, matched, changed_code);
        for &at in &front[0].tests {
            reasons[indexes[at]].get_or_insert(match described[at].runs_changed_line {
                true => SelectionReason::RunsChangedLine,
                false => SelectionReason::RunsChangedFile,
            });
        }
        front.iter_mut().flat_map(|subset| &mut subset.tests).for_each(|at| *at = indexes[*at]);
        Ok(Selection { reasons, front })
    }
}

/// Returns, for each test, why it must run whatever subset the search picks, or `None` if it need
/// not. Tests that failed their last run must, or else an unrelated change would make a broken
/// build pass.
fn required(
    candidates: &Candidates<'_>,
    matched: &MatchedCoverage,
    changed_code: &ChangedCode<'_>,
) -> Vec<Option<SelectionReason>> {
    let tests = candidates.tests();
    let is_changed = candidates.context().changed_tests(tests, matched, changed_code);
    let pick = |index: usize| match is_changed.as_ref().is_some_and(|each| each[index]) {
        _ if candidates.past_failures(index).in_last_run => Some(SelectionReason::StillFailing),
        true => Some(SelectionReason::ChangedTest),
        false if matched.failed_when_measured(tests[index]) => {
            Some(SelectionReason::FailedWhenMeasured)
        }
        false => (!matched.has_test(tests[index])).then_some(SelectionReason::UnknownToCoverage),
    };
    (0..tests.len()).map(pick).collect()
}

/// Explains why no test covers a change. A file counts as code if it has the extension of a
/// measured file.
fn fallback_reason(change: &Change, matched: &MatchedCoverage) -> (Fallback, Option<String>) {
    let extensions: HashSet<_> =
        matched.coverage().files().iter().filter_map(|path| Path::new(path).extension()).collect();
    let is_code = |file: &&ChangedFile| {
        Path::new(&file.path).extension().is_some_and(|extension| extensions.contains(extension))
    };
    let mut code = change.files.iter().filter(is_code).peekable();
    match (code.peek().is_some(), code.find(|file| file.status != Some(FileStatus::Added))) {
        (false, _) => (Fallback::NoCodeChanged, None),
        (true, None) => (Fallback::OnlyNewFiles, None),
        (true, Some(old)) => (Fallback::NotCovered, Some(old.path.clone())),
    }
}

/// Finds a new or changed file that tests may use with no trace in the coverage: data, a build
/// file, a constant, or code that was not measured, such as a migration that a framework finds by
/// itself.
fn untraced_file<'a>(
    change: &'a Change,
    ignores: &PathFilter,
    candidates: &Candidates<'_>,
    matched: &MatchedCoverage,
    changed_code: &ChangedCode<'_>,
) -> Option<&'a ChangedFile> {
    let own_files = candidates.context().own_files(candidates.tests())?;
    let own_files: HashSet<_> = own_files.into_iter().flatten().map(|file| &file.path).collect();
    let mut covered = BitMask::new(matched.coverage().lines().width());
    candidates.tests().iter().for_each(|&test| _ = covered.add(matched.lines(test)));
    change.files.iter().filter(|file| !ignores(&file.path)).find(|file| {
        let name = file.path.rsplit('/').next().unwrap_or_default();
        let is_traced = changed_code.file_columns(&file.path).is_some_and(|mut lines| {
            lines.clone().any(|line| covered.contains(line))
                || !lines.any(|line| changed_code.ran_outside_tests(line))
        });
        let is_traced = is_traced && !changed_code.edits_constant(&file.path);
        // What a run leaves behind is often committed by mistake.
        let is_output = name.ends_with(".pyc") || name == ".coverage";
        name == SHARED_SETUP || !(is_traced || is_output || own_files.contains(&file.path))
    })
}
