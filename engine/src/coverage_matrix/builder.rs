//! Collects coverage hits in any order, and turns them into a [`Coverage`].
//!
//! A matrix's columns are known only at the end. Until then, each test's hits are stored as bitmaps
//! (pages) of 64 line numbers, or of 64 checksums of method names, which is nearly as compact.

use std::collections::BTreeSet;
use std::mem::take;

use foldhash::HashMap;

use super::bit_sets::{WORD, ones};
use super::{BitSet, Coverage, CoverageMatrix};
use crate::name_interner::Interned;

/// Collects coverage hits in any order, and turns them into a [`Coverage`]. See that type for an
/// example.
#[derive(Default)]
pub struct CoverageBuilder {
    tests: Interned<String>,
    files: Interned<String>,
    is_rooted: bool,
    lines: MatrixBuilder,
    methods: MatrixBuilder,
}

/// A source file's id in a coverage builder. Get one from [`CoverageBuilder::file`].
#[derive(Clone, Copy, Debug)]
pub struct FileId(u32);

/// Which test, if any, ran a line or a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hit {
    /// The code ran in the test with this index, as returned by [`CoverageBuilder::test`].
    Test(usize),
    /// The code ran, but the coverage report does not say in which test. See
    /// [`CoverageBuilder::assign_unnamed`].
    Unnamed,
    /// The code is executable, but did not run.
    Never,
}

/// The hits collected so far for one matrix, of lines or of methods.
#[derive(Default)]
struct MatrixBuilder {
    rows: Vec<Pages>,
    unnamed: Pages,
    outside: Pages,
    never: Pages,
}

/// A set of source lines or methods, each keyed by its line number or its name's checksum. Each
/// entry (page) has a file's id and the index of a range of 64 keys, with a bit for each key of the
/// range that is in the set.
#[derive(Default)]
struct Pages(Vec<((u32, u32), u64)>);

impl CoverageBuilder {
    /// Returns the index of the test called `name`. Adds the test if it is new.
    pub fn test(&mut self, name: &str) -> usize {
        let index = self.tests.intern(name, |name| name);
        for matrix_builder in [&mut self.lines, &mut self.methods] {
            matrix_builder.rows.resize_with(self.tests.items.len(), Pages::default);
        }
        index
    }

    /// Returns the id of the source file at `path`. Adds the file if it is new.
    pub fn file(&mut self, path: &str) -> FileId {
        FileId(self.files.intern(path, |path| path) as u32)
    }

    /// Returns the files' paths, in the order in which they were added.
    pub fn files(&self) -> &[String] {
        &self.files.items
    }

    /// Records which test, if any, ran one line of a file.
    #[inline]
    pub fn line(&mut self, file: FileId, line: u32, hit: Hit) {
        self.lines.set(hit).insert(file, line);
    }

    /// Records which tests, if any, ran the method called `name` in a file.
    pub fn method(&mut self, file: FileId, name: &str, hits: impl IntoIterator<Item = Hit>) {
        let checksum = crc32fast::hash(name.as_bytes());
        hits.into_iter().for_each(|hit| self.methods.set(hit).insert(file, checksum));
    }

    /// Assigns to `test` the [hits with no known test](Hit::Unnamed) that have been recorded so
    /// far. With `None`, they count as code that ran outside any test.
    pub fn assign_unnamed(&mut self, test: Option<usize>) {
        for MatrixBuilder { rows, unnamed, outside, .. } in [&mut self.lines, &mut self.methods] {
            test.map_or(outside, |test| &mut rows[test]).merge(take(unnamed));
        }
    }

    /// Renames the tests, merging those that get the same name. If `rename` returns `None`, the
    /// test is dropped and its hits become [unnamed](Hit::Unnamed).
    pub fn rename_tests(&mut self, rename: impl Fn(&str) -> Option<String>) {
        let names = take(&mut self.tests).items;
        let rows = take(&mut self.lines.rows).into_iter().zip(take(&mut self.methods.rows));
        for (name, (lines, methods)) in names.iter().zip(rows) {
            let hit = rename(name).map_or(Hit::Unnamed, |name| Hit::Test(self.test(&name)));
            self.lines.set(hit).merge(lines);
            self.methods.set(hit).merge(methods);
        }
    }

