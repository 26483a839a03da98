//! Masks credentials in the text that failfirst prints or exports from its store of CI logs and
//! reports.
//!
//! The store keeps the source's own text, so two jobs or tests that differ only in a credential can
//! still be told apart. Every credential is replaced by the same [`MASK`], since even a hash of a
//! weak password would let a reader test guesses. Code that masks names must therefore number those
//! that become equal, as [`NameMasker`] does.

mod credential_names;
mod patterns;

use std::borrow::Cow;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

/// The text that replaces every credential.
pub const MASK: &str = "***";

/// Replaces each credential that the text labels as one, or that has a well-known format.
///
/// `test_db[postgres://ci:pw@db/x]` becomes `test_db[postgres://***@db/x]`.
pub fn mask(text: &str) -> Cow<'_, str> {
    replace(text, patterns::credentials(text))
}

/// Masks the credentials in a string, in place.
pub fn mask_in_place(text: &mut String) {
    if let Cow::Owned(masked) = mask(text) {
        *text = masked;
    }
}

/// Masks the credentials in a path, in place. Each segment is masked separately, so that a
/// credential ends at the next slash, unless the path contains a URL.
pub fn mask_path(path: &mut String) {
    if path.contains("://") {
        mask_in_place(path);
    } else {
        *path = path.split('/').map(mask).collect::<Vec<_>>().join("/");
    }
}

/// Masks the credentials in every string and key of a JSON value. Keys stay distinct.
pub fn mask_json(value: &mut Value) {
    match value {
        Value::String(text) => mask_in_place(text),
        Value::Array(items) => items.iter_mut().for_each(mask_json),
        Value::Object(fields) => {
            let mut keys = NameMasker::default();
            for (mut key, mut value) in std::mem::take(fields) {
                keys.mask(&mut key);
                mask_json(&mut value);
                fields.insert(key, value);
            }
        }
        _ => {}
    }
}

/// Masks the credentials in an environment variable's value, or the whole value if the variable is
/// named like a credential.
///
/// Unlike [`mask`], it also masks any long random word. In a test's name, such a word would more
/// likely be a hash.
pub fn mask_variable<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    replace(value, ranges_in_variable(name, value))
}

/// Returns the parts of a text that [`mask`] would replace.
pub fn credentials(text: &str) -> impl Iterator<Item = &str> {
    patterns::credentials(text).into_iter().map(|part| &text[part])
}

/// Returns the parts of a variable's value that [`mask_variable`] would replace.
pub fn credentials_of_variable<'a>(name: &str, value: &'a str) -> impl Iterator<Item = &'a str> {
    ranges_in_variable(name, value).into_iter().map(|part| &value[part])
}

/// Masks the credentials in names while keeping the names distinct. Names that masking would make
/// equal are numbered, in the order that they are first seen.
#[derive(Default)]
pub struct NameMasker {
    by_original: HashMap<String, String>,
    taken: HashSet<String>,
}

impl NameMasker {
    /// Masks `name` in place if it holds a credential. The same name always gets the same alias.
    pub fn mask(&mut self, name: &mut String) {
        let masked = mask(name);
        if masked == *name {
            return;
        }
        let alias = self.by_original.entry(name.clone()).or_insert_with(|| {
            let mut aliases = (1..).map(|number| numbered(&masked, number));
            aliases.find(|alias| self.taken.insert(alias.clone())).expect("the numbers never end")
        });
        name.clone_from(alias);
    }
}

/// Returns `name #number`, to tell equal names apart. Number 1 gives just `name`, so that the first
/// of several equal names stays the same when a second appears.
pub fn numbered(name: &str, number: usize) -> String {
    if number == 1 { name.to_owned() } else { format!("{name} #{number}") }
}

/// Returns the ranges of the credentials in an environment variable's value.
fn ranges_in_variable(name: &str, value: &str) -> Vec<Range<usize>> {
    if credential_names::is_credential(name, value) {
        return std::iter::once(0..value.len()).collect();
    }
    let mut found = patterns::credentials(value);
    found.extend(patterns::opaque_words(value));
    found
}

/// Replaces these ranges of the text with [`MASK`]. Ranges that overlap or touch become one mask.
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
