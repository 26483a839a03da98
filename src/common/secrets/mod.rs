//! Masks credentials in text that leaves the store.
//!
//! The store keeps what the source said, so two jobs or tests that differ only in a credential can
//! still be told apart. Every credential becomes the same [`MASK`]: even a hash of a weak password
//! would let a reader test guesses. Whoever masks names must therefore number those that become equal.

mod aliases;
mod labels;
mod patterns;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

pub use aliases::{Aliases, numbered};

/// What takes a credential's place.
pub const MASK: &str = "***";

/// Replaces each credential that the text labels as one, or that has a well-known shape.
///
/// `test_db[postgres://ci:pw@db/x]` becomes `test_db[postgres://***@db/x]`.
pub fn mask(text: &str) -> Cow<'_, str> {
    replace(text, patterns::credentials(text))
}

/// The same as [`mask`], in place.
pub fn mask_in_place(text: &mut String) {
    if let Cow::Owned(masked) = mask(text) {
        *text = masked;
    }
}

/// Masks a path in place. A credential in a folder's name ends with that name, unless it is a URL's.
pub fn mask_path(path: &mut String) {
    if path.contains("://") {
        mask_in_place(path);
    } else {
        *path = path.split('/').map(mask).collect::<Vec<_>>().join("/");
    }
}

/// Masks each string and each key.
pub fn mask_json(value: &mut Value) {
    match value {
        Value::String(text) => mask_in_place(text),
        Value::Array(items) => items.iter_mut().for_each(mask_json),
        Value::Object(fields) => {
            let mut keys = Aliases::default();
            for (mut key, mut value) in std::mem::take(fields) {
                keys.apply(&mut key);
                mask_json(&mut value);
                fields.insert(key, value);
            }
        }
        _ => {}
    }
}

/// Masks a variable's value: all of it, if the variable is named like a credential.
///
/// It also masks any long random word, which in a test's name would more likely be a hash.
pub fn mask_variable<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    replace(value, in_variable(name, value))
}

/// The parts of a text that [`mask`] replaces.
pub fn credentials(text: &str) -> impl Iterator<Item = &str> {
    patterns::credentials(text).into_iter().map(|part| &text[part])
}

/// The parts of a value that [`mask_variable`] replaces.
pub fn credentials_of_variable<'a>(name: &str, value: &'a str) -> impl Iterator<Item = &'a str> {
    in_variable(name, value).into_iter().map(|part| &value[part])
}

fn in_variable(name: &str, value: &str) -> Vec<Range<usize>> {
    if labels::is_credential(name, value) {
        return std::iter::once(0..value.len()).collect();
    }
    let mut found = patterns::credentials(value);
    found.extend(patterns::opaque_words(value));
    found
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
