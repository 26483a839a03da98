//! Encodes coverage as bytes with postcard. Users keep these bytes, so the layout must not change.
//!
//! The columns are compressed in bands, so that a query about a change decodes only the bands of
//! the changed files.

use std::collections::BTreeSet;
use std::io;

use serde::{Deserialize, Serialize};

use super::bit_sets::{WORD, ones};
use super::{BitSet, Coverage, CoverageMatrix};

const BAND_WORDS: usize = u16::BITS as usize;
const BAND: usize = BAND_WORDS * WORD;

/// A function that compresses or decompresses bytes, for example with zstd.
pub type Codec = fn(&[u8]) -> io::Result<Vec<u8>>;

#[derive(Serialize, Deserialize)]
struct Encoded<B> {
    tests: Vec<String>,
    failed: BTreeSet<usize>,
    files: Vec<String>,
    is_rooted: bool,
    lines: EncodedMatrix<B>,
    methods: EncodedMatrix<B>,
}

#[derive(Serialize, Deserialize)]
struct EncodedMatrix<B> {
    ends: Vec<u32>,
    keys: Vec<u32>,
    /// The matrix's columns, as a compressed [`Band`] for each 1,024 of them.
    bands: Vec<B>,
}

/// A slice of a coverage matrix that is compressed by itself: 1,024 adjacent columns of every row.
/// The code that ran outside the tests is an extra, last row.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Band<B> {
    /// For each matrix row with a bit set in these 1,024 columns: its distance from the previous
    /// such row (or from 0), and a mask of which of its 64-bit words are not zero.
    rows: Vec<(u32, u16)>,
    /// The words that are not zero, row by row, the lowest column first.
    words: B,
}

impl Coverage {
    /// Encodes the coverage as bytes, compressing each block of 1,024 matrix columns with
    /// `compress`.
    pub fn encode(&self, compress: Codec) -> io::Result<Vec<u8>> {
        let tests = self.tests.clone();
        let failed = self.failed.clone();
        let files = self.files.clone();
        let lines = self.lines.encode(compress)?;
        let methods = self.methods.encode(compress)?;
        let encoded = Encoded { tests, failed, files, is_rooted: self.is_rooted, lines, methods };
        postcard::to_stdvec(&encoded).map_err(io::Error::other)
    }

    /// Decodes the bytes that [`Coverage::encode`] made, or returns `None` if they are damaged. If
    /// `only` lists some paths, hits in other files may be left out, which is faster.
    pub fn decode(bytes: &[u8], only: Option<&[&str]>, decompress: Codec) -> Option<Self> {
        let Encoded::<&[u8]> { tests, failed, files, is_rooted, lines, methods } =
            postcard::from_bytes(bytes).ok()?;
        let index = |path: &&str| files.binary_search_by(|known| known.as_str().cmp(path)).ok();
        let needed: Vec<_> = match only.filter(|_| is_rooted) {
            Some(paths) => paths.iter().filter_map(index).collect(),
            None => (0..files.len()).collect(),
        };
        if lines.ends.len() != files.len() || methods.ends.len() != files.len() {
            return None;
        }
        let lines = lines.decode(tests.len(), &needed, decompress)?;
        let methods = methods.decode(tests.len(), &needed, decompress)?;
        Some(Self { tests, failed, files, is_rooted, lines, methods })
    }
}

impl CoverageMatrix {
    fn encode(&self, compress: Codec) -> io::Result<EncodedMatrix<Vec<u8>>> {
        let mut bands = vec![(None, Band::<Vec<u8>>::default()); self.width().div_ceil(BAND)];
        for (bits, row) in self.rows.iter().chain([&self.outside]).zip(0..) {
            for (index, word) in bits.words() {
                let (last, band) = &mut bands[index / BAND_WORDS];
                let bit = 1 << (index % BAND_WORDS);
                match (last.replace(row), band.rows.last_mut()) {
                    (Some(last), Some((_, present))) if last == row => *present |= bit,
                    (last, _) => band.rows.push((row - last.unwrap_or(0), bit)),
                }
                band.words.extend(word.to_le_bytes());
            }
        }
        let encode = |(_, band)| compress(&postcard::to_stdvec(&band).map_err(io::Error::other)?);
        let bands = bands.into_iter().map(encode).collect::<io::Result<_>>()?;
        Ok(EncodedMatrix { ends: self.ends.clone(), keys: self.keys.clone(), bands })
    }
}

