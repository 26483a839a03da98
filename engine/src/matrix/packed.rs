//! Coverage at rest, in postcard's encoding. This is a format of the store.
//!
//! The columns are packed in bands, so that a change needs only its own files unpacked.

use std::collections::BTreeSet;
use std::io;

use serde::{Deserialize, Serialize};

use super::bits::{WORD, ones};
use super::{Bits, Coverage, Matrix};

const BAND_WORDS: usize = u16::BITS as usize;
const BAND: usize = BAND_WORDS * WORD;

/// Compresses or decompresses bytes. The store uses zstd.
pub type Codec = fn(&[u8]) -> io::Result<Vec<u8>>;

#[derive(Serialize, Deserialize)]
struct Packed<B> {
    tests: Vec<String>,
    failed: BTreeSet<usize>,
    files: Vec<String>,
    is_rooted: bool,
    lines: PackedMatrix<B>,
    methods: PackedMatrix<B>,
}

#[derive(Serialize, Deserialize)]
struct PackedMatrix<B> {
    ends: Vec<u32>,
    keys: Vec<u32>,
    /// Each is a compressed [`Band`].
    bands: Vec<B>,
}

/// 1,024 columns. What ran outside the tests is the row after the last.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Band<B> {
    /// Each row that has a bit there: how far it is from the one before or from 0, and which of its
    /// words have one.
    rows: Vec<(u32, u16)>,
    /// Those words, the lowest column first.
    words: B,
}

impl Coverage {
    /// Encodes the coverage, with each band of columns compressed by `compress`.
    pub fn pack(&self, compress: Codec) -> io::Result<Vec<u8>> {
        let tests = self.tests.clone();
        let failed = self.failed.clone();
        let files = self.files.clone();
        let lines = self.lines.pack(compress)?;
        let methods = self.methods.pack(compress)?;
        let packed = Packed { tests, failed, files, is_rooted: self.is_rooted, lines, methods };
        postcard::to_stdvec(&packed).map_err(io::Error::other)
    }

    /// None unless the bytes are sound. With `only`, the hits in other files may be left out.
    pub fn unpack(bytes: &[u8], only: Option<&[&str]>, decompress: Codec) -> Option<Self> {
        let Packed::<&[u8]> { tests, failed, files, is_rooted, lines, methods } =
            postcard::from_bytes(bytes).ok()?;
        let place = |path: &&str| files.binary_search_by(|known| known.as_str().cmp(path)).ok();
        let wanted = match only.filter(|_| is_rooted) {
            Some(paths) => paths.iter().filter_map(place).collect::<Vec<_>>(),
            None => (0..files.len()).collect::<Vec<_>>(),
        };
        let unpack = |matrix: PackedMatrix<&[u8]>| {
            (matrix.ends.len() == files.len())
                .then(|| matrix.unpack(tests.len(), &wanted, decompress))?
        };
        let lines = unpack(lines)?;
        let methods = unpack(methods)?;
        Some(Self { tests, failed, files, is_rooted, lines, methods })
    }
}

impl Matrix {
    fn pack(&self, compress: Codec) -> io::Result<PackedMatrix<Vec<u8>>> {
        let mut bands = vec![(None, Band::<Vec<u8>>::default()); self.width().div_ceil(BAND)];
        for (bits, row) in self.rows.iter().chain([&self.outside]).zip(0..) {
            for (place, word) in bits.words() {
                let (last, band) = &mut bands[place / BAND_WORDS];
                let bit = 1 << (place % BAND_WORDS);
                match (last.replace(row), band.rows.last_mut()) {
                    (Some(last), Some((_, present))) if last == row => *present |= bit,
                    (last, _) => band.rows.push((row - last.unwrap_or(0), bit)),
                }
                band.words.extend(word.to_le_bytes());
            }
        }
        let pack = |(_, band): (_, Band<_>)| {
            let plain = postcard::to_stdvec(&band).map_err(io::Error::other)?;
            compress(&plain)
        };
        let bands = bands.into_iter().map(pack).collect::<io::Result<_>>()?;
        Ok(PackedMatrix { ends: self.ends.clone(), keys: self.keys.clone(), bands })
    }
}

impl PackedMatrix<&[u8]> {
    fn unpack(self, tests: usize, files: &[usize], decompress: Codec) -> Option<Matrix> {
        let Self { ends, keys, bands } = self;
        let mut matrix = Matrix { ends, keys, ..Matrix::default() };
        let width = matrix.width();
        let last_end = matrix.ends.last().map_or(0, |&end| end as usize);
        if !matrix.ends.is_sorted() || last_end != width || bands.len() != width.div_ceil(BAND) {
            return None;
        }
        let mut is_wanted = vec![false; bands.len()];
        for columns in files.iter().map(|&file| matrix.columns_of(file)) {
            is_wanted[columns.start / BAND..columns.end.div_ceil(BAND)].fill(true);
        }
        let mut rows = vec![Bits::default(); tests + 1];
        for (band, bytes) in bands.into_iter().enumerate().filter(|&(band, _)| is_wanted[band]) {
            let plain = decompress(bytes).ok()?;
            let Band::<&[u8]> { rows: own, words } = postcard::from_bytes(&plain).ok()?;
            let mut row = 0;
            let mut words = words.as_chunks().0.iter();
            for (gap, present) in own {
                row += gap as usize;
                let bits = rows.get_mut(row)?;
                for (place, &word) in ones(present.into()).zip(&mut words) {
                    bits.push(band * BAND_WORDS + place, u64::from_le_bytes(word));
                }
            }
        }
        if rows.iter().any(|row| !row.is_within(width)) {
            return None;
        }
        (matrix.outside, matrix.rows) = (rows.pop()?, rows);
        Some(matrix)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use crate::matrix::{Builder, Coverage, Hit};

    pub fn repacked(coverage: &Coverage, only: Option<&[&str]>) -> Option<Coverage> {
        let copy = |bytes: &[u8]| Ok(bytes.to_vec());
        Coverage::unpack(&coverage.pack(copy).unwrap(), only, copy)
    }

    fn three_files() -> Coverage {
        let mut builder = Builder::default();
        for path in ["a", "b", "c"] {
            let file = builder.file(path);
            let test = builder.test(path);
            (1..3000).for_each(|line| builder.line(file, line, Hit::Test(test)));
        }
        builder.root_files(&[Some("a"), Some("b"), Some("c")]);
        builder.finish()
    }

    #[test]
    fn one_file_comes_whole_and_without_those_far_from_it() {
        let whole = three_files();
        let part = repacked(&whole, Some(&["c", "other"])).unwrap();
        assert_eq!((part.lines.rows[0].len(), &part.lines.rows[2]), (0, &whole.lines.rows[2]));
    }

    /// Stores hold such bytes, so they must always be read.
    #[test]
    fn the_first_format_is_read() {
        let bytes = include_bytes!("coverage.postcard");
        let coverage = Coverage::unpack(bytes, None, |band| zstd::decode_all(band)).unwrap();
        assert_eq!((coverage.tests.len(), &*coverage.files[1]), (5, "shop/prices.py"));
        let sizes = [&coverage.lines, &coverage.methods]
            .map(|matrix| matrix.rows.iter().map(|row| row.len()).sum::<usize>());
        assert_eq!((sizes, coverage.lines.covered()), ([19, 10], 31));
    }

    #[test]
    fn bits_past_the_last_column_are_refused() {
        let mut coverage = three_files();
        coverage.lines.rows[0] = [coverage.lines.width()].into_iter().collect();
        assert_eq!(repacked(&coverage, None), None);
    }
}
