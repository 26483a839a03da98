//! Names and paths in a form that compares: `FooBarTest`, `foo_bar_test` and `foo-bar-test` are alike.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use crate::history::{Names, TestId};

/// A word or a run of words, as its hash.
pub(super) type Term = u64;

/// At either end of a name, these only say that it is a test's.
const TEST_WORDS: [&str; 7] = ["test", "tests", "spec", "specs", "it", "unittest", "testing"];

/// The dot in `foo.test.js` parts no folder or package.
static SCRIPT_SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\.(test|spec)\.([cm]?[jt]sx?)(?-u:\b)").expect("a valid pattern")
});

/// The tests' spellings. Each is worked out when a change is first compared with it.
pub struct Spellings<'a> {
    names: &'a Names,
    each: OnceLock<Vec<OnceLock<Option<Spelling>>>>,
}

pub(super) struct Spelling {
    /// Sorted, with repeats.
    pub(super) words: Vec<Term>,
    /// Folders, packages, classes and the like, outermost first.
    pub(super) parts: Vec<Part>,
}

#[derive(Clone, Copy)]
pub(super) struct Part {
    pub(super) whole: Term,
    /// What it tests: `foo` in `FooTest` or `test_foo`. None for `tests`.
    pub(super) subject: Option<Term>,
}

impl<'a> Spellings<'a> {
    pub fn new(names: &'a Names) -> Self {
        Self { names, each: OnceLock::new() }
    }

    pub fn names(&self) -> &'a Names {
        self.names
    }

    /// None for a test that has only a number.
    pub(super) fn of(&self, test: TestId) -> Option<&Spelling> {
        let each = self.each.get_or_init(|| self.names.tests().map(|_| OnceLock::new()).collect());
        let name = &self.names.test(test).name;
        let spell = || name.contains(char::is_alphabetic).then(|| Spelling::of(name));
        each[test.index()].get_or_init(spell).as_ref()
    }
}

impl Spelling {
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
        let is_own = |word: &String| !TEST_WORDS.contains(&word.as_str());
        let ends = words.iter().position(is_own).zip(words.iter().rposition(is_own));
        let subject = ends.map(|(first, last)| term(&words[first..=last].concat()));
        Self { whole: term(&words.concat()), subject }
    }

    pub(super) fn speaks_of_tests(&self) -> bool {
        self.subject != Some(self.whole)
    }
}

/// In lower case. A word ends at a sign, and where a capital begins the next: `HTTP`, `Server`.
fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut letters = text.chars().peekable();
    let mut before = ' ';
    while let Some(letter) = letters.next() {
        let leads_small = letters.peek().is_some_and(|next| next.is_lowercase());
        let is_hump = letter.is_uppercase() && (!before.is_uppercase() || leads_small);
        match words.last_mut() {
            _ if !letter.is_alphanumeric() => {}
            Some(word) if before.is_alphanumeric() && !is_hump => {
                word.extend(letter.to_lowercase())
            }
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
    fn words_end_at_signs_and_humps() {
        let words = super::words("__HTTPServerIT utf8Test[É-1]");
        assert_eq!(words, ["http", "server", "it", "utf8", "test", "é", "1"]);
    }
}
