//! Ties tests to the files that hold them, from their names alone.
//!
//! Most runners name a test after its file: by its path, or by a package that mirrors the path. The
//! rest, such as Go, GoogleTest and Mocha, name only what the file declares.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use failfirst_engine::history::Test;
use failfirst_engine::history::test_name::{
    SEPARATORS, go_function, is_go_package, split_arguments,
};
use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::file_roles::{is_named_as_test, is_test_word, module_name, stem};
use super::indexed_tree::IndexedTree;
use super::terms::{self, Term};
use crate::common::files::file_name;

/// The most files that a test is taken to be in, when its name fits several equally well.
const MAX_NAMESAKES: usize = 8;
/// The most files that are compared with a test's name. A name that fits more says too little.
const MAX_CANDIDATES: usize = 64;
/// The most segments of a name that are compared with a path.
const MAX_SEGMENTS: usize = 32;
/// The most segments in a file's own name, as `cart.total.spec` has three.
const MAX_NAME_SEGMENTS: usize = 5;

/// Where a test is in the source code.
pub struct Location {
    /// The test's file, as an index into the tree. A Go package has several, and so has a name that
    /// fits more than one.
    pub files: Vec<usize>,
    /// The names that the test may be declared with, the likeliest first. Empty for a whole file.
    pub declarations: Vec<Term>,
}

/// The files whose paths best fit a name.
#[derive(Default)]
struct PathMatch {
    files: Vec<usize>,
    /// Whether so much of the name fits that it can hardly be chance.
    is_strong: bool,
    /// Whether the name ends with the file's.
    is_whole_file: bool,
}

/// Files by the hash of each end of their path, from the file's name up to the whole path.
struct PathSuffixes(HashMap<u64, Vec<usize>>);

struct Locator<'a> {
    tree: &'a IndexedTree<'a>,
    test_files: PathSuffixes,
    all_files: OnceCell<PathSuffixes>,
    /// Go's test files, by folder.
    packages: HashMap<&'a str, Vec<usize>>,
}

/// Finds each test in a tree. Returns `None` for one that is not found.
pub fn locate_tests(tree: &IndexedTree<'_>, tests: &[&Test]) -> Vec<Option<Location>> {
    let locator = Locator::new(tree);
    let mut by_suite = HashMap::default();
    let locate = |&test| {
        let test: &Test = test;
        let key @ (module, suite) = (test.module.as_deref(), suite_and_case(test).0);
        locator
            .locate(test, by_suite.entry(key).or_insert_with(|| locator.match_path(module, suite)))
    };
    tests.iter().map(locate).collect()
}

/// Returns a test's suite, or else its whole name, and its case if it has one.
fn suite_and_case(test: &Test) -> (&str, Option<&str>) {
    match (&test.suite, split_arguments(&test.name).0.rfind("::")) {
        (Some(suite), _) => (suite, test.case.as_deref()),
        (None, Some(end)) => (&test.name[..end], Some(&test.name[end + "::".len()..])),
        (None, None) => (&test.name, None),
    }
}

/// Returns the names that a test may be declared with, the likeliest first. Its suite's come last.
fn declared_names(test: &Test) -> Vec<Term> {
    let (suite, case) = suite_and_case(test);
    let own = case.unwrap_or(suite);
    // GoogleTest numbers the runs of a test that has parameters.
    let plain = split_arguments(own).0.trim_end_matches(|c: char| c.is_ascii_digit());
    let plain = plain.strip_suffix('/').unwrap_or(split_arguments(own).0);
    // What looks like arguments in a title is part of it.
    let whole = Some(own).filter(|own| own.len() > plain.len() && plain.contains(' '));
    let names = [go_function(own), whole, Some(plain), case.and(Some(suite))];
    names
        .into_iter()
        .flatten()
        .flat_map(|name| terms::declaration_suffixes(name, &SEPARATORS))
        .collect()
}

fn segments(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(SEPARATORS).filter(|segment| !segment.is_empty())
}

/// Returns the hash of the last segment, then of the last two, and so on.
fn suffix_hashes<'a>(
    segments: impl DoubleEndedIterator<Item = &'a str>,
) -> impl Iterator<Item = u64> {
    segments.rev().take(MAX_SEGMENTS).scan(0, |hash, segment| {
        *hash = FixedState::default().hash_one((*hash, segment));
        Some(*hash)
    })
}

impl PathSuffixes {
    fn of(tree: &IndexedTree<'_>, files: impl Iterator<Item = usize>) -> Self {
        let mut suffixes: HashMap<_, Vec<_>> = HashMap::default();
        for file in files {
            let path = tree.path(file);
            let folder = &path[..path.len() - file_name(path).len()];
            let hashes = suffix_hashes(segments(folder).chain(segments(stem(path))));
            for hash in hashes.skip(segments(stem(path)).count().saturating_sub(1)) {
                suffixes.entry(hash).or_default().push(file);
            }
            if module_name(path) != stem(path) {
                suffix_hashes(segments(folder))
                    .for_each(|hash| suffixes.entry(hash).or_default().push(file));
            }
        }
        Self(suffixes)
    }

