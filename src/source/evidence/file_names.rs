//! Compares the names of test files with the changed files' names, and with the changed code.

use failfirst_engine::history::Change;
use foldhash::HashMap;

use super::changed_text::ChangedText;
use crate::source::index::IndexedTree;
use crate::source::index::file_roles::{Content, is_named_as_test, is_test_word, module_name};
use crate::source::index::terms::{self, Term};

/// Weighs the words of file names by how few test files have them.
pub(super) struct NameMatcher<'a> {
    test_files: f64,
    /// For each word, the number of test files whose names have it.
    counts: HashMap<Term, f64>,
    /// The changed files' paths, each with the length of its name's vector of weights.
    changed: Vec<(&'a str, f64)>,
    /// For each word, the indexes in `changed` of the files whose names have it.
    changed_with: HashMap<Term, Vec<usize>>,
}

impl<'a> NameMatcher<'a> {
    pub(super) fn new(tree: &IndexedTree<'_>, change: &'a Change) -> Self {
        let mut counts: HashMap<Term, f64> = HashMap::default();
        for word in tree.test_files().flat_map(|file| name_words(tree.path(file))) {
            *counts.entry(word).or_default() += 1.0;
        }
        let test_files = tree.test_files().count() as f64;
        let mut matcher =
            Self { test_files, counts, changed: Vec::new(), changed_with: HashMap::default() };
        let paths = change.files.iter().map(|file| file.path.as_str());
        for path in
            paths.filter(|path| Content::of(path) != Content::Other && !is_named_as_test(path))
        {
            let words = name_words(path);
            words.iter().for_each(|&word| {
                matcher.changed_with.entry(word).or_default().push(matcher.changed.len())
            });
            matcher.changed.push((path, matcher.length(&words)));
        }
        matcher
    }

    fn weight(&self, word: Term) -> f64 {
        ((self.test_files + 1.0) / (self.counts.get(&word).unwrap_or(&0.0) + 0.5)).ln()
    }

    fn length(&self, words: &[Term]) -> f64 {
        words.iter().map(|&word| self.weight(word).powi(2)).sum::<f64>().sqrt()
    }

    /// Returns the changed file whose name is most like that of `path`, and their cosine similarity.
    pub(super) fn likest(&self, path: &str) -> Option<(&'a str, f64)> {
        let words = name_words(path);
        let mut products: HashMap<usize, f64> = HashMap::default();
        for &word in &words {
            for &changed in self.changed_with.get(&word).into_iter().flatten() {
                *products.entry(changed).or_default() += self.weight(word).powi(2);
            }
        }
        let length = self.length(&words);
        let cosine = |(changed, product): (usize, f64)| {
            let (path, other_length) = self.changed[changed];
            (path, product / (length * other_length))
        };
        products
            .into_iter()
            .map(cosine)
            .max_by(|one, other| one.1.total_cmp(&other.1).then(other.0.cmp(one.0)))
    }

    /// Returns the weighted share of the words in a file's name that are in or near the changed code.
    pub(super) fn share_in(&self, path: &str, text: &ChangedText) -> f64 {
        let queries = [&text.lines, &text.nearby_lines, &text.function_bodies];
        let words = name_words(path);
        let found = words.iter().filter(|word| queries.iter().any(|query| query.contains(word)));
        let weight = |&word: &Term| self.weight(word);
        found.map(weight).sum::<f64>() / (words.iter().map(weight).sum::<f64>() + 1.0)
    }
}

/// Returns the distinct words of a file's name, without those such as `test`.
fn name_words(path: &str) -> Vec<Term> {
    let words = terms::split_words(module_name(path)).filter(|word| !is_test_word(word));
    terms::distinct(words.flat_map(terms::words))
}
