//! The parsed source files of one commit or working tree, and searches of them by term.

use foldhash::HashMap;

use super::parsed_file::ParsedFile;
use super::terms::Term;
use crate::common::parallel;
use crate::source::git::TreeFile;

/// The number of slots in the filter that spares most terms a look-up.
const FILTER_SIZE: usize = 1 << 15;
/// The number of files that one thread searches at a time.
const FILES_PER_PART: usize = 2048;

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
        let mut filter = [false; FILTER_SIZE];
        found.keys().for_each(|&term| filter[term as usize % FILTER_SIZE] = true);
        let search_part = |(files, first): (&[SourceFile<'_>], u32)| {
            let mut hits = Vec::new();
            for (SourceFile { parsed, .. }, file) in files.iter().zip(first..) {
                for (term, count) in parsed.terms() {
                    if filter[term as usize % FILTER_SIZE] {
                        hits.push((term, Posting { file, count }));
                    }
                }
            }
            hits
        };
        let parts = self.files.chunks(FILES_PER_PART).zip((0..).step_by(FILES_PER_PART));
        for (term, posting) in parallel::map(parts, search_part).into_iter().flatten() {
            found.entry(term).and_modify(|postings| postings.push(posting));
        }
        Postings(found)
    }
}
