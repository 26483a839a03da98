//! Splits test names and file paths into comparable tokens, so that `FooBarTest`, `foo_bar_test`
//! and `foo-bar-test` are equal.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use crate::history::{Names, TestId};

/// The hash of a word, or of several words joined together.
pub(super) type Term = u64;

/// Words that mark a name as a test's when they start or end it, as in `FooTest`. They are dropped
/// there to find the name of what is tested.
const TEST_WORDS: [&str; 7] = ["test", "tests", "spec", "specs", "it", "unittest", "testing"];

/// Matches the suffix of `foo.test.js`, whose first dot does not separate folders or packages.
static SCRIPT_SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\.(test|spec)\.([cm]?[jt]sx?)(?-u:\b)").expect("a valid pattern")
});

/// The tokenized names of a history's tests. Each name is tokenized when it is first compared with
/// a change.
pub struct TokenCache<'a> {
    names: &'a Names,
    tokens: OnceLock<Vec<OnceLock<Option<Tokens>>>>,
}

/// A test's name or a file's path, split into words and into parts.
pub(super) struct Tokens {
    /// The hash of every word in the name or path, sorted, with repeats.
    pub(super) words: Vec<Term>,
    /// The folders, packages, classes and the like, outermost first.
    pub(super) parts: Vec<Part>,
}

/// One component of a name or path, such as a folder or a class.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub(super) whole: Term,
    /// The hashed name of what this component tests: `foo` for `FooTest` or `test_foo`. `None` if
    /// it has only words such as `tests`.
    pub(super) target: Option<Term>,
}

impl<'a> TokenCache<'a> {
    pub(super) fn new(names: &'a Names) -> Self {
        Self { names, tokens: OnceLock::new() }
    }

    /// Returns the history's variants and tests.
    pub fn names(&self) -> &'a Names {
        self.names
    }

    /// Returns the tokens of a test's name, or `None` if the name has no letters.
    pub(super) fn of(&self, test: TestId) -> Option<&Tokens> {
        let tokens =
            self.tokens.get_or_init(|| self.names.tests().map(|_| OnceLock::new()).collect());
        let name = &self.names.test(test).name;
        let tokenize = || name.contains(char::is_alphabetic).then(|| Tokens::of(name));
        tokens[test.index()].get_or_init(tokenize).as_ref()
    }
}

impl Tokens {
    pub(super) fn of(text: &str) -> Self {
        let mut all_words = Vec::new();
        let mut parts = Vec::new();
        let text = SCRIPT_SUFFIX.replace_all(text, "_$1.$2");
        for words in text.split(['/', '\\', '.', ':', '$', '+']).map(words) {
            all_words.extend(words.iter().map(term));
            parts.extend((!words.is_empty()).then(|| Part::of(&words)));
        }
        all_words.sort_unstable();
        Self { words: all_words, parts }
    }
}

impl Part {
    fn of(words: &[String]) -> Self {
        let is_target = |word: &String| !TEST_WORDS.contains(&word.as_str());
        let ends = words.iter().position(is_target).zip(words.iter().rposition(is_target));
        let target = ends.map(|(first, last)| term(&words[first..=last].concat()));
        Self { whole: term(&words.concat()), target }
    }

    /// Returns whether the part starts or ends with one of the [`TEST_WORDS`].
    pub(super) fn has_test_word(&self) -> bool {
        self.target != Some(self.whole)
    }
}

/// Splits text into lower-case words, at punctuation and where a capital starts a word:
/// `HTTPServer` becomes `http` and `server`.
fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut letters = text.chars().peekable();
    let mut before = ' ';
    while let Some(letter) = letters.next() {
        let precedes_lowercase = letters.peek().is_some_and(|next| next.is_lowercase());
        let starts_word = letter.is_uppercase() && (!before.is_uppercase() || precedes_lowercase);
        let continues = before.is_alphanumeric() && !starts_word;
        match words.last_mut() {
            _ if !letter.is_alphanumeric() => {}
            Some(word) if continues => word.extend(letter.to_lowercase()),
            _ => words.push(letter.to_lowercase().collect()),
        }
        before = letter;
    }
    words
}

fn term(word: &String) -> Term {
    let mut hasher = DefaultHasher::new();
    word.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_end_at_punctuation_and_capitals() {
        let words = super::words("__HTTPServerIT utf8Test[É-1]");
        assert_eq!(words, ["http", "server", "it", "utf8", "test", "é", "1"]);
    }
}
