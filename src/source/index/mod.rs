//! The source index: the identifiers of each file in a commit or the working tree, and the files
//! that earlier commits changed.
//!
//! It works in any language, since it knows only identifiers and indentation. Each version of a file
//! is parsed once, and kept as hashes, so a build costs only what changed and no text is stored.

pub mod declarations;
pub mod file_roles;
mod indexed_tree;
mod locate_tests;
mod memo_table;
mod parsed_file;
pub mod terms;

pub use indexed_tree::{IndexedTree, Posting, Postings};
pub use locate_tests::{Location, locate_tests};

use super::git::{Commit, Error, Repo, Tree, TreeFile};
use crate::common::parallel;
use crate::store::Cache;
use file_roles::{Content, is_skipped_folder, is_test_path};
use indexed_tree::SourceFile;
use memo_table::MemoTable;
use parsed_file::ParsedFile;
use terms::Term;

/// The size in bytes above which a file is taken to be generated, and is not read.
pub const LARGEST_SOURCE: usize = 1 << 20;
/// The fewest files that are worth opening the repository again for, on another thread.
const FILES_PER_THREAD: usize = 256;
/// How many of a commit's latest ancestors are searched for files that change together.
const RECENT_COMMITS: usize = 300;
/// The most files that a commit may change and still show that they belong together.
const LARGEST_COMMIT: usize = 30;

/// The first bytes of a git object's id, which are enough to tell a repository's objects apart.
type ObjectKey = [u8; 12];

/// The parsed files and commits of a repository.
pub struct SourceIndex {
    /// The files, by their content and by whether their path is like a test's.
    files: MemoTable<(ObjectKey, bool), ParsedFile>,
    /// The [terms](terms::identifier) of the paths that each commit changed.
    commits: MemoTable<ObjectKey, Vec<Term>>,
}

impl SourceIndex {
    /// Loads the index from a store's cache, or else starts an empty one.
    pub fn load(cache: Option<&Cache>) -> Self {
        let table = |name: &str| cache.map(|cache| cache.within(name));
        Self {
            files: MemoTable::load(table("source-files")),
            commits: MemoTable::load(table("source-commits")),
        }
    }

    /// Writes what is new in the index to the cache that it was loaded from.
    pub fn save(&self) {
        self.files.save();
        self.commits.save();
    }

    /// Returns a tree's source files, and parses those that are new. A file that the repository
    /// lacks, as a partial clone may, is left out.
    pub(super) fn read_tree(&mut self, repo: &Repo, tree: &Tree) -> Result<IndexedTree<'_>, Error> {
        let mut files = repo.files(tree, is_skipped_folder)?;
        files.retain(|file| Content::of(&file.path) == Content::Code);
        let key = |file: &TreeFile| (object_key(file.content), is_test_path(&file.path));
        let keys: Vec<_> = files.iter().map(key).collect();
        let new = files.iter().zip(&keys).filter(|(_, key)| self.files.get(key).is_none());
        let (new_files, new_keys): (Vec<_>, Vec<_>) = new.unzip();
        let parsed = new_keys.into_iter().zip(parse_all(repo, &new_files));
        self.files.add(parsed.filter_map(|(key, parsed)| Some((key, parsed?))).collect(), &keys);
        let with_terms = |(file, key)| Some(SourceFile { file, parsed: self.files.get(key)? });
        Ok(IndexedTree { files: files.into_iter().zip(&keys).filter_map(with_terms).collect() })
    }

    /// Returns the paths that `commit` and each of its latest ancestors changed, as terms. Merges
    /// are left out, and a large commit has no paths.
    pub(super) fn recent_commits(&mut self, repo: &Repo, commit: Commit) -> Vec<Vec<Term>> {
        let commits: Vec<_> =
            repo.ancestors(commit).into_iter().flatten().take(RECENT_COMMITS).collect();
        let keys: Vec<_> = commits.iter().copied().map(object_key).collect();
        let read = |&commit: &Commit| {
            let paths = repo.paths_changed_by(commit, LARGEST_COMMIT)?;
            Some((object_key(commit), paths.iter().map(|path| terms::identifier(path)).collect()))
        };
        let new = commits.iter().filter(|&&commit| self.commits.get(&object_key(commit)).is_none());
        self.commits.add(new.filter_map(read).collect(), &keys);
        keys.iter().filter_map(|key| self.commits.get(key).cloned()).collect()
    }
}

fn object_key(id: git2::Oid) -> ObjectKey {
    std::array::from_fn(|index| id.as_bytes()[index])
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::declarations::declarations;
    use super::{ParsedFile, terms};

    const CODE: &str = r#"(def |fn|class |it|describe|TEST|function|[a-cAé_$]{1,3}|#\[|[ \t\r\n]{1,3}|[(){}<>\[\]'"`@=:;,.*-]){0,60}"#;

    proptest! {
        #![proptest_config(Config { cases: 512, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_has_its_terms_and_declarations_within_its_lines(text in CODE) {
            let parsed = ParsedFile::of(&text, true);
            prop_assert!(terms::identifiers(&text).all(|name| parsed.has(terms::identifier(name))));
            let lines: Vec<_> = text.split_inclusive('\n').collect();
            for one in declarations(&text) {
                let own = lines[one.lines.start as usize - 1..one.lines.end as usize - 1].concat();
                prop_assert_eq!(own, one.text);
                prop_assert!(one.text.contains(one.name) && parsed.has(terms::declaration(one.name)));
            }
        }
    }
}
