//! Collects hits in any order. The columns are known only at the end, so until then a set is kept as
//! pages of 64 keys, which is nearly as compact.

use std::mem::take;

use foldhash::HashMap;

use super::bits::{WORD, ones};
use super::{Bits, Coverage, Matrix};
use crate::interned::Interned;

#[derive(Default)]
pub struct Builder {
    tests: Interned<String>,
    files: Interned<String>,
    is_rooted: bool,
    lines: Sheet,
    methods: Sheet,
}

#[derive(Clone, Copy, Debug)]
pub struct FileId(u32);

/// What ran a line or a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hit {
    /// From [`Builder::test`].
    Test(usize),
    /// The report names no test for it. [`Builder::settle`] says whose it is.
    Unnamed,
    Never,
}

#[derive(Default)]
struct Sheet {
    rows: Vec<Pages>,
    unnamed: Pages,
    outside: Pages,
    never: Pages,
}

/// A file and a stretch of 64 keys, and which of them are in the set.
#[derive(Default)]
struct Pages(Vec<((u32, u32), u64)>);

impl Builder {
    pub fn test(&mut self, name: &str) -> usize {
        let place = self.tests.place(name, |name| name);
        for sheet in [&mut self.lines, &mut self.methods] {
            sheet.rows.resize_with(self.tests.items.len(), Pages::default);
        }
        place
    }

    pub fn file(&mut self, path: &str) -> FileId {
        FileId(self.files.place(path, |path| path) as u32)
    }

    pub fn files(&self) -> &[String] {
        &self.files.items
    }

    #[inline]
    pub fn line(&mut self, file: FileId, line: u32, hit: Hit) {
        self.lines.set(hit).insert(file, line);
    }

    /// Takes the method's name once, however many tests ran it.
    pub fn method(&mut self, file: FileId, name: &str, hits: impl IntoIterator<Item = Hit>) {
        let checksum = crc32fast::hash(name.as_bytes());
        hits.into_iter().for_each(|hit| self.methods.set(hit).insert(file, checksum));
    }

    /// Gives the unnamed hits so far to a test, or else counts them as outside any.
    pub fn settle(&mut self, test: Option<usize>) {
        for Sheet { rows, unnamed, outside, .. } in [&mut self.lines, &mut self.methods] {
            test.map_or(outside, |test| &mut rows[test]).join(take(unnamed));
        }
    }

    /// Tests that get one name become one. What a test with none ran counts as outside any.
    pub fn rename_tests(&mut self, rename: impl Fn(&str) -> Option<String>) {
        let names = take(&mut self.tests).items;
        let rows = take(&mut self.lines.rows).into_iter().zip(take(&mut self.methods.rows));
        for (name, (lines, methods)) in names.iter().zip(rows) {
            let hit = rename(name).map_or(Hit::Unnamed, |name| Hit::Test(self.test(&name)));
            self.lines.set(hit).join(lines);
            self.methods.set(hit).join(methods);
        }
    }

    /// Gives each file its path from the repository's root, and drops those that have none.
    pub fn root_files(&mut self, paths: &[Option<&str>]) {
        self.rename_files(paths);
        self.is_rooted = true;
    }

    /// Takes a path for each file. Files that get one path become one.
    pub fn rename_files(&mut self, paths: &[Option<&str>]) {
        self.files = Interned::default();
        let ids: Vec<_> = paths.iter().map(|path| Some(self.file((*path)?))).collect();
        for pages in self.lines.sets().chain(self.methods.sets()) {
            pages.0.retain_mut(|((file, _), _)| {
                ids[*file as usize].inspect(|FileId(new)| *file = *new).is_some()
            });
        }
    }

    pub(super) fn absorb(&mut self, other: &Coverage) {
        let files: Vec<_> = other.files.iter().map(|path| self.file(path)).collect();
        let tests: Vec<_> = other.tests.iter().map(|name| Hit::Test(self.test(name))).collect();
        for (sheet, matrix) in
            [(&mut self.lines, &other.lines), (&mut self.methods, &other.methods)]
        {
            let of_file = |(place, &file): (usize, &FileId)| {
                matrix.keys[matrix.columns_of(place)].iter().map(move |&key| (file, key))
            };
            let columns: Vec<_> = files.iter().enumerate().flat_map(of_file).collect();
            columns.iter().for_each(|&(file, key)| sheet.never.insert(file, key));
            let outside = (&Hit::Unnamed, &matrix.outside);
            for (&hit, row) in tests.iter().zip(&matrix.rows).chain([outside]) {
                let pages = sheet.set(hit);
                row.iter().for_each(|column| pages.insert(columns[column].0, columns[column].1));
            }
        }
    }

