//! Measures how close a test is to a change, by comparing the test's name with the changed paths.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::name_tokens::{Part, Term, TokenCache, Tokens};
use crate::history::{Change, ChangedFile, FileStatus, TestId};

/// How close one test is to a change, judged by the test's name and the changed paths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Proximity {
    /// The TF-IDF cosine between the test's name and the changed paths, from 0 to 1.
    pub similarity: f64,
    /// Whether the change adds, edits or renames the test's own source file.
    pub is_own_file_changed: bool,
    /// Whether the change adds the test's own file. `None` if that file changed, but it is not
    /// known how.
    pub is_own_file_added: Option<bool>,
    /// The number of steps through the folder tree from the test to the nearest changed file.
    /// `None` if no file changed.
    pub distance: Option<u32>,
}

impl Proximity {
    /// Returns each test's proximity to a change, with `None` for a test whose name has no letters.
    /// `tests` must be all those of a job, since the weights of words depend on them.
    pub fn of_each(tests: &[TestId], change: &Change, tokens: &TokenCache) -> Vec<Option<Self>> {
        let mut words = Vec::new();
        let mut own_files = TestFiles::default();
        let mut tree = PathTree::default();
        for file in &change.files {
            let (mut path, stem) = without_extension(file);
            words.append(&mut path.words);
            own_files.add(file, &path.parts, stem);
            tree.add(&path.parts);
        }
        words.sort_unstable();
        let names: Vec<_> = tests.iter().map(|&test| tokens.of(test)).collect();
        let similarity = cosine_to(&words, &names);
        let proximity = |name: &Tokens| {
            let own = own_files.find(&name.parts);
            let is_added = |file: &ChangedFile| Some(file.status? == FileStatus::Added);
            Self {
                similarity: similarity(&name.words),
                is_own_file_changed: own.is_some(),
                is_own_file_added: own.map_or(Some(false), is_added),
                distance: tree.distance(&name.parts),
            }
        };
        names.iter().map(|name| name.map(proximity)).collect()
    }
}

/// Splits a file's path into words and into components (`parts`), and drops the extension from the
/// components only. Also returns how many of the last components make up the file's name.
fn without_extension(file: &ChangedFile) -> (Tokens, usize) {
    let mut path = Tokens::of(&file.path);
    let name = file.path.rsplit('/').next().unwrap_or_default();
    let count = |text: &str| Tokens::of(text).parts.len();
    let extension = name.rsplit_once('.').map_or(0, |(_, extension)| count(extension));
    path.parts.truncate(path.parts.len() - extension);
    (path, count(name) - extension)
}

/// Returns a function from a test's name to its cosine similarity with the change, using
/// scikit-learn's default TF-IDF. The documents are the names and the change, each a sorted list of
/// words.
fn cosine_to(change: &[Term], names: &[Option<&Tokens>]) -> impl Fn(&[Term]) -> f64 + use<> {
    fn counted(words: &[Term]) -> impl Iterator<Item = (Term, f64)> {
        words.chunk_by(Term::eq).map(|same| (same[0], same.len() as f64))
    }
    // Each word's inverse document frequency, and its weight in the change.
    let mut weights = HashMap::<Term, (f64, f64)>::default();
    weights.reserve(2 * names.len() + change.len());
    let mut documents = 0.0;
    for document in names.iter().flatten().map(|name| &name.words[..]).chain([change]) {
        documents += 1.0;
        counted(document).for_each(|(word, _)| weights.entry(word).or_default().0 += 1.0);
    }
    weights.values_mut().for_each(|(idf, _)| *idf = ((1.0 + documents) / (1.0 + *idf)).ln() + 1.0);
    let mut change_square = 0.0;
    for (word, count) in counted(change) {
        let (idf, weight) = weights.entry(word).or_default();
        *weight = count * *idf;
        change_square += *weight * *weight;
    }
    move |name| {
        let mut product = 0.0;
        let mut square = 0.0;
        for (word, count) in counted(name) {
            let (idf, in_change) = weights[&word];
            product += count * idf * in_change;
            square += (count * idf).powi(2);
        }
        if product > 0.0 { product / (square * change_square).sqrt() } else { 0.0 }
    }
}

