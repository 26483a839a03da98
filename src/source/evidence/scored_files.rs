//! Scores every file of a tree against a change, and reads the cases of the test files that match
//! best.

use std::cell::OnceCell;
use std::ops::Range;

use failfirst_engine::history::{Change, FileStatus, Signal, SourceEvidence};
use foldhash::HashMap;

use super::cases::{CaseMatch, CaseMatcher, FileCases};
use super::changed_text::ChangedText;
use super::co_change::CoChange;
use super::file_names::NameMatcher;
use super::reason::{Links, reason};
use super::references::Dependence;
use super::text_match::{FOR_CODE, TextMatcher, USUAL};
use super::{Comparison, TestEvidence};
use crate::common::parallel;
use crate::source::index::terms::Term;
use crate::source::index::{IndexedTree, LARGEST_SOURCE};

/// How many test files are read for their single cases, besides those that changed. The other
/// files' cases share their file's evidence.
const FILES_READ: usize = 40;
/// What is added to the best score before others are measured against it, so that the best of
/// several weak matches stays weak.
const WEAK_SCORE: f64 = 1.0;

/// The evidence for each file of a tree.
pub(super) struct ScoredFiles<'a> {
    tree: &'a IndexedTree<'a>,
    change: &'a Change,
    changed: &'a ChangedText,
    matcher: &'a TextMatcher,
    /// The rarest changed function that each file names.
    calls: Vec<Option<Term>>,
    names: NameMatcher<'a>,
    co_change: CoChange,
    dependence: Vec<Dependence<'a>>,
    /// Each file's value of the signals that are a share of the best.
    shares: Vec<(Signal, Vec<f64>)>,
    cases: HashMap<usize, FileCases>,
    /// The best scores among the cases of the files that did not change.
    best_case: CaseMatch,
    /// The evidence for each whole file, worked out when one of its tests is first asked about.
    whole_files: Vec<OnceCell<(SourceEvidence, Links<'a>)>>,
}

impl<'a> ScoredFiles<'a> {
    pub(super) fn new(
        &Comparison { repo, change, .. }: &Comparison<'a>,
        tree: &'a IndexedTree<'a>,
        changed: &'a ChangedText,
        matcher: &'a TextMatcher,
        dependence: Vec<Dependence<'a>>,
        co_change: CoChange,
    ) -> Self {
        // A changed file matches itself far better than any other does, so it sets no standard.
        let (edited, unedited): (Vec<_>, Vec<_>) =
            tree.test_files().partition(|&file| change.file(tree.path(file)).is_some());
        let of_best = |mut scores: Vec<f64>, weak: f64| {
            let best = unedited.iter().map(|&file| scores[file]).fold(0.0, f64::max) + weak;
            scores.iter_mut().for_each(|score| *score /= best);
            scores
        };
        let flows = dependence.iter().map(|file| file.flow).collect();
        let mut shares = vec![
            (Signal::Bm25, of_best(matcher.scores(&changed.diff, USUAL), WEAK_SCORE)),
            (Signal::Flow, of_best(flows, WEAK_SCORE / tree.files.len() as f64)),
        ];
        for (signal, query) in [
            (Signal::ChangedLines, &changed.lines),
            (Signal::NearbyLines, &changed.nearby_lines),
            (Signal::FunctionBodies, &changed.function_bodies),
            (Signal::FunctionNames, &changed.function_names),
            (Signal::Strings, &changed.strings),
            (Signal::FileNames, &changed.file_names),
        ] {
            shares.push((signal, of_best(matcher.scores(query, FOR_CODE), WEAK_SCORE)));
        }

        let total = |file: usize| shares.iter().map(|(_, each)| each[file]).sum::<f64>();
        let mut best: Vec<_> = unedited.into_iter().map(|file| (total(file), file)).collect();
        best.sort_by(|one, other| other.0.total_cmp(&one.0));
        let best = best.into_iter().take_while(|&(total, _)| total > 0.0).take(FILES_READ);
        let best: Vec<_> = best.map(|(_, file)| file).collect();
        let case_matcher = CaseMatcher::new(changed, matcher);
        let read =
            |&file: &usize| Some((file, repo.text(&tree.files[file].0, LARGEST_SOURCE).ok()?));
        let match_file = |(file, text): (usize, String)| {
            (file, case_matcher.match_file(&text, &edited_lines(change, tree.path(file))))
        };
        let cases: HashMap<_, _> =
            parallel::map(best.iter().chain(&edited).filter_map(read), match_file)
                .into_iter()
                .collect();
        let best_cases = best.iter().filter_map(|file| Some(cases.get(file)?.best));
        let best_case =
            best_cases.fold(CaseMatch::default(), |one, other| case_matcher.best_of(one, other));
        let names = NameMatcher::new(tree, change, changed);
        Self {
            tree,
            change,
            changed,
            matcher,
            calls: matcher.rarest_in_each(changed.functions.keys().copied()),
            names,
            co_change,
            dependence,
            shares,
            cases,
            best_case,
            whole_files: vec![OnceCell::new(); tree.files.len()],
        }
    }

