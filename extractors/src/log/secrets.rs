//! Keeps credentials out of variants' names, which end up in datasets and file names.

use regex::Captures;

use super::pattern;

const MASK: &str = "***";

/// A variable's value with its credentials masked, or none if it is nothing but one.
pub(super) fn without_secrets(name: &str, value: &str) -> Option<String> {
    // Whole words, since `TOKENIZER` and `KEY_SIZE` may well be what tells two variants apart.
    let secret_name = pattern!(
        r"(?i-u)(token|passw(or)?d|passphrase|api_?key|(private|access|deploy|ssh|signing)_?key|credentials?)([_0-9]|$)|(^|_)(pass|pwd|pat|dsn)([_0-9]|$)|(^|_)key(_id|_?[0-9]*)$|secret|webhook"
    );
    let labelled = pattern!(
        r"(?i-u)((?:token|secret|pass(?:word|wd)?|pwd|api_?key)=|--[a-z-]*(?:token|secret|password) +)(?u:[^ &;]+)"
    );
    let masked_by_service = pattern!(r"\[secure\]|\[MASKED\]");
    let login = pattern!(r"://[^/ ]+@");
    let long_word = pattern!(r"[A-Za-z0-9]{20,}");

    let value = labelled.replace_all(value, format!("${{1}}{MASK}"));
    let value = masked_by_service.replace_all(&value, MASK);
    let value = login.replace_all(&value, format!("://{MASK}@"));
    let value = long_word.replace_all(&value, |word: &Captures<'_>| {
        (if looks_random(&word[0]) { MASK } else { &word[0] }).to_owned()
    });

    (!secret_name.is_match(name) && value != MASK).then(|| value.into_owned())
}

/// A key changes between digits and letters, or to a capital, more often than words do. A commit
/// hash is random too, but a matrix may test against several.
fn looks_random(word: &str) -> bool {
    let is_commit = word.len() == 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let changes = word.as_bytes().windows(2).filter(|pair| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
    });
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    !is_commit && (4 * changes.count() >= word.len() || digits >= 4 || word.starts_with("AKIA"))
}
