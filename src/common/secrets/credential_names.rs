//! Decides from its name whether a variable, an option or a field holds a credential.

/// A regex alternation of word stems. Every name that [`is_credential`] accepts contains one.
pub(super) const STEMS: &str = "pass|pw|psw|token|secret|key|auth|cred|pat|dsn|webhook|cookie|sig";

/// The word endings that mark a credential, as in `PGPASSWORD` and `rootpw`.
const ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "pass",
    "pwd",
    "pw",
    "psw",
    "token",
    "secret",
    "secrets",
    "credential",
    "credentials",
    "creds",
    "webhook",
];
/// Ordinary words that end like the name of a credential.
const LOOKALIKES: &[&str] = &[
    "bypass",
    "compass",
    "surpass",
    "lowpass",
    "highpass",
    "bandpass",
    "allpass",
    "multipass",
    "renderpass",
    "subpass",
    "xpass",
];
/// Names from .NET that look like credentials but are not. The first is part of every assembly's
/// full name.
const PUBLIC_NAMES: &[&str] = &["PublicKeyToken", "cancellationToken"];
/// The words that make a following `key` a credential, as in `API_KEY`.
const KEY_KINDS: &[&str] = &[
    "api",
    "access",
    "account",
    "app",
    "auth",
    "client",
    "deploy",
    "encryption",
    "gpg",
    "license",
    "master",
    "private",
    "secret",
    "shared",
    "signing",
    "ssh",
];
/// The words that, at the end of a name, show that it describes a credential without holding it, as
/// `type` does in `TOKEN_TYPE`.
const PROPERTIES: &[&str] =
    &["count", "file", "len", "length", "limit", "method", "mode", "path", "size", "type"];
/// The words that, at the start of a name, show that it holds a boolean and not a credential, as
/// `should` does in `should_pass`.
const BOOLEAN_PREFIXES: &[&str] = &["should", "must", "will", "is", "has"];
/// The values that are never credentials: booleans, and the spellings of "no value".
const NON_SECRET_VALUES: &[&str] =
    &["", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null", "nil", "undefined"];

/// Returns whether `value`, stored under `name`, should be treated as a credential.
pub(super) fn is_credential(name: &str, value: &str) -> bool {
    let words = words(name);
    let Some(last) = words.last().map(String::as_str) else { return false };
    let is_non_secret = NON_SECRET_VALUES.iter().any(|known| known.eq_ignore_ascii_case(value));
    let is_boolean = BOOLEAN_PREFIXES.contains(&words[0].as_str());
    if is_non_secret || is_boolean || PROPERTIES.contains(&last) || PUBLIC_NAMES.contains(&name) {
        return false;
    }
    // Outside upper-case variables, `key` is most often a map's key and `pat` a pattern.
    let is_variable = !name.contains(char::is_lowercase);
    let joined = words.concat();
    let is_key = |kind: &&str| joined.contains(&format!("{kind}key"));
    let is_secret_word = |word: &String| {
        ENDINGS.iter().any(|ending| word.ends_with(ending)) && !LOOKALIKES.contains(&word.as_str())
            || is_variable && ["pat", "dsn"].contains(&word.as_str())
    };
    words.iter().any(is_secret_word)
        || KEY_KINDS.iter().any(is_key)
        || is_variable && (last == "key" || joined.ends_with("keyid"))
        // `auth=ldap` names a method.
        || last.ends_with("auth") && (words.len() > 1 || !is_plain_word(value))
        || ["authorization", "cookie"].contains(&last) && !is_plain_word(value)
        || ["key", "sig", "signature"].contains(&last) && is_long_and_mixed(value)
}

/// Returns whether `value` is a credential and the last word of `name` is what shows it:
/// `X-Api-Key` and `db.password`, but not `TokenTest`.
pub(super) fn ends_in_credential(name: &str, value: &str) -> bool {
    let last = words(name).pop().unwrap_or_default();
    is_credential(name, value) && (last == "key" || is_credential(&last, value))
}

/// Returns whether the text could be an ordinary word in a sentence.
pub(super) fn is_plain_word(text: &str) -> bool {
    let word = text.trim_end_matches(['.', ',', ':', '!', '?']);
    word.chars().all(|c| c.is_alphabetic() || "-_'".contains(c))
}

/// Returns whether a value is one long word with digits, lower case and upper case, as keys are.
fn is_long_and_mixed(value: &str) -> bool {
    let kinds = [char::is_ascii_digit, char::is_ascii_lowercase, char::is_ascii_uppercase];
    let is_one_word = value.chars().all(|c| c.is_ascii_alphanumeric() || "+/=%_-".contains(c));
    value.len() >= 20
        && is_one_word
        && kinds.iter().all(|is_kind| value.chars().any(|c| is_kind(&c)))
}

/// Splits a name into lower-case words: `DB_PASS_PROD` and `dbPassProd2` both become `db`, `pass`
/// and `prod`.
fn words(name: &str) -> Vec<String> {
    let is_same_word = |one: &u8, next: &u8| {
        one.is_ascii_alphabetic()
            && next.is_ascii_alphabetic()
            && !(one.is_ascii_lowercase() && next.is_ascii_uppercase())
    };
    let words = name.as_bytes().chunk_by(is_same_word).filter(|word| word[0].is_ascii_alphabetic());
    words.map(|word| String::from_utf8_lossy(word).to_lowercase()).collect()
}
