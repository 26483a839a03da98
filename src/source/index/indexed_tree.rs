//! The parsed source files of one commit or working tree, and searches of them by term.

use foldhash::HashMap;

use super::parsed_file::ParsedFile;
use super::terms::{self, Term};
use crate::common::parallel;
use crate::source::git::TreeFile;

/// The number of slots in the filter that spares most terms a look-up.
const FILTER_SIZE: usize = 1 << 15;
/// The number of parts that a search is divided into, among threads.
const PARTS: usize = 8;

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
pub struct Postings {
    /// Each term's index in `lists`.
    indexes: HashMap<Term, usize>,
    lists: Vec<PostingList>,
}

#[derive(Clone, Default)]
struct PostingList {
    /// The number of files that have the term, listed or not.
    files: usize,
    listed: Vec<Posting>,
}

impl Postings {
    /// Returns the files that have a term, among those that the search was to list.
    pub fn of(&self, term: Term) -> &[Posting] {
        self.indexes.get(&term).map_or(&[], |&index| &self.lists[index].listed)
    }

    /// Counts all the files that have a term.
    pub fn count(&self, term: Term) -> usize {
        self.indexes.get(&term).map_or(0, |&index| self.lists[index].files)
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

    /// Counts the files that have each of these terms, and lists those for which `is_listed`, in one
    /// pass over all files.
    pub fn search(
        &self,
        terms: impl IntoIterator<Item = Term>,
        is_listed: impl Fn(usize) -> bool + Sync,
    ) -> Postings {
        let indexes: HashMap<_, _> =
            terms::distinct(terms.into_iter()).into_iter().zip(0..).collect();
        if indexes.is_empty() {
            return Postings::default();
        }
        let mut filter = [false; FILTER_SIZE];
        indexes.keys().for_each(|&term| filter[term as usize % FILTER_SIZE] = true);
        let search_part = |part: usize| {
            let mut lists = vec![PostingList::default(); indexes.len()];
            for file in part * self.files.len() / PARTS..(part + 1) * self.files.len() / PARTS {
                let is_listed = is_listed(file);
                for (term, count) in self.files[file].parsed.terms() {
                    if filter[term as usize % FILTER_SIZE]
                        && let Some(&index) = indexes.get(&term)
                    {
                        let list: &mut PostingList = &mut lists[index];
                        list.files += 1;
                        list.listed
                            .extend(is_listed.then_some(Posting { file: file as u32, count }));
                    }
                }
            }
            lists
        };
        let join = |mut all: Vec<PostingList>, next: Vec<PostingList>| {
            for (list, more) in all.iter_mut().zip(next) {
                list.files += more.files;
                list.listed.extend(more.listed);
            }
            all
        };
        let lists =
            parallel::map(0..PARTS, search_part).into_iter().reduce(join).unwrap_or_default();
        Postings { indexes, lists }
    }
}
