//! What the index keeps of one version of a file: how often it has each term.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::declarations::declarations;
use super::terms::{self, TERM_BITS, Term};

/// The bits of an entry that count its term. BM25 hardly tells higher counts apart.
const COUNT_BITS: u32 = u32::BITS - TERM_BITS;
const MAX_COUNT: u32 = (1 << COUNT_BITS) - 1;

/// The terms of one version of a file.
#[derive(Default, Serialize, Deserialize)]
pub struct ParsedFile {
    /// Four bytes for each distinct term and its count, sorted by term.
    #[serde(with = "serde_bytes")]
    entries: Vec<u8>,
    /// The number of identifiers, with repeats.
    pub length: u32,
    /// Whether the file is likely to hold tests. Only then are its declared names among its terms.
    pub has_tests: bool,
}

impl ParsedFile {
    /// Parses a file's text. `is_test_path` says whether its path is like a test's.
    pub(super) fn of(text: &str, is_test_path: bool) -> Self {
        let mut identifiers: HashMap<&str, u32> = HashMap::default();
        identifiers.reserve(text.len() / 32);
        terms::identifiers(text).for_each(|one| *identifiers.entry(one).or_default() += 1);
        let entry = |term: Term, count: u32| term << COUNT_BITS | count.min(MAX_COUNT);
        let mut all = Vec::with_capacity(4 * identifiers.len());
        for (identifier, &count) in &identifiers {
            all.push(entry(terms::identifier(identifier), count));
            all.extend(terms::words(identifier).map(|word| entry(word, count)));
        }
        let has_tests = is_test_path || has_inline_tests(text);
        if has_tests {
            all.extend(declarations(text).iter().map(|one| entry(terms::declaration(one.name), 1)));
        }
        all.sort_unstable();
        let sum = |same: &[u32]| {
            entry(same[0] >> COUNT_BITS, same.iter().map(|one| one & MAX_COUNT).sum())
        };
        let merged = all.chunk_by(|one, next| one >> COUNT_BITS == next >> COUNT_BITS).map(sum);
        let entries = merged.map(u32::to_le_bytes).collect::<Vec<_>>().concat();
        Self { entries, length: identifiers.values().sum(), has_tests }
    }

    /// Returns each distinct term, and how often the file has it.
    pub(super) fn terms(&self) -> impl Iterator<Item = (Term, u32)> {
        self.entries.as_chunks().0.iter().map(unpack)
    }

    /// Whether the file has this term.
    pub fn has(&self, term: Term) -> bool {
        self.entries.as_chunks().0.binary_search_by_key(&term, |entry| unpack(entry).0).is_ok()
    }
}

#[inline]
fn unpack(entry: &[u8; 4]) -> (Term, u32) {
    let entry = u32::from_le_bytes(*entry);
    (entry >> COUNT_BITS, entry & MAX_COUNT)
}

/// Whether a file has one of Rust's attributes for a test, such as `#[test]` or `#[tokio::test]`.
fn has_inline_tests(text: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == ':';
    let is_test = |at: usize| {
        text[at + 2..].split(|c| !is_in_name(c)).next().is_some_and(|name| name.ends_with("test"))
    };
    memchr::memmem::find_iter(text.as_bytes(), "#[").any(is_test)
}
