//! Masks credentials in text that leaves the store.
//!
//! The store keeps what the source said, so two jobs or tests that differ only in a credential can
//! still be told apart. Every credential becomes the same [`MASK`]: even a hash of a weak password
//! would let a reader test guesses. Whoever masks names must therefore number those that become equal.

mod labels;
mod patterns;

use std::borrow::Cow;
use std::ops::Range;

/// What takes a credential's place.
pub const MASK: &str = "***";

/// Replaces each credential that the text labels as one, or that has a well-known shape.
///
/// ```
/// use failfirst::secrets::mask;
///
/// assert_eq!(mask("test_db[postgres://ci:pw@db/x]"), "test_db[postgres://***@db/x]");
/// assert_eq!(mask("test_password_reset"), "test_password_reset");
/// ```
pub fn mask(text: &str) -> Cow<'_, str> {
    replace(text, patterns::credentials(text))
}

/// Masks a variable's value: all of it, if the variable is named like a credential.
///
/// It also masks any long random word, which in a test's name would more likely be a hash.
pub fn mask_variable<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    if labels::is_credential(name, value) {
        return Cow::Borrowed(MASK);
    }
    let mut found = patterns::credentials(value);
    found.extend(patterns::opaque_words(value));
    replace(value, found)
}

/// Replaces these parts of the text, which may overlap.
fn replace(text: &str, mut parts: Vec<Range<usize>>) -> Cow<'_, str> {
    if parts.is_empty() {
        return Cow::Borrowed(text);
    }
    parts.sort_by_key(|part| part.start);
    let mut masked = String::new();
    let mut done = 0;
    for part in parts {
        if part.start > done || masked.is_empty() {
            masked.push_str(&text[done..part.start]);
            masked.push_str(MASK);
        }
        done = done.max(part.end);
    }
    masked.push_str(&text[done..]);
    Cow::Owned(masked)
}

#[cfg(test)]
mod tests;
