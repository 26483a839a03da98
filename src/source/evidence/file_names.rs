//! Compares the names of test files with the changed files' names, and with the changed code.

use std::collections::BTreeMap;

use failfirst_engine::history::Change;
use foldhash::HashMap;

use super::changed_text::ChangedText;
use super::text_match::inverse_document_frequency;
use crate::source::index::IndexedTree;
use crate::source::index::file_roles::{Content, is_named_as_test, is_test_word, module_name};
use crate::source::index::terms::{self, Term};

/// How one file's name matches a change.
pub(super) struct NameMatch<'a> {
    /// The changed file whose name is most like it, and their cosine similarity.
    pub(super) likest: Option<(&'a str, f64)>,
    /// The weighted share of its words that are in or near the changed code.
    pub(super) share_in_change: f64,
}

/// Matches file names against one change. A word weighs more if few test files' names have it.
pub(super) struct NameMatcher<'a> {
    test_files: usize,
    /// For each word, the number of test files whose names have it.
    counts: HashMap<Term, usize>,
    /// For each word, the changed files whose names have it, each with the [`length`] of its name.
    changed_with: HashMap<Term, Vec<(&'a str, f64)>>,
    text: &'a ChangedText,
}

impl<'a> NameMatcher<'a> {
    pub(super) fn new(tree: &IndexedTree<'_>, change: &'a Change, text: &'a ChangedText) -> Self {
        let mut counts: HashMap<Term, usize> = HashMap::default();
        for word in tree.test_files().flat_map(|file| name_words(tree.path(file))) {
            *counts.entry(word).or_default() += 1;
        }
        let test_files = tree.test_files().count();
        let mut matcher = Self { test_files, counts, changed_with: HashMap::default(), text };
        for path in change.files.iter().map(|file| file.path.as_str()) {
            if Content::of(path) != Content::Other && !is_named_as_test(path) {
                let words = matcher.weighted_words(path);
                let length = length(&words);
                for &(word, _) in &words {
                    matcher.changed_with.entry(word).or_default().push((path, length));
                }
            }
        }
        matcher
    }

    fn weighted_words(&self, path: &str) -> Vec<(Term, f64)> {
        let count = |word| self.counts.get(&word).copied().unwrap_or(0);
        let weighted = |word| (word, inverse_document_frequency(count(word), self.test_files));
        name_words(path).into_iter().map(weighted).collect()
    }

    pub(super) fn match_file(&self, path: &str) -> NameMatch<'a> {
        let words = self.weighted_words(path);
        let length = length(&words);
        let mut cosines: BTreeMap<&str, f64> = BTreeMap::new();
        for &(word, weight) in &words {
            for &(changed, changed_length) in self.changed_with.get(&word).into_iter().flatten() {
                *cosines.entry(changed).or_default() += weight.powi(2) / (length * changed_length);
            }
        }
        let queries = [&self.text.lines, &self.text.nearby_lines, &self.text.function_bodies];
        let found =
            words.iter().filter(|(word, _)| queries.iter().any(|query| query.contains(word)));
        let total: f64 = words.iter().map(|(_, weight)| weight).sum();
        NameMatch {
            likest: cosines.into_iter().max_by(|one, other| one.1.total_cmp(&other.1)),
            share_in_change: found.map(|(_, weight)| weight).sum::<f64>() / (total + 1.0),
        }
    }
}

/// Returns the Euclidean length of a name's vector of weights.
fn length(words: &[(Term, f64)]) -> f64 {
    words.iter().map(|(_, weight)| weight.powi(2)).sum::<f64>().sqrt()
}

/// Returns the distinct words of a file's name, without those such as `test`.
fn name_words(path: &str) -> Vec<Term> {
    let words = terms::split_words(module_name(path)).filter(|word| !is_test_word(word));
    terms::distinct(words.flat_map(terms::words))
}