    pub fn finish(mut self) -> Coverage {
        self.settle(None);
        let mut files = self.files.items.clone();
        files.sort_unstable();
        let place = |path: &String| files.partition_point(|other| other < path) as u32;
        let places: Vec<_> = self.files.items.iter().map(place).collect();
        let lines = self.lines.finish(&places);
        let methods = self.methods.finish(&places);
        let tests = self.tests.items;
        let failed = Default::default();
        Coverage { tests, failed, files, is_rooted: self.is_rooted, lines, methods }
    }
}

impl Sheet {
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

    /// `places` has each file's place among the sorted ones.
    fn finish(mut self, places: &[u32]) -> Matrix {
        let mut all = Pages::default();
        for pages in self.sets() {
            pages.0.iter_mut().for_each(|((file, _), _)| *file = places[*file as usize]);
            pages.tidy();
            pages.0.iter().for_each(|&(page, word)| all.add(page, word));
        }
        all.tidy();
        let mut ends = vec![0; places.len()];
        let mut keys = Vec::new();
        let mut starts = HashMap::default();
        for &(page @ (file, stretch), word) in &all.0 {
            starts.insert(page, (keys.len(), word));
            keys.extend(ones(word).map(|bit| stretch * WORD as u32 + bit as u32));
            ends[file as usize] = keys.len() as u32;
        }
        (1..ends.len()).for_each(|file| ends[file] = ends[file].max(ends[file - 1]));
        let pack = |pages: Pages| {
            Bits::of_words(pages.0.into_iter().flat_map(|(page, word)| {
                let (start, known) = starts[&page];
                let rank = |bit: usize| (known & ((1 << bit) - 1)).count_ones();
                let wide = match known {
                    u64::MAX => word.into(),
                    _ => ones(word).fold(0_u128, |wide, bit| wide | 1 << rank(bit)),
                };
                let place = start / WORD;
                let wide = wide << (start % WORD);
                [(place, wide as u64), (place + 1, (wide >> WORD) as u64)]
            }))
        };
        let rows = self.rows.into_iter().map(pack).collect();
        Matrix { ends, keys, rows, outside: pack(self.outside) }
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
        // Pages that come again are merged before more room is taken, so memory follows the set.
        if self.0.len() == self.0.capacity() {
            self.tidy();
            self.0.reserve_exact(self.0.len() / 2 + 4);
        }
        self.0.push((page, word));
    }

    fn join(&mut self, other: Self) {
        if self.0.is_empty() {
            return *self = other;
        }
        other.0.into_iter().for_each(|(page, word)| self.add(page, word));
    }

    fn tidy(&mut self) {
        self.0.sort_by_key(|&(page, _)| page);
        self.0.dedup_by(|(page, word), (kept_page, kept)| {
            *kept |= if page == kept_page { *word } else { 0 };
            page == kept_page
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::matrix::packed::tests::repacked;
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Builder, Coverage, Hit};

    type Entry = (String, String, u32);

    fn build(entries: &[Entry]) -> Coverage {
        let mut builder = Builder::default();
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
        fn hits_in_any_order_come_back_whole_from_shards_and_bytes(
            hits in prop::collection::vec(("[a-c]", "[x-z]", prop_oneof![6 => 64..128_u32, 3 => 0..200_u32, 1 => any::<u32>()]), 0..1500),
        ) {
            let whole = build(&hits);
            let (one, other) = hits.split_at(hits.len() / 3);
            prop_assert_eq!(entries(&whole), hits.clone().into_iter().collect::<BTreeSet<_>>());
            prop_assert_eq!(&Coverage::union(vec![build(one), build(other)]), &whole);
            prop_assert_eq!(repacked(&whole, None), Some(whole));
        }
    }
}
