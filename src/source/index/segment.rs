//! An inverted index of some parsed files: for each term, the files that have it.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::parsed_file::{FileFacts, ParsedFile};
use super::terms::Term;

/// The low bits of a posting, which count its term. BM25 hardly tells higher counts apart.
const COUNT_BITS: u32 = 4;
const MAX_COUNT: u32 = (1 << COUNT_BITS) - 1;

/// Hashes of a file's content and path.
pub(super) type FileKey = (u64, u32);

/// A file that has some term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Posting {
    /// The file's index.
    pub file: usize,
    /// How often the file has the term.
    pub count: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Segment {
    pub(super) files: Vec<(FileKey, FileFacts)>,
    /// The distinct terms in order, each with the offset in `postings` at which its own end.
    terms: Vec<(Term, u32)>,
    /// Each term's postings, as varints of the step from the previous file and the count.
    #[serde(with = "serde_bytes")]
    postings: Vec<u8>,
}

/// Collects files, and then inverts them into a [`Segment`].
#[derive(Default)]
pub(super) struct SegmentBuilder {
    files: Vec<(FileKey, FileFacts)>,
    /// A term in the high half, and a file and a count in the low half, so that they sort that way.
    postings: Vec<u64>,
}

impl Segment {
    /// Returns the files that have a term, in order.
    pub(super) fn postings(&self, term: Term) -> impl Iterator<Item = Posting> {
        let found = self.terms.binary_search_by_key(&term, |&(own, _)| own);
        decode(found.map_or(&[], |index| self.encoded(index)))
    }

    fn encoded(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.terms[before].1);
        &self.postings[start as usize..self.terms[index].1 as usize]
    }
}

fn decode(mut bytes: &[u8]) -> impl Iterator<Item = Posting> {
    let mut file = 0;
    std::iter::from_fn(move || {
        let value: u32;
        (value, bytes) = postcard::take_from_bytes(bytes).ok()?;
        file += (value >> COUNT_BITS) as usize;
        Some(Posting { file, count: value & MAX_COUNT })
    })
}

impl SegmentBuilder {
    pub(super) fn add_file(&mut self, key: FileKey, ParsedFile { terms, facts }: ParsedFile) {
        let file = self.files.len();
        self.files.push((key, facts));
        terms.into_iter().for_each(|(term, count)| self.add_posting(term, Posting { file, count }));
    }

    /// Adds the files of a segment whose keys are `in_use`.
    pub(super) fn add_segment(&mut self, segment: &Segment, in_use: &HashSet<FileKey>) {
        let mut add = |file: &(FileKey, FileFacts)| {
            self.files.push(*file);
            self.files.len() - 1
        };
        let indexes: Vec<_> =
            segment.files.iter().map(|file| in_use.contains(&file.0).then(|| add(file))).collect();
        for (index, &(term, _)) in segment.terms.iter().enumerate() {
            for Posting { file, count } in decode(segment.encoded(index)) {
                indexes[file].inspect(|&file| self.add_posting(term, Posting { file, count }));
            }
        }
    }

    fn add_posting(&mut self, term: Term, Posting { file, count }: Posting) {
        self.postings.push(
            u64::from(term) << u32::BITS
                | (file as u64) << COUNT_BITS
                | u64::from(count.min(MAX_COUNT)),
        );
    }

    pub(super) fn finish(mut self) -> Segment {
        self.postings.sort_unstable();
        let mut segment = Segment { files: self.files, ..Segment::default() };
        for same in self.postings.chunk_by(|one, next| one >> u32::BITS == next >> u32::BITS) {
            let mut previous = 0;
            for &posting in same {
                let step = posting as u32 - previous;
                segment.postings =
                    postcard::to_extend(&step, segment.postings).expect("it is a number");
                previous = posting as u32 & !MAX_COUNT;
            }
            segment.terms.push(((same[0] >> u32::BITS) as Term, segment.postings.len() as u32));
        }
        segment
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn postings_survive_a_merge_that_drops_files() {
        let mut first = SegmentBuilder::default();
        for file in 0..300 {
            let terms = vec![(7, file + 1), (1000 + file % 2, 1)];
            first.add_file(
                (file.into(), 0),
                ParsedFile { terms, facts: FileFacts { length: file, has_tests: false } },
            );
        }
        let first = first.finish();
        assert!(first.postings(1001).map(|posting| posting.file).eq((1..300).step_by(2)));
        let mut merged = SegmentBuilder::default();
        merged.add_segment(&first, &[(2, 0), (299, 0), (500, 0)].into_iter().collect());
        let merged = merged.finish();
        assert!(
            merged.postings(7).eq([Posting { file: 0, count: 3 }, Posting { file: 1, count: 15 }])
        );
        assert!(merged.postings(1001).eq([Posting { file: 1, count: 1 }]));
        assert_eq!((merged.postings(8).count(), merged.files[1].1.length), (0, 299));
    }
}