    /// Returns the evidence for the test that a file declares with one of these names or, with no
    /// names, for the whole file.
    pub(super) fn of_test(&self, file: usize, declarations: &[Term]) -> TestEvidence {
        let (mut evidence, links) = *self.whole_files[file].get_or_init(|| self.of_file(file));
        if declarations.is_empty() {
            return TestEvidence { evidence, reason: reason(&evidence, links) };
        }
        let declared =
            declarations.iter().find_map(|name| self.cases.get(&file)?.by_name.get(name));
        let own = declared.copied().unwrap_or_default();
        let is_added = own.is_added || evidence.get(Signal::Added) > 0.0;
        let (function, rarity) = self.function(own.calls);
        evidence.set(Signal::Calls, rarity);
        evidence.set(Signal::CaseText, own.text / (self.best_case.text + WEAK_SCORE));
        evidence.set(Signal::CaseName, own.name / (self.best_case.name + WEAK_SCORE));
        evidence.set(Signal::Edited, (own.is_edited || is_added).into());
        evidence.set(Signal::Added, is_added.into());
        TestEvidence { evidence, reason: reason(&evidence, Links { function, ..links }) }
    }

    fn of_file(&self, file: usize) -> (SourceEvidence, Links<'a>) {
        let path = self.tree.path(file);
        let edit = self.change.file(path);
        let (function, rarity) = self.function(self.calls[file]);
        let reference = self.dependence[file].nearest;
        let name = self.names.match_file(path);
        let (namesake, likeness) = name.likest.unzip();
        let best_case = self.cases.get(&file).map(|cases| cases.best).unwrap_or_default();

        let mut evidence = SourceEvidence::default();
        self.shares.iter().for_each(|(signal, each)| evidence.set(*signal, each[file]));
        for (signal, value) in [
            (Signal::Calls, rarity),
            (Signal::Closeness, reference.map_or(0.0, |(steps, _)| f64::from(steps).recip())),
            (Signal::NameLikeness, likeness.unwrap_or(0.0)),
            (Signal::NameInChange, name.share_in_change),
            (Signal::BestCaseName, best_case.name / (self.best_case.name + WEAK_SCORE)),
            (Signal::CoChange, self.co_change.share(path)),
            (Signal::FileEdited, edit.is_some().into()),
            (Signal::Edited, edit.is_some().into()),
            (Signal::Added, edit.is_some_and(|edit| edit.status == Some(FileStatus::Added)).into()),
        ] {
            evidence.set(signal, value);
        }
        (evidence, Links { function, reference, namesake })
    }

    /// Returns the name of a changed function, and how rare that name is.
    fn function(&self, term: Option<Term>) -> (Option<&'a str>, f64) {
        let name = term.map(|term| self.changed.functions[&term].as_str());
        (name, term.map_or(0.0, |term| self.matcher.relative_rarity(term)))
    }
}

/// Returns the lines of a file that a change added or replaced, in order.
fn edited_lines(change: &Change, path: &str) -> Vec<Range<u32>> {
    let hunks = change.file(path).and_then(|file| file.hunks.as_ref());
    hunks.into_iter().flatten().map(|hunk| hunk.new_range()).collect()
}
