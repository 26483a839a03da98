//! Scores how well each file matches some terms, by BM25 (Robertson and Zaragoza, 2009).

use std::cmp::Reverse;

use foldhash::HashMap;

use super::changed_text::Query;
use crate::common::parallel;
use crate::source::index::terms::{self, Term};
use crate::source::index::{IndexedTree, Posting};

/// How far a file's length offsets its counts, which is BM25's `b`.
const LENGTH_WEIGHT: f64 = 0.75;

/// The constants of a BM25 score.
#[derive(Clone, Copy)]
pub(super) struct Constants {
    /// The count at which a term has half of its greatest weight, which is BM25's `k1`.
    saturation: f64,
    /// The power of a term's inverse document frequency.
    rarity_power: i32,
}

pub(super) const USUAL: Constants = Constants { saturation: 1.2, rarity_power: 1 };
/// These favour rare and repeated words, since most of a change's words are the language's own.
pub(super) const FOR_CODE: Constants = Constants { saturation: 3.0, rarity_power: 2 };

/// Returns the rarity of a term that is in `with_term` of `files` files.
pub(super) fn inverse_document_frequency(with_term: usize, files: usize) -> f64 {
    ((files as f64 + 1.0) / (with_term as f64 + 0.5)).ln()
}

/// Scores a tree's test files against any of the terms that it was made for.
pub(super) struct TextMatcher {
    terms: HashMap<Term, Occurrences>,
    /// Each file's length over that of the mean test file, weighted by [`LENGTH_WEIGHT`].
    lengths: Vec<f64>,
}

/// Where a term occurs.
#[derive(Default)]
struct Occurrences {
    /// The number of the tree's files that have it.
    files: usize,
    /// Those of them that are scored, and how often each has it.
    scored: Vec<(u32, f32)>,
}

impl TextMatcher {
    /// Looks up terms in a tree. Only the test files, and the `others`, are scored.
    pub(super) fn new(
        tree: &IndexedTree<'_>,
        terms: impl Iterator<Item = Term>,
        others: impl Iterator<Item = usize>,
    ) -> Self {
        let mut is_scored = vec![false; tree.files.len()];
        tree.test_files().chain(others).for_each(|file| is_scored[file] = true);
        let look_up = |term: Term| {
            let mut found = Occurrences::default();
            tree.unsorted_postings(term).for_each(|Posting { file, count }| {
                found.files += 1;
                if is_scored[file] {
                    found.scored.push((file as u32, count as f32));
                }
            });
            (term, found)
        };
        let length = |file: usize| f64::from(tree.facts(file).length);
        let mean = (tree.test_files().map(length).sum::<f64>() + 1.0)
            / (tree.test_files().count() as f64).max(1.0);
        let relative = |file| 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length(file) / mean;
        Self {
            terms: parallel::map(terms::distinct(terms), look_up).into_iter().collect(),
            lengths: (0..tree.files.len()).map(relative).collect(),
        }
    }

    /// Returns a term's inverse document frequency.
    pub(super) fn rarity(&self, term: Term) -> f64 {
        self.rarity_in(self.terms[&term].files)
    }

    /// Returns a term's rarity as a share of that of a term in just one file.
    pub(super) fn relative_rarity(&self, term: Term) -> f64 {
        self.rarity(term) / self.rarity_in(1)
    }

    fn rarity_in(&self, files: usize) -> f64 {
        inverse_document_frequency(files, self.lengths.len())
    }

    /// Returns, for each file, the rarest of these terms that it has.
    pub(super) fn rarest_in_each(&self, terms: impl Iterator<Item = Term>) -> Vec<Option<Term>> {
        let mut terms: Vec<_> = terms.collect();
        terms.sort_by_key(|term| Reverse(self.terms[term].files));
        let mut rarest = vec![None; self.lengths.len()];
        for term in terms {
            self.terms[&term]
                .scored
                .iter()
                .for_each(|&(file, _)| rarest[file as usize] = Some(term));
        }
        rarest
    }

    /// Returns each file's score.
    pub(super) fn scores(
        &self,
        query: &Query,
        Constants { saturation, rarity_power }: Constants,
    ) -> Vec<f64> {
        let mut scores = vec![0.0; self.lengths.len()];
        for &term in query {
            let weight = self.rarity(term).powi(rarity_power) * (saturation + 1.0);
            for &(file, count) in &self.terms[&term].scored {
                let count = f64::from(count);
                scores[file as usize] +=
                    weight * count / (count + saturation * self.lengths[file as usize]);
            }
        }
        scores
    }
}
