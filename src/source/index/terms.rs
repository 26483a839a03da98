//! Splits source code into identifiers and words, and hashes them, so that no text need be kept.

/// The hash of an identifier, of a word in one, or of a declared name.
pub type Term = u32;

/// The endings that are cut from a word, so that `parse`, `parser` and `parsing` are one term.
const ENDINGS: [&str; 7] = ["ing", "ers", "er", "ed", "es", "s", "e"];
const SHORTEST_STEM: usize = 3;

/// The kinds of term. The same text is a different term in each.
#[derive(Clone, Copy)]
enum Kind {
    Identifier = 1,
    Word,
    Declaration,
}

/// An FNV-1a hash, which is the same on every machine.
#[derive(Clone, Copy)]
struct Hasher(u64);

impl Hasher {
    fn new(kind: Kind) -> Self {
        Self(0xcbf2_9ce4_8422_2325).add(kind as u8)
    }

    fn add(self, byte: u8) -> Self {
        Self((self.0 ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
    }

    fn finish(self) -> Term {
        let mixed = (self.0 ^ self.0 >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> Term::BITS) as Term
    }
}

/// Whether a byte is part of a letter or a digit. Any character outside ASCII counts as a letter.
fn is_alphanumeric(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

/// Returns the identifiers in a text, in any language. A hyphen between letters joins them, as in a
/// script's file name.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let is_inside = |at: usize| match bytes[at] {
        b'-' => bytes.get(at + 1).is_some_and(u8::is_ascii_alphabetic),
        byte => is_alphanumeric(byte) || byte == b'_',
    };
    let mut end = 0;
    let tokens = std::iter::from_fn(move || {
        let start = (end..bytes.len()).find(|&at| is_alphanumeric(bytes[at]))?;
        end = (start + 1..bytes.len()).find(|&at| !is_inside(at)).unwrap_or(bytes.len());
        Some(&text[start..end])
    });
    tokens.filter(|token| !token.as_bytes()[0].is_ascii_digit())
}

/// Splits an identifier into its words: `parseHTTPHeader2` has `parse`, `HTTP` and `Header`.
pub fn split_words(identifier: &str) -> impl Iterator<Item = &str> {
    let bytes = identifier.as_bytes();
    let is_lower =
        |at: usize| bytes.get(at).is_some_and(|c| c.is_ascii_lowercase() || !c.is_ascii());
    let is_upper = |at: usize| bytes[at].is_ascii_uppercase();
    let continues =
        move |at: usize| is_lower(at) || is_upper(at) && is_upper(at - 1) && !is_lower(at + 1);
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = (end..bytes.len()).find(|&at| is_lower(at) || is_upper(at))?;
        end = (start + 1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len());
        Some(&identifier[start..end])
    })
}

/// Returns the term of a whole identifier. Punctuation is ignored, and letter case is not.
pub fn identifier(text: &str) -> Term {
    let letters = text.bytes().filter(|&byte| is_alphanumeric(byte));
    letters.fold(Hasher::new(Kind::Identifier), Hasher::add).finish()
}

/// Returns the term of each word in a text, except for single letters.
pub fn words(text: &str) -> impl Iterator<Item = Term> {
    split_words(text).filter(|word| word.len() > 1).map(word)
}

/// Returns the term of one word, whatever its letter case and ending.
fn word(text: &str) -> Term {
    let bytes = text.as_bytes();
    let without = |ending: &&str| {
        let (stem, end) = bytes.split_at(bytes.len().checked_sub(ending.len())?);
        (stem.len() >= SHORTEST_STEM && end.eq_ignore_ascii_case(ending.as_bytes())).then_some(stem)
    };
    let stem = ENDINGS.iter().find_map(without).unwrap_or(bytes);
    stem.iter().map(u8::to_ascii_lowercase).fold(Hasher::new(Kind::Word), Hasher::add).finish()
}

/// Returns terms in order, without repeats.
pub fn distinct(terms: impl Iterator<Item = Term>) -> Vec<Term> {
    let mut terms: Vec<_> = terms.collect();
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// Returns the term of the name or title that a function, class or test is declared with.
pub fn declaration(name: &str) -> Term {
    declaration_suffixes(name, &[])[0]
}

/// Returns the [`declaration`] of `name`, and then of each end of it that follows a separator.
pub fn declaration_suffixes(name: &str, separators: &[char]) -> Vec<Term> {
    let mut hasher = Hasher::new(Kind::Declaration);
    let suffix = |part: &str| {
        let letters = part.bytes().rev().filter(|&byte| is_alphanumeric(byte));
        hasher = letters.fold(hasher, Hasher::add);
        hasher.finish()
    };
    let mut terms: Vec<_> = name.rsplit(separators).map(suffix).collect();
    terms.reverse();
    terms.dedup();
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_are_found_in_any_syntax() {
        let found: Vec<_> = identifiers("_größe = a1->b_c(0x1F, './date-utils') - x").collect();
        assert_eq!(found, ["größe", "a1", "b_c", "date-utils", "x"]);
    }

    #[test]
    fn words_are_equal_whatever_their_style_and_ending() {
        assert!(split_words("parseHTTPHeader2_größe").eq(["parse", "HTTP", "Header", "größe"]));
        assert!(words("parseHeaders").eq(words("PARSING_HEADER")));
        assert_ne!(word("use"), word("us"));
        assert_ne!(word("tax"), identifier("tax"));
    }

    #[test]
    fn a_title_is_among_the_suffixes_of_a_test_s_name() {
        let suffixes = declaration_suffixes("Cart adds two, items", &[' ']);
        assert_eq!(
            suffixes,
            ["Cart adds two items", "adds two items", "two items", "items"].map(declaration)
        );
    }
}
