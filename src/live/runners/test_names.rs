//! Helpers that all runners share for the names of tests: making a [`Test`] that stands for a whole
//! file, class or function, escaping names, and listing them.

use failfirst_engine::history::Test;

/// Returns a [`Test`] that stands for the whole file or class with this name.
pub(super) fn suite_unit(name: String) -> Test {
    Test { suite: Some(name.clone()), name, ..Test::default() }
}

/// Returns a [`Test`] that stands for all the test functions with this name, in whichever package.
pub(super) fn function_unit(name: &str) -> Test {
    Test { case: Some(name.to_owned()), name: name.to_owned(), ..Test::default() }
}

/// Joins the items into one text, with a line break after each.
pub(super) fn lines<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().fold(String::new(), |text, item| text + item.as_ref() + "\n")
}

/// Returns a regular expression that matches exactly this text, valid in Java, Go and Rust.
/// Everything but ASCII letters, digits, `_` and `:` is escaped in hex, so that neither a filter's
/// own syntax nor a file's encoding can change its meaning.
pub(super) fn literal_pattern(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii_alphanumeric() || matches!(c, '_' | ':') {
            pattern.push(c);
        } else {
            pattern += &format!(r"\x{{{:x}}}", u32::from(c));
        }
    }
    pattern
}

/// Whether the text is letters, digits and underscores, and does not start with a digit.
pub(super) fn is_identifier(text: &str) -> bool {
    let is_part = |c: char| c == '_' || c.is_alphanumeric();
    text.chars().all(is_part) && text.starts_with(|c: char| !c.is_numeric())
}