    /// Renames the files as [`Self::rename_files`] does, and records that the new paths are
    /// relative to the repository's root.
    pub fn set_repository_paths(&mut self, paths: &[Option<&str>]) {
        self.rename_files(paths);
        self.is_rooted = true;
    }

    /// Replaces the path of each of [`Self::files`], merging files that get the same path and
    /// dropping those that get `None`. Earlier file ids become invalid.
    pub fn rename_files(&mut self, paths: &[Option<&str>]) {
        self.files = Interned::default();
        let ids: Vec<_> = paths.iter().map(|path| Some(self.file((*path)?))).collect();
        for pages in self.lines.sets().chain(self.methods.sets()) {
            pages.0.retain_mut(|((file, _), _)| {
                ids[*file as usize].inspect(|FileId(new)| *file = *new).is_some()
            });
        }
    }

    fn absorb(&mut self, other: &Coverage) {
        let files: Vec<_> = other.files.iter().map(|path| self.file(path)).collect();
        let tests: Vec<_> = other.tests.iter().map(|name| Hit::Test(self.test(name))).collect();
        self.lines.absorb(&other.lines, &files, &tests);
        self.methods.absorb(&other.methods, &files, &tests);
    }

    /// Builds the coverage. Hits that still have no known test count as code that ran outside any
    /// test.
    pub fn finish(mut self) -> Coverage {
        self.assign_unnamed(None);
        let mut files = self.files.items.clone();
        files.sort_unstable();
        let index = |path: &String| files.partition_point(|other| other < path) as u32;
        let sorted_indexes: Vec<_> = self.files.items.iter().map(index).collect();
        let lines = self.lines.finish(&sorted_indexes);
        let methods = self.methods.finish(&sorted_indexes);
        let tests = self.tests.items;
        let failed = Default::default();
        Coverage { tests, failed, files, is_rooted: self.is_rooted, lines, methods }
    }
}

impl Coverage {
    /// Merges several coverages, such as those of one run's shards. Tests and files are matched by
    /// name.
    pub fn union(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let mut builder = CoverageBuilder::default();
        let is_rooted = parts.iter().all(|part| part.is_rooted);
        let mut failed = BTreeSet::new();
        for part in parts {
            builder.absorb(&part);
            let names = part.failed.iter().filter_map(|&test| part.tests.get(test));
            failed.extend(names.map(|name| builder.test(name)));
        }
        Self { is_rooted, failed, ..builder.finish() }
    }
}

impl MatrixBuilder {
    /// Adds every hit in a finished coverage matrix. `files` and `tests` map its file and test
    /// indexes to this builder's.
    fn absorb(&mut self, matrix: &CoverageMatrix, files: &[FileId], tests: &[Hit]) {
        let of_file = |(index, &file): (usize, &FileId)| {
            matrix.keys[matrix.columns_of(index)].iter().map(move |&key| (file, key))
        };
        let columns: Vec<_> = files.iter().enumerate().flat_map(of_file).collect();
        columns.iter().for_each(|&(file, key)| self.never.insert(file, key));
        for (&hit, row) in tests.iter().zip(&matrix.rows).chain([(&Hit::Unnamed, &matrix.outside)])
        {
            let pages = self.set(hit);
            row.iter().for_each(|column| pages.insert(columns[column].0, columns[column].1));
        }
    }

    fn set(&mut self, hit: Hit) -> &mut Pages {
        match hit {
            Hit::Test(test) => &mut self.rows[test],
            Hit::Unnamed => &mut self.unnamed,
            Hit::Never => &mut self.never,
        }
    }

    fn sets(&mut self) -> impl Iterator<Item = &mut Pages> {
        self.rows.iter_mut().chain([&mut self.unnamed, &mut self.outside, &mut self.never])
    }

