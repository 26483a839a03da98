//! How near a test is to a change, going by names alone.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::spelling::{Part, Spelling, Spellings, Term};
use crate::history::{Change, ChangedFile, FileStatus, TestId};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nearness {
    /// From 0 to 1.
    pub similarity: f64,
    pub is_own_file_changed: bool,
    /// None if the change does not say how its own file changed.
    pub is_own_file_added: Option<bool>,
    /// None if no file changed.
    pub distance: Option<u32>,
}

impl Nearness {
    /// `tests` are all those of a job. One that has only a number gets none.
    pub fn of_each(
        tests: &[TestId],
        change: &Change,
        spellings: &Spellings<'_>,
    ) -> Vec<Option<Self>> {
        let mut words = Vec::new();
        let mut own_files = TestFiles::default();
        let mut tree = Tree::default();
        for file in &change.files {
            let (mut path, stem) = without_extension(file);
            words.append(&mut path.words);
            own_files.add(file, &path.parts, stem);
            tree.add(&path.parts);
        }
        words.sort_unstable();
        let names: Vec<_> = tests.iter().map(|&test| spellings.of(test)).collect();
        let similarity = cosine_to(&words, names.iter().flatten().map(|name| &name.words[..]));
        let nearness = |name: &Spelling| {
            let own = own_files.find(&name.parts);
            Self {
                similarity: similarity(&name.words),
                is_own_file_changed: own.is_some(),
                is_own_file_added: own
                    .map_or(Some(false), |file| Some(file.status? == FileStatus::Added)),
                distance: tree.distance(&name.parts),
            }
        };
        names.iter().map(|name| name.map(nearness)).collect()
    }
}

/// For each test, the one among `files` that holds it.
pub(super) fn own_files<'a>(
    tests: &[TestId],
    files: &'a [ChangedFile],
    spellings: &Spellings<'_>,
) -> Vec<Option<&'a ChangedFile>> {
    let mut own_files = TestFiles::default();
    for file in files {
        let (path, stem) = without_extension(file);
        own_files.add(file, &path.parts, stem);
    }
    // Most changes have no such file, and spelling the names takes time.
    let find = |&test: &TestId| {
        own_files.lengths.first().and_then(|_| own_files.find(&spellings.of(test)?.parts))
    };
    tests.iter().map(find).collect()
}

/// Only its parts lack the extension. Also gives how many of them are the file's own name.
fn without_extension(file: &ChangedFile) -> (Spelling, usize) {
    let mut path = Spelling::of(&file.path);
    let name = file.path.rsplit('/').next().unwrap_or_default();
    let count = |text: &str| Spelling::of(text).parts.len();
    let extension = name.rsplit_once('.').map_or(0, |(_, extension)| count(extension));
    path.parts.truncate(path.parts.len() - extension);
    (path, count(name) - extension)
}

/// TF-IDF as scikit-learn has it by default. The documents are the names and the change, and each is
/// a sorted list of words.
fn cosine_to<'a>(
    change: &'a [Term],
    names: impl Iterator<Item = &'a [Term]>,
) -> impl Fn(&[Term]) -> f64 {
    fn counted(words: &[Term]) -> impl Iterator<Item = (Term, f64)> {
        words.chunk_by(Term::eq).map(|same| (same[0], same.len() as f64))
    }
    // Each word's inverse document frequency, and its weight in the change.
    let mut weights = HashMap::<Term, (f64, f64)>::default();
    let mut documents = 0.0;
    for document in names.chain([change]) {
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

/// The changed files that look like tests', by the parts that the name of a test in them would have.
#[derive(Default)]
struct TestFiles<'a> {
    /// The folder and the file, anywhere in a name.
    with_folder: HashMap<Vec<Term>, &'a ChangedFile>,
    /// The file alone, at the start of a name that has no package.
    alone: HashMap<Vec<Term>, &'a ChangedFile>,
    lengths: BTreeSet<usize>,
}

impl<'a> TestFiles<'a> {
    /// The last `stem` parts are the file's own name.
    fn add(&mut self, file: &'a ChangedFile, parts: &[Part], stem: usize) {
        let may_hold_tests = stem > 0 && parts.iter().any(Part::speaks_of_tests);
        if !may_hold_tests || file.status == Some(FileStatus::Deleted) {
            return;
        }
        // Go names a test by its folder, and not by its file.
        let (parts, stem) = if file.path.ends_with("_test.go") {
            (&parts[..parts.len() - stem], 1)
        } else {
            (parts, stem)
        };
        for (keys, length) in [(&mut self.with_folder, stem + 1), (&mut self.alone, stem)] {
            let key = wholes(&parts[parts.len().saturating_sub(length)..]);
            self.lengths.extend((!key.is_empty()).then_some(key.len()));
            keys.insert(key, file);
        }
    }

    fn find(&self, name: &[Part]) -> Option<&'a ChangedFile> {
        self.lengths.first()?;
        let name = wholes(name);
        self.lengths.iter().rev().find_map(|&length| {
            let with_folder = name.windows(length).find_map(|key| self.with_folder.get(key));
            with_folder.or_else(|| self.alone.get(name.get(..length)?)).copied()
        })
    }
}

fn wholes(parts: &[Part]) -> Vec<Term> {
    parts.iter().map(|part| part.whole).collect()
}

/// Tests and sources lie under different roots, so a folder or a file goes by its name alone.
#[derive(Default)]
struct Tree {
    /// From each, and from the root, the fewest steps down to a changed file.
    below: HashMap<Term, u32>,
    below_root: Option<u32>,
}

impl Tree {
    fn add(&mut self, path: &[Part]) {
        let mut steps = 0;
        for subject in path.iter().rev().filter_map(|part| part.subject) {
            self.below
                .entry(subject)
                .and_modify(|least| *least = steps.min(*least))
                .or_insert(steps);
            steps += 1;
        }
        self.below_root = Some(self.below_root.map_or(steps, |least| steps.min(least)));
    }

    fn distance(&self, name: &[Part]) -> Option<u32> {
        // What follows `test_foo` or `FooTest` lies inside its file.
        let file = name.iter().position(|part| part.subject.is_some() && part.speaks_of_tests());
        let subjects = name[..file.map_or(name.len(), |file| file + 1)].iter().rev();
        let below =
            subjects.filter_map(|part| part.subject).map(|subject| self.below.get(&subject));
        below
            .chain([self.below_root.as_ref()])
            .zip(0..)
            .filter_map(|(down, up)| Some(up + down?))
            .min()
    }
}