impl EncodedMatrix<&[u8]> {
    /// Decodes a coverage matrix, decompressing only the blocks of columns that belong to `files`.
    /// Returns `None` if the matrix is damaged.
    fn decode(self, tests: usize, files: &[usize], decompress: Codec) -> Option<CoverageMatrix> {
        let Self { ends, keys, bands } = self;
        let mut matrix = CoverageMatrix { ends, keys, ..CoverageMatrix::default() };
        let width = matrix.width();
        let last_end = matrix.ends.last().map_or(0, |&end| end as usize);
        if !matrix.ends.is_sorted() || last_end != width || bands.len() != width.div_ceil(BAND) {
            return None;
        }
        let mut is_needed = vec![false; bands.len()];
        for columns in files.iter().map(|&file| matrix.columns_of(file)) {
            is_needed[columns.start / BAND..columns.end.div_ceil(BAND)].fill(true);
        }
        let mut rows = vec![BitSet::default(); tests + 1];
        for (band, bytes) in bands.into_iter().enumerate().filter(|&(band, _)| is_needed[band]) {
            let plain = decompress(bytes).ok()?;
            let Band::<&[u8]> { rows: band_rows, words } = postcard::from_bytes(&plain).ok()?;
            let mut row = 0;
            let mut words = words.as_chunks().0.iter();
            for (gap, present) in band_rows {
                row += gap as usize;
                let bits = rows.get_mut(row)?;
                for (index, &word) in ones(present.into()).zip(&mut words) {
                    bits.push(band * BAND_WORDS + index, u64::from_le_bytes(word));
                }
            }
        }
        if rows.iter().any(|row| !row.fits_width(width)) {
            return None;
        }
        (matrix.outside, matrix.rows) = (rows.pop()?, rows);
        Some(matrix)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use crate::coverage_matrix::{Coverage, CoverageBuilder, Hit};

    pub fn round_trip(coverage: &Coverage, only: Option<&[&str]>) -> Option<Coverage> {
        let copy = |bytes: &[u8]| Ok(bytes.to_vec());
        Coverage::decode(&coverage.encode(copy).unwrap(), only, copy)
    }

    fn three_files() -> Coverage {
        let mut builder = CoverageBuilder::default();
        for path in ["a", "b", "c"] {
            let file = builder.file(path);
            let test = builder.test(path);
            (1..3000).for_each(|line| builder.line(file, line, Hit::Test(test)));
        }
        builder.set_repository_paths(&[Some("a"), Some("b"), Some("c")]);
        builder.finish()
    }

    #[test]
    fn one_file_is_decoded_whole_and_distant_files_are_skipped() {
        let whole = three_files();
        let part = round_trip(&whole, Some(&["c", "other"])).unwrap();
        assert_eq!((part.lines.rows[0].len(), &part.lines.rows[2]), (0, &whole.lines.rows[2]));
    }

    /// Checks that coverage encoded in the first byte format still decodes. Users have saved such
    /// bytes, so they must always stay readable.
    #[test]
    fn the_first_format_is_read() {
        let bytes = include_bytes!("coverage.postcard");
        let coverage = Coverage::decode(bytes, None, |band| zstd::decode_all(band)).unwrap();
        assert_eq!((coverage.tests.len(), &*coverage.files[1]), (5, "shop/prices.py"));
        let sizes = [&coverage.lines, &coverage.methods]
            .map(|matrix| matrix.rows.iter().map(|row| row.len()).sum::<usize>());
        assert_eq!((sizes, coverage.lines.count_covered()), ([19, 10], 31));
    }

    #[test]
    fn bits_past_the_last_column_are_refused() {
        let mut coverage = three_files();
        coverage.lines.rows[0] = [coverage.lines.width()].into_iter().collect();
        assert_eq!(round_trip(&coverage, None), None);
    }
}
