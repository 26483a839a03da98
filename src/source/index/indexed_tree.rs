//! The parsed source files of one commit or working tree, and searches of them by term.

use foldhash::HashMap;

use super::parsed_file::FileFacts;
use super::segment::{FileKey, Posting, Segment};
use super::terms::Term;
use crate::source::git::TreeFile;

/// The source files of one tree. A file is known by its index in `files`.
pub struct IndexedTree<'a> {
    pub files: Vec<(TreeFile, FileFacts)>,
    /// Each segment, with the index in `files` of each of its files that the tree has.
    segments: [(&'a Segment, Vec<Option<u32>>); 2],
}

impl<'a> IndexedTree<'a> {
    /// Finds a tree's files in the segments. A file that is in neither is left out.
    pub(super) fn new(
        files: impl Iterator<Item = (TreeFile, FileKey)>,
        segments: &'a [Segment; 2],
    ) -> Self {
        let mut places = HashMap::default();
        for (segment, Segment { files, .. }) in segments.iter().enumerate() {
            places.extend(
                files
                    .iter()
                    .enumerate()
                    .map(|(index, &(key, facts))| (key, (segment, index, facts))),
            );
        }
        let segments =
            segments.each_ref().map(|segment| (segment, vec![None; segment.files.len()]));
        let mut tree = Self { files: Vec::new(), segments };
        for (file, key) in files {
            if let Some(&(segment, index, facts)) = places.get(&key) {
                tree.segments[segment].1[index] = Some(tree.files.len() as u32);
                tree.files.push((file, facts));
            }
        }
        tree
    }

    pub fn path(&self, file: usize) -> &str {
        &self.files[file].0.path
    }

    pub fn facts(&self, file: usize) -> FileFacts {
        self.files[file].1
    }

    /// Returns the indexes of the files that are likely to hold tests.
    pub fn test_files(&self) -> impl Iterator<Item = usize> {
        (0..self.files.len()).filter(|&file| self.facts(file).has_tests)
    }

    /// Returns the files that have a term, in an order that depends on when they were parsed.
    pub fn unsorted_postings(&self, term: Term) -> impl Iterator<Item = Posting> {
        self.segments.iter().flat_map(move |(segment, indexes)| {
            let in_tree =
                |Posting { file, count }| Some(Posting { file: indexes[file]? as usize, count });
            segment.postings(term).filter_map(in_tree)
        })
    }

    /// Returns the files that have a term, in order.
    pub fn postings(&self, term: Term) -> Vec<Posting> {
        let mut postings: Vec<_> = self.unsorted_postings(term).collect();
        postings.sort();
        postings
    }
}
