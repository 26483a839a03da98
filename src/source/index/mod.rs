//! The source index: the identifiers of each file in a commit or the working tree, and the files
//! that earlier commits changed.
//!
//! It works in any language, since it knows only identifiers and indentation. Each version of a file
//! is parsed once, and kept as hashes, so a build costs only what changed and no text is stored.

pub mod declarations;
pub mod file_roles;
mod indexed_tree;
mod locate_tests;
mod parsed_file;
mod recent_commits;
mod segment;
pub mod terms;

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;
pub use indexed_tree::IndexedTree;
pub use locate_tests::{Location, locate_tests};
pub use segment::Posting;

use super::git::{Commit, Error, Repo, Tree, TreeFile};
use crate::common::parallel;
use crate::store::Cache;
use file_roles::{Content, is_skipped_folder, is_test_path};
use parsed_file::ParsedFile;
use recent_commits::RecentCommits;
use segment::{FileKey, Segment, SegmentBuilder};
use terms::Term;

/// The size in bytes above which a file is taken to be generated, and is not read.
pub const LARGEST_SOURCE: usize = 1 << 20;
/// The fewest files that are worth opening the repository again for, on another thread.
const FILES_PER_THREAD: usize = 256;
/// How many times more files the large segment has, at least, than the small one.
const SEGMENT_RATIO: usize = 32;
const SEGMENT_NAMES: [&str; 2] = ["large", "small"];
const COMMITS_NAME: &str = "commits";

/// The parsed files and commits of a repository.
pub struct SourceIndex {
    /// A large segment, and a small one with the files that were parsed since. Most builds rewrite
    /// only the small one.
    segments: [Segment; 2],
    /// Whether each segment differs from the cache's.
    is_unsaved: [bool; 2],
    commits: RecentCommits,
    cache: Option<Cache>,
}

impl SourceIndex {
    /// Loads the index from a store's cache, or else starts an empty one. What is missing or damaged
    /// there is parsed again.
    pub fn load(cache: Option<&Cache>) -> Self {
        let cache = cache.map(|cache| cache.within("source-index"));
        let segments =
            SEGMENT_NAMES.map(|name| cache.as_ref()?.get(name)).map(Option::unwrap_or_default);
        let commits = cache.as_ref().and_then(|cache| cache.get(COMMITS_NAME)).unwrap_or_default();
        Self { segments, is_unsaved: [false; 2], commits, cache }
    }

    /// Writes what is new to the cache that the index was loaded from. If that fails, it is only
    /// parsed again.
    pub fn save(&self) {
        let Some(cache) = &self.cache else { return };
        for index in (0..self.segments.len()).filter(|&index| self.is_unsaved[index]) {
            let _ = cache.put(SEGMENT_NAMES[index], &self.segments[index]);
        }
        let _ = cache.put(COMMITS_NAME, &self.commits);
    }

    /// Returns a tree's source files, and parses those that are new. A file that the repository
    /// lacks, as a partial clone may, is left out.
    pub(super) fn read_tree(&mut self, repo: &Repo, tree: &Tree) -> Result<IndexedTree<'_>, Error> {
        let mut files = repo.files(tree, is_skipped_folder)?;
        files.retain(|file| Content::of(&file.path) == Content::Code);
        let keys: Vec<_> = files.iter().map(file_key).collect();
        let known: HashSet<_> =
            self.segments.iter().flat_map(|segment| &segment.files).map(|(key, _)| key).collect();
        let new: Vec<_> = files
            .iter()
            .zip(&keys)
            .filter(|(_, key)| !known.contains(key))
            .map(|(file, _)| file)
            .collect();
        let parsed = new.iter().zip(parse_all(repo, &new));
        let parsed: Vec<_> =
            parsed.filter_map(|(file, parsed)| Some((file_key(file), parsed?))).collect();
        if !parsed.is_empty() {
            self.add(parsed, &keys.iter().copied().collect());
        }
        Ok(IndexedTree::new(files.into_iter().zip(keys), &self.segments))
    }

    /// Adds files to the small segment or, if that would be too large, merges everything into the
    /// large one. A segment that is rewritten keeps only the files that are `in_use`.
    fn add(&mut self, parsed: Vec<(FileKey, ParsedFile)>, in_use: &HashSet<FileKey>) {
        let [large, small] = &self.segments;
        let first =
            usize::from((small.files.len() + parsed.len()) * SEGMENT_RATIO <= large.files.len());
        let mut builder = SegmentBuilder::default();
        for index in first..self.segments.len() {
            builder.add_segment(&std::mem::take(&mut self.segments[index]), in_use);
            self.is_unsaved[index] = true;
        }
        parsed.into_iter().for_each(|(key, file)| builder.add_file(key, file));
        self.segments[first] = builder.finish();
    }

    /// Returns the paths that `commit` and each of its latest ancestors changed, as terms.
    pub(super) fn recent_commits(&mut self, repo: &Repo, commit: Commit) -> Vec<Vec<Term>> {
        self.commits.read(repo, commit)
    }
}

fn file_key(file: &TreeFile) -> FileKey {
    (object_key(file.content), FixedState::default().hash_one(&file.path) as u32)
}

/// Returns the first bytes of a git object's id, which tell a repository's objects apart.
fn object_key(id: git2::Oid) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|index| id.as_bytes()[index]))
}

/// Parses files in parallel. Returns `None` for one that cannot be read.
fn parse_all(repo: &Repo, files: &[&TreeFile]) -> Vec<Option<ParsedFile>> {
    let parse = |repo: &Repo, file: &TreeFile| {
        Some(ParsedFile::of(&repo.text(file, LARGEST_SOURCE).ok()?, is_test_path(&file.path)))
    };
    // A repository cannot be shared between threads, so each opens its own.
    let path = repo.path();
    let chunks = files.chunks_exact(FILES_PER_THREAD);
    let parsed = parallel::map(chunks, |chunk| {
        let own = Repo::open(path).ok();
        chunk.iter().map(|file| parse(own.as_ref()?, file)).collect::<Vec<_>>()
    });
    // Only `repo` itself has the working tree's edited files.
    let mut parsed = parsed.into_iter().flatten();
    files.iter().map(|file| parsed.next().flatten().or_else(|| parse(repo, file))).collect()
}