    /// Finds the files whose paths end with the longest run of a name's segments.
    fn longest_match(&self, tree: &IndexedTree<'_>, name: &[&str]) -> PathMatch {
        let ending_at = |end: usize| {
            let hashes = suffix_hashes(name[..end].iter().copied()).zip(1..);
            let each = hashes.map(|(hash, length)| (self.0.get(&hash), length));
            let each =
                each.take_while(|&(files, length)| files.is_some() || length < MAX_NAME_SEGMENTS);
            let (files, length) =
                each.filter_map(|(files, length)| Some((files?, length))).last()?;
            let has_extension =
                |&file: &usize| tree.path(file).rsplit('.').next() == name.get(end).copied();
            let exact: Vec<_> = files.iter().copied().filter(has_extension).collect();
            let extension = usize::from(!exact.is_empty());
            if length + extension == 1 && is_test_word(name[end - 1])
                || files.len() > MAX_CANDIDATES
            {
                return None;
            }
            Some((
                length + extension,
                end + extension,
                if exact.is_empty() { files.clone() } else { exact },
            ))
        };
        let Some((length, end, files)) = (1..=name.len()).filter_map(ending_at).max() else {
            return PathMatch::default();
        };
        let path = tree.path(files[0]);
        let is_strong = length > segments(stem(path)).count() || is_named_as_test(path);
        PathMatch { files, is_strong, is_whole_file: end == name.len() }
    }
}

impl<'a> Locator<'a> {
    fn new(tree: &'a IndexedTree<'a>) -> Self {
        let mut packages: HashMap<_, Vec<_>> = HashMap::default();
        for file in tree.test_files().filter(|&file| tree.path(file).ends_with("_test.go")) {
            let folder = tree.path(file).rsplit_once('/').map_or("", |(folder, _)| folder);
            packages.entry(folder).or_default().push(file);
        }
        let test_files = PathSuffixes::of(tree, tree.test_files());
        Self { tree, test_files, all_files: OnceCell::new(), packages }
    }

    /// Finds the files that a suite or its module is named after. A file that does not look like a
    /// test's needs a strong match.
    fn match_path(&self, module: Option<&str>, suite: &str) -> PathMatch {
        let name: Vec<_> = module.into_iter().chain([suite]).flat_map(segments).collect();
        let found = self.test_files.longest_match(self.tree, &name);
        if found.is_strong || self.package(suite).is_some() {
            return found;
        }
        let all_files =
            self.all_files.get_or_init(|| PathSuffixes::of(self.tree, 0..self.tree.files.len()));
        Some(all_files.longest_match(self.tree, &name))
            .filter(|other| other.is_strong)
            .unwrap_or(found)
    }

    /// Returns the test files of the Go package that a suite names.
    fn package(&self, suite: &str) -> Option<&[usize]> {
        let folders = suite.match_indices('/').map(|(at, _)| &suite[at + 1..]);
        let mut folders = [suite].into_iter().chain(folders).chain([""]);
        let files = folders.find_map(|folder| self.packages.get(folder));
        files.filter(|_| is_go_package(suite) && !suite.contains(' ')).map(Vec::as_slice)
    }

    /// Finds a test, given the files that its suite is named after.
    fn locate(&self, test: &Test, path: &PathMatch) -> Option<Location> {
        let (suite, case) = suite_and_case(test);
        let package = self.package(suite).filter(|_| !path.is_strong);
        if let Some(files) = package.filter(|_| case.is_none()) {
            return Some(Location { files: files.to_vec(), declarations: Vec::new() });
        }
        let is_whole_file = path.is_whole_file && case.is_none();
        let names = if is_whole_file && path.is_strong { Vec::new() } else { declared_names(test) };
        let declaring = if path.is_strong {
            None
        } else {
            self.declaring(&names, package.unwrap_or(&path.files))
        };
        let files = self.closest(declaring.unwrap_or_else(|| path.files.clone()), test);
        let declarations = if is_whole_file { Vec::new() } else { names };
        (1..=MAX_NAMESAKES).contains(&files.len()).then_some(Location { files, declarations })
    }

    /// Returns the files that declare the first of `names` that any does: among `likely`, which is
    /// sorted, or else among all files.
    fn declaring(&self, names: &[Term], likely: &[usize]) -> Option<Vec<usize>> {
        let first_among = |is_among: &dyn Fn(&usize) -> bool| {
            let files =
                |&name| self.tree.unsorted_postings(name).map(|one| one.file).filter(is_among);
            let mut each =
                names.iter().map(|name| files(name).take(MAX_CANDIDATES + 1).collect::<Vec<_>>());
            each.find(|files| (1..=MAX_CANDIDATES).contains(&files.len()))
        };
        let mut files = first_among(&|file| likely.binary_search(file).is_ok())
            .or_else(|| first_among(&|_| true))?;
        files.sort_unstable();
        Some(files)
    }

    /// Keeps the files whose paths have the most segments of a test's name. Of several, it keeps those
    /// whose identifiers have the most.
    fn closest(&self, mut files: Vec<usize>, test: &Test) -> Vec<usize> {
        if files.len() < 2 {
            return files;
        }
        let texts = test.module.as_deref().into_iter().chain([split_arguments(&test.name).0]);
        let name: Vec<_> = texts.flat_map(segments).collect();
        let shared = |&file: &usize| {
            segments(self.tree.path(file)).filter(|segment| name.contains(segment)).count()
        };
        let most = files.iter().map(shared).max();
        files.retain(|file| Some(shared(file)) == most);
        let words =
            name.iter().filter(|_| files.len() > 1).map(|segment| terms::identifier(segment));
        let mut counts = vec![0; files.len()];
        for posting in words.flat_map(|word| self.tree.unsorted_postings(word)) {
            files.binary_search(&posting.file).into_iter().for_each(|index| counts[index] += 1);
        }
        let most = counts.iter().max();
        files
            .into_iter()
            .zip(&counts)
            .filter(|&(_, count)| Some(count) == most)
            .map(|(file, _)| file)
            .collect()
    }
}
