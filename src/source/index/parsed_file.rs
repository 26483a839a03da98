//! Parses one version of a file into what the index keeps of it: how often it has each term.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::declarations::declarations;
use super::terms::{self, Term};

/// The terms of one version of a file.
pub(super) struct ParsedFile {
    /// Each distinct term, and how often the file has it.
    pub(super) terms: Vec<(Term, u32)>,
    pub(super) facts: FileFacts,
}

/// What is known of a file besides its terms.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct FileFacts {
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
        let mut counts: HashMap<Term, u32> = HashMap::default();
        counts.reserve(2 * identifiers.len());
        for (identifier, count) in &identifiers {
            for term in terms::words(identifier).chain([terms::identifier(identifier)]) {
                *counts.entry(term).or_default() += count;
            }
        }
        let has_tests = is_test_path || has_inline_tests(text);
        if has_tests {
            counts.extend(declarations(text).iter().map(|one| (terms::declaration(one.name), 1)));
        }
        Self {
            terms: counts.into_iter().collect(),
            facts: FileFacts { length: identifiers.values().sum(), has_tests },
        }
    }
}

/// Whether a file has one of Rust's attributes for a test, such as `#[test]` or `#[tokio::test]`.
fn has_inline_tests(text: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == ':';
    let is_test = |at: usize| {
        text[at + 2..].split(|c| !is_in_name(c)).next().is_some_and(|name| name.ends_with("test"))
    };
    memchr::memmem::find_iter(text.as_bytes(), "#[").any(is_test)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::{ParsedFile, declarations, terms};

    const CODE: &str = r#"(def |fn|class |it|describe|TEST|function|[a-cAé_$]{1,3}|#\[|[ \t\r\n]{1,3}|[(){}<>\[\]'"`@=:;,.*-]){0,60}"#;

    proptest! {
        #![proptest_config(Config { cases: 512, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_has_its_terms_and_declarations_within_its_lines(text in CODE) {
            let parsed = ParsedFile::of(&text, true);
            let has = |term| parsed.terms.iter().any(|&(own, _)| own == term);
            prop_assert!(terms::identifiers(&text).map(terms::identifier).all(has));
            let lines: Vec<_> = text.split_inclusive('\n').collect();
            for one in declarations(&text) {
                let own = lines[one.lines.start as usize - 1..one.lines.end as usize - 1].concat();
                prop_assert_eq!(own, one.text);
                prop_assert!(one.text.contains(one.name) && has(terms::declaration(one.name)));
            }
        }
    }
}
