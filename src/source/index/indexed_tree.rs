//! The parsed source files of one commit or working tree, and searches of them by term.

use foldhash::HashMap;

use super::parsed_file::ParsedFile;
use super::terms::Term;
use crate::source::git::TreeFile;

/// The number of slots in the filter that spares most terms a look-up.
const FILTER_SIZE: usize = 1 << 17;

/// The source files of one tree. A file is known by its index in `files`.
pub struct IndexedTree<'a> {
    pub files: Vec<SourceFile<'a>>,
}

pub struct SourceFile<'a> {
    pub file: TreeFile,
    pub parsed: &'a ParsedFile,
}

/// A file that has some term.
#[derive(Clone, Copy)]
pub struct Posting {
    pub file: u32,
    pub count: u32,
}

/// The files that have each of some terms.
#[derive(Default)]
pub struct Postings(HashMap<Term, Vec<Posting>>);

impl Postings {
    pub fn of(&self, term: Term) -> &[Posting] {
        self.0.get(&term).map_or(&[], Vec::as_slice)
    }
}

impl IndexedTree<'_> {
    pub fn path(&self, file: usize) -> &str {
        &self.files[file].file.path
    }

    /// Returns the indexes of the files that are likely to hold tests.
    pub fn test_files(&self) -> impl Iterator<Item = usize> {
        (0..self.files.len()).filter(|&file| self.files[file].parsed.has_tests)
    }

    /// Finds the files that have these terms, in one pass over all files.
    pub fn search(&self, terms: impl IntoIterator<Item = Term>) -> Postings {
        let mut found: HashMap<_, _> = terms.into_iter().map(|term| (term, Vec::new())).collect();
        if found.is_empty() {
            return Postings::default();
        }
        let mut filter = vec![false; FILTER_SIZE];
        let filter = &mut filter[..FILTER_SIZE];
        found.keys().for_each(|&term| filter[term as usize % FILTER_SIZE] = true);
        for (SourceFile { parsed, .. }, file) in self.files.iter().zip(0..) {
            for (term, count) in
                parsed.terms().filter(|&(term, _)| filter[term as usize % FILTER_SIZE])
            {
                if let Some(postings) = found.get_mut(&term) {
                    postings.push(Posting { file, count });
                }
            }
        }
        Postings(found)
    }
}
