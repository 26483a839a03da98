//! Picks the tests for a change, by MOTSD. Like a policy, it sees only a job's [`Candidates`].

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::Candidates;
use crate::coverage::{Activity, Candidate, Objectives, Reach, Touched, Tradeoff, pareto_front};
use crate::history::{Change, ChangedFile, FileStatus};
use crate::matrix::Mask;

/// pytest applies it to every test below it, with no line of theirs to show that.
const SHARED_SETUP: &str = "conftest.py";

/// Says whether a changed file is no reason to run every test.
pub type PathFilter = Arc<dyn Fn(&str) -> bool + Send + Sync>;

pub struct Selector {
    pub objectives: Objectives,
    /// Whether the rest of the Pareto front is wanted too.
    pub keeps_front: bool,
    pub ignores: PathFilter,
}

/// Its tests are places among the candidates.
#[derive(Debug)]
pub struct Selection {
    /// Why each test runs, if it does.
    pub picks: Vec<Option<Pick>>,
    /// The preferred subset first.
    pub front: Vec<Tradeoff<usize>>,
}

/// With the changed path that is to blame, if one is.
pub type Picked = Result<Selection, (Fallback, Option<String>)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pick {
    StillFailing,
    ChangedTest,
    UnknownToCoverage,
    FailedWhenMeasured,
    RunsChangedLine,
    RunsChangedFile,
}

/// Why no tests can be picked, so that all must run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fallback {
    NoCoverage,
    UnknownChange,
    OtherTests,
    NoCodeChanged,
    OnlyNewFiles,
    NotCovered,
}

impl Pick {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::StillFailing => "it failed its last run",
            Self::ChangedTest => "its own file changed",
            Self::UnknownToCoverage => "the coverage lacks it",
            Self::FailedWhenMeasured => "it failed when it was measured",
            Self::RunsChangedLine => "it runs a changed line",
            Self::RunsChangedFile => "it runs a changed file",
        }
    }
}

impl Fallback {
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
    pub(super) fn select(&self, candidates: &Candidates<'_>) -> Picked {
        let tests = candidates.tests();
        let circumstances = candidates.circumstances();
        let recall = circumstances.coverage.ok_or((Fallback::NoCoverage, None))?;
        let (change, carried) =
            circumstances.change.zip(recall.change).ok_or((Fallback::UnknownChange, None))?;
        let reach = &recall.fetch().ok_or((Fallback::NoCoverage, None))?;
        if !tests.iter().any(|&test| reach.knows(test)) {
            return Err((Fallback::OtherTests, None));
        }
        let touched = &reach.touched(carried);
        let whole = touched.whole_files();
        let affected = touched.affected_lines();
        let places: Vec<_> =
            (0..tests.len()).filter(|&at| reach.lines(tests[at]).meets(&whole)).collect();
        if places.is_empty() {
            return Err(why_none(carried, reach));
        }
        if let Some(file) = unaccounted(change, &self.ignores, candidates, reach, touched) {
            return Err((Fallback::NotCovered, Some(file.path.clone())));
        }
        let describe = |&place: &usize| Candidate {
            runs_changed_line: reach.lines(tests[place]).meets(&affected),
            failures: candidates.past_failures(place).count,
            seconds: candidates.expected_seconds(place),
        };
        let described: Vec<_> = places.iter().map(describe).collect();
        let activity = Activity::of_files(reach, touched, places.iter().map(|&at| tests[at]));
        let front =
            pareto_front(&activity, &described, &self.objectives, &mut candidates.dice.generator());
        let mut front: Vec<_> = front.take(if self.keeps_front { usize::MAX } else { 1 }).collect();

        let mut picks = required(candidates, reach, touched);
        for &at in &front[0].tests {
            picks[places[at]].get_or_insert(match described[at].runs_changed_line {
                true => Pick::RunsChangedLine,
                false => Pick::RunsChangedFile,
            });
        }
        front.iter_mut().flat_map(|subset| &mut subset.tests).for_each(|at| *at = places[*at]);
        Ok(Selection { picks, front })
    }
}

/// The tests that run whatever the search finds. Without those that still fail, any other change
/// would make a broken build pass.
fn required(
    candidates: &Candidates<'_>,
    reach: &Reach,
    touched: &Touched<'_>,
) -> Vec<Option<Pick>> {
    let tests = candidates.tests();
    let is_changed = candidates.circumstances().changed_tests(tests, reach, touched);
    let pick = |place: usize| match is_changed.as_ref().is_some_and(|each| each[place]) {
        _ if candidates.past_failures(place).in_last_run => Some(Pick::StillFailing),
        true => Some(Pick::ChangedTest),
        false if reach.was_cut_short(tests[place]) => Some(Pick::FailedWhenMeasured),
        false => (!reach.knows(tests[place])).then_some(Pick::UnknownToCoverage),
    };
    (0..tests.len()).map(pick).collect()
}

/// Of a change that no test covers. Code is what is named as the measured files are.
fn why_none(carried: &Change, reach: &Reach) -> (Fallback, Option<String>) {
    let kinds: HashSet<_> =
        reach.coverage().files().iter().filter_map(|path| Path::new(path).extension()).collect();
    let is_code = |file: &&ChangedFile| {
        Path::new(&file.path).extension().is_some_and(|kind| kinds.contains(kind))
    };
    let mut code = carried.files.iter().filter(is_code).peekable();
    match (code.peek().is_some(), code.find(|file| file.status != Some(FileStatus::Added))) {
        (false, _) => (Fallback::NoCodeChanged, None),
        (true, None) => (Fallback::OnlyNewFiles, None),
        (true, Some(old)) => (Fallback::NotCovered, Some(old.path.clone())),
    }
}

/// A new or changed file that tests may use with no trace in the coverage: data, a build file, a
/// constant, or code that was not measured, such as a migration that a framework finds by itself.
fn unaccounted<'a>(
    change: &'a Change,
    ignores: &PathFilter,
    candidates: &Candidates<'_>,
    reach: &Reach,
    touched: &Touched<'_>,
) -> Option<&'a ChangedFile> {
    let own_files = candidates.circumstances().own_files(candidates.tests())?;
    let own_files: HashSet<_> = own_files.into_iter().flatten().map(|file| &file.path).collect();
    let mut covered = Mask::new(reach.coverage().lines().width());
    candidates.tests().iter().for_each(|&test| _ = covered.add(reach.lines(test)));
    change.files.iter().filter(|file| !ignores(&file.path)).find(|file| {
        let name = file.path.rsplit('/').next().unwrap_or_default();
        let is_traced = touched.lines_of(&file.path).is_some_and(|mut lines| {
            lines.clone().any(|line| covered.contains(line))
                || !lines.any(|line| touched.ran_outside(line))
        });
        let is_traced = is_traced && !touched.edits_constant(&file.path);
        // What a run leaves behind is often committed by mistake.
        let is_output = name.ends_with(".pyc") || name == ".coverage";
        name == SHARED_SETUP || !(is_traced || is_output || own_files.contains(&file.path))
    })
}
