//! Picks the tests for a change, by MOTSD. Like a policy, it sees only a job's [`Candidates`].

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::Candidates;
use crate::coverage::{Activity, Candidate, Objectives, Reach, Touched, Tradeoff, pareto_front};
use crate::history::{ChangedFile, FileStatus, TestId};
use crate::matrix::Mask;

pub struct Selector {
    pub objectives: Objectives,
    /// Whether the rest of the Pareto front is wanted too.
    pub keeps_front: bool,
}

/// Its tests are places among the candidates.
#[derive(Debug)]
pub struct Selection {
    /// Why each test runs, if it does.
    pub picks: Vec<Option<Pick>>,
    /// The preferred subset first.
    pub front: Vec<Tradeoff<usize>>,
    /// The changed paths that no test is known to cover.
    pub uncovered: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pick {
    StillFailing,
    ChangedTest,
    UnknownToCoverage,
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
            Self::NotCovered => "no test covers the changed files",
        }
    }

    /// Code is what is named as the measured files are.
    fn of(touched: &Touched<'_>, reach: &Reach) -> Self {
        let kinds = reach.coverage().files().iter().map(|path| Path::new(path).extension());
        let kinds = foldhash::HashSet::from_iter(kinds.flatten());
        let is_code = |file: &&&ChangedFile| {
            Path::new(&file.path).extension().is_some_and(|e| kinds.contains(e))
        };
        let code = Vec::from_iter(touched.unmeasured.iter().filter(is_code));
        match touched.files().next() {
            None if code.is_empty() => Self::NoCodeChanged,
            None if code.iter().all(|file| file.status == Some(FileStatus::Added)) => {
                Self::OnlyNewFiles
            }
            _ => Self::NotCovered,
        }
    }
}

impl Selector {
    pub(super) fn select(&self, candidates: &Candidates<'_>) -> Result<Selection, Fallback> {
        let (tests, circumstances) = (candidates.tests(), candidates.circumstances());
        let recall = circumstances.coverage.ok_or(Fallback::NoCoverage)?;
        let change = recall.change.ok_or(Fallback::UnknownChange)?;
        let reach = &recall.fetch().ok_or(Fallback::NoCoverage)?;
        if !tests.iter().any(|&test| reach.knows(test)) {
            return Err(Fallback::OtherTests);
        }
        let touched = &reach.touched(change);
        let (whole, affected) = (touched.whole_files(), touched.affected_lines());
        let places =
            Vec::from_iter((0..tests.len()).filter(|&at| reach.lines(tests[at]).meets(&whole)));
        if places.is_empty() {
            return Err(Fallback::of(touched, reach));
        }
        let describe = |&place: &usize| Candidate {
            runs_changed_line: reach.lines(tests[place]).meets(&affected),
            failures: candidates.past_failures(place).count,
            seconds: candidates.expected_seconds(place),
        };
        let described = Vec::from_iter(places.iter().map(describe));
        let activity = Activity::of_files(reach, touched, places.iter().map(|&at| tests[at]));
        let front =
            pareto_front(&activity, &described, &self.objectives, &mut candidates.dice.generator());
        let mut front = Vec::from_iter(front.take(if self.keeps_front { usize::MAX } else { 1 }));

        let mut picks = required(candidates, reach);
        for &at in &front[0].tests {
            picks[places[at]].get_or_insert(match described[at].runs_changed_line {
                true => Pick::RunsChangedLine,
                false => Pick::RunsChangedFile,
            });
        }
        front.iter_mut().flat_map(|subset| &mut subset.tests).for_each(|at| *at = places[*at]);
        Ok(Selection { picks, front, uncovered: uncovered(tests, reach, touched) })
    }
}

/// The tests that run whatever the search finds. Without those that still fail, any other change
/// would make a broken build pass.
fn required(candidates: &Candidates<'_>, reach: &Reach) -> Vec<Option<Pick>> {
    let tests = candidates.tests();
    let is_changed = candidates.circumstances().changed_tests(tests);
    let pick = |place: usize| match is_changed.as_ref().is_some_and(|each| each[place]) {
        _ if candidates.past_failures(place).in_last_run => Some(Pick::StillFailing),
        true => Some(Pick::ChangedTest),
        false => (!reach.knows(tests[place])).then_some(Pick::UnknownToCoverage),
    };
    (0..tests.len()).map(pick).collect()
}

fn uncovered(tests: &[TestId], reach: &Reach, touched: &Touched<'_>) -> Vec<String> {
    let (paths, lines) = (reach.coverage().files(), reach.coverage().lines());
    let mut covered = Mask::new(lines.width());
    tests.iter().for_each(|&test| _ = covered.add(reach.lines(test)));
    let idle =
        touched.files().filter(|&file| !lines.columns_of(file).any(|line| covered.contains(line)));
    touched
        .unmeasured
        .iter()
        .map(|file| &file.path)
        .chain(idle.map(|file| &paths[file]))
        .cloned()
        .collect()
}