    /// Builds the matrix. `sorted_indexes` maps each file's id to its index among the sorted paths.
    fn finish(mut self, sorted_indexes: &[u32]) -> CoverageMatrix {
        let mut all = Pages::default();
        for pages in self.sets() {
            pages.0.iter_mut().for_each(|((file, _), _)| *file = sorted_indexes[*file as usize]);
            pages.compact();
            pages.0.iter().for_each(|&(page, word)| all.add(page, word));
        }
        all.compact();
        let mut ends = vec![0; sorted_indexes.len()];
        let mut keys = Vec::new();
        let mut starts = HashMap::default();
        for &(page @ (file, range), word) in &all.0 {
            starts.insert(page, (keys.len(), word));
            keys.extend(ones(word).map(|bit| range * WORD as u32 + bit as u32));
            ends[file as usize] = keys.len() as u32;
        }
        (1..ends.len()).for_each(|file| ends[file] = ends[file].max(ends[file - 1]));
        // A key's column is its page's first column plus its rank among that page's keys. A page's
        // columns need not start on a word boundary, so they may span two words.
        let to_columns = |pages: Pages| {
            BitSet::of_words(pages.0.into_iter().flat_map(|(page, word)| {
                let (start, known) = starts[&page];
                let rank = |bit: usize| (known & ((1 << bit) - 1)).count_ones();
                let wide = match known {
                    u64::MAX => word.into(),
                    _ => ones(word).fold(0_u128, |wide, bit| wide | 1 << rank(bit)),
                };
                let index = start / WORD;
                let wide = wide << (start % WORD);
                [(index, wide as u64), (index + 1, (wide >> WORD) as u64)]
            }))
        };
        let rows = self.rows.into_iter().map(to_columns).collect();
        CoverageMatrix { ends, keys, rows, outside: to_columns(self.outside) }
    }
}

impl Pages {
    fn insert(&mut self, FileId(file): FileId, key: u32) {
        self.add((file, key / WORD as u32), 1 << (key % WORD as u32));
    }

    #[inline]
    fn add(&mut self, page: (u32, u32), word: u64) {
        match self.0.last_mut() {
            Some((last, kept)) if *last == page => *kept |= word,
            _ => self.push(page, word),
        }
    }

    fn push(&mut self, page: (u32, u32), word: u64) {
        // Repeated pages are merged before the vector grows, so memory stays proportional to the
        // set.
        if self.0.len() == self.0.capacity() {
            self.compact();
            self.0.reserve_exact(self.0.len() / 2 + 4);
        }
        self.0.push((page, word));
    }

    fn merge(&mut self, other: Self) {
        if self.0.is_empty() {
            return *self = other;
        }
        other.0.into_iter().for_each(|(page, word)| self.add(page, word));
    }

    /// Sorts the set's 64-bit bitmaps by file and range, and merges those of the same range.
    fn compact(&mut self) {
        self.0.sort_by_key(|&(page, _)| page);
        self.0.dedup_by(|(page, word), (kept_page, kept)| {
            *kept |= if page == kept_page { *word } else { 0 };
            page == kept_page
        });
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Coverage, CoverageBuilder, Hit};
    use crate::coverage_matrix::coverage_serialization::tests::round_trip;

    type Entry = (String, String, u32);

    fn build(entries: &[Entry]) -> Coverage {
        let mut builder = CoverageBuilder::default();
        for (test, file, line) in entries {
            let test = builder.test(test);
            let file = builder.file(file);
            builder.line(file, *line, Hit::Test(test));
            builder.line(file, line / 2, Hit::Never);
        }
        builder.finish()
    }

    fn entries(Coverage { tests, files, lines, .. }: &Coverage) -> BTreeSet<Entry> {
        let file = |column| &files[lines.file_of(column)];
        let hits = tests.iter().zip(&lines.rows).flat_map(|(test, row)| {
            row.iter().map(move |column| (test.clone(), file(column).clone(), lines.keys[column]))
        });
        hits.collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 50, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn hits_in_any_order_survive_sharding_and_encoding(
            hits in prop::collection::vec(("[a-c]", "[x-z]", prop_oneof![6 => 64..128_u32, 3 => 0..200_u32, 1 => any::<u32>()]), 0..1500),
        ) {
            let whole = build(&hits);
            let (one, other) = hits.split_at(hits.len() / 3);
            prop_assert_eq!(entries(&whole), hits.iter().cloned().collect::<BTreeSet<_>>());
            prop_assert_eq!(&Coverage::union(vec![build(one), build(other)]), &whole);
            prop_assert_eq!(round_trip(&whole, None), Some(whole));
        }
    }
}