/// The changed files that look like test files, indexed by the name parts that a test in each would
/// have.
#[derive(Default)]
pub(super) struct TestFiles<'a> {
    /// The changed test files, keyed by parent folder and file name. Such a key may match anywhere
    /// in a test's name.
    with_folder: HashMap<Vec<Term>, &'a ChangedFile>,
    /// The changed test files, keyed by file name alone. Such a key may match only the start of a
    /// test's name, as when the test has no package.
    alone: HashMap<Vec<Term>, &'a ChangedFile>,
    /// The distinct lengths, in path components, of the keys in `with_folder` and `alone`.
    lengths: BTreeSet<usize>,
}

impl<'a> TestFiles<'a> {
    pub(super) fn of(change: &'a Change) -> Self {
        let mut files = Self::default();
        for file in &change.files {
            let (path, stem) = without_extension(file);
            files.add(file, &path.parts, stem);
        }
        files
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lengths.is_empty()
    }

    /// Indexes a file if it may hold tests. The last `stem` of its path's `parts` are the file's
    /// own name.
    fn add(&mut self, file: &'a ChangedFile, parts: &[Part], stem: usize) {
        let may_hold_tests = stem > 0 && parts.iter().any(Part::has_test_word);
        if !may_hold_tests || file.status == Some(FileStatus::Deleted) {
            return;
        }
        // Go names a test by its folder, and not by its file.
        let is_go = file.path.ends_with("_test.go");
        let (parts, stem) = if is_go { (&parts[..parts.len() - stem], 1) } else { (parts, stem) };
        for (keys, length) in [(&mut self.with_folder, stem + 1), (&mut self.alone, stem)] {
            let key = whole_terms(&parts[parts.len().saturating_sub(length)..]);
            self.lengths.extend((!key.is_empty()).then_some(key.len()));
            keys.insert(key, file);
        }
    }

    /// Returns the changed file that holds the test with this name, preferring the longest match.
    pub(super) fn find(&self, name: &[Part]) -> Option<&'a ChangedFile> {
        self.lengths.first()?;
        let name = whole_terms(name);
        self.lengths.iter().rev().find_map(|&length| {
            let with_folder = name.windows(length).find_map(|key| self.with_folder.get(key));
            with_folder.or_else(|| self.alone.get(name.get(..length)?)).copied()
        })
    }
}

fn whole_terms(parts: &[Part]) -> Vec<Term> {
    parts.iter().map(|part| part.whole).collect()
}

/// The folders and files of the changed paths, for measuring a test's distance to them. Tests and
/// sources are under different roots, so a folder or file is identified by its name alone, not by
/// its full path.
#[derive(Default)]
struct PathTree {
    /// For each folder or file, the fewest steps from it down to a changed file.
    below: HashMap<Term, u32>,
    /// The fewest steps from the root down to a changed file.
    below_root: Option<u32>,
}

impl PathTree {
    fn add(&mut self, path: &[Part]) {
        let mut steps = 0;
        for target in path.iter().rev().filter_map(|part| part.target) {
            let least = self.below.entry(target).or_insert(steps);
            *least = steps.min(*least);
            steps += 1;
        }
        self.below_root = Some(self.below_root.map_or(steps, |least| steps.min(least)));
    }

    /// Returns the fewest steps through the folder tree from the test with this name to a changed
    /// file, going up and then down. Returns `None` if no file changed.
    fn distance(&self, name: &[Part]) -> Option<u32> {
        // The parts after `test_foo` or `FooTest` name things inside that file.
        let file = name.iter().position(|part| part.target.is_some() && part.has_test_word());
        let parts = name[..file.map_or(name.len(), |file| file + 1)].iter().rev();
        let below = parts.filter_map(|part| part.target).map(|target| self.below.get(&target));
        let steps_down = below.chain([self.below_root.as_ref()]);
        steps_down.zip(0..).filter_map(|(down, up)| Some(up + down?)).min()
    }
}
