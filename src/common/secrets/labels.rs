//! Tells whether a variable, an option or a field holds a credential, from its name.

/// Each word that [`is_credential`] looks for contains one of these.
pub(super) const STEMS: &str = "pass|pw|psw|token|secret|key|auth|cred|pat|dsn|webhook|cookie|sig";

/// A word that ends in one of these names a credential, as `PGPASSWORD` and `rootpw` do.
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
/// Ordinary words with such an ending.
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
/// Names from .NET that hold no credential. The first is part of every assembly's full name.
const PUBLIC_NAMES: &[&str] = &["PublicKeyToken", "cancellationToken"];
/// Before `key`, these make it a credential.
const KINDS_OF_KEY: &[&str] = &[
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
/// A name that ends in one of these describes a credential and holds none, as `TOKEN_TYPE` does.
const PROPERTIES: &[&str] =
    &["count", "file", "len", "length", "limit", "method", "mode", "path", "size", "type"];
/// A name that begins with one of these holds an outcome, as `should_pass` does.
const QUESTIONS: &[&str] = &["should", "must", "will", "is", "has"];
/// Values that switch something on or off, or stand for no value.
const SWITCHES: &[&str] =
    &["", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null", "nil", "undefined"];

/// Whether `value`, under this name, is taken for a credential.
pub(super) fn is_credential(name: &str, value: &str) -> bool {
    let words = words(name);
    let Some(last) = words.last().map(String::as_str) else { return false };
    let is_switch = SWITCHES.iter().any(|switch| switch.eq_ignore_ascii_case(value));
    let is_question = QUESTIONS.contains(&words[0].as_str());
    if is_switch || is_question || PROPERTIES.contains(&last) || PUBLIC_NAMES.contains(&name) {
        return false;
    }
    // In lower case, a `key` is most often a map's and a `pat` a pattern.
    let is_variable = !name.contains(char::is_lowercase);
    let joined = words.concat();
    let is_key = |kind: &&str| joined.contains(&format!("{kind}key"));
    let is_secret_word = |word: &String| {
        ENDINGS.iter().any(|ending| word.ends_with(ending)) && !LOOKALIKES.contains(&word.as_str())
            || is_variable && ["pat", "dsn"].contains(&word.as_str())
    };
    words.iter().any(is_secret_word)
        || KINDS_OF_KEY.iter().any(is_key)
        || is_variable && (last == "key" || joined.ends_with("keyid"))
        // `auth=ldap` names a method.
        || last.ends_with("auth") && (words.len() > 1 || !is_plain_word(value))
        || ["authorization", "cookie"].contains(&last) && !is_plain_word(value)
        || ["key", "sig", "signature"].contains(&last) && is_long_and_mixed(value)
}

/// The same, if the name's last word says so: `X-Api-Key` and `db.password`, but not `TokenTest`.
pub(super) fn ends_in_credential(name: &str, value: &str) -> bool {
    let last = words(name).pop().unwrap_or_default();
    is_credential(name, value) && (last == "key" || is_credential(&last, value))
}

/// Whether the text could be a word of a sentence.
pub(super) fn is_plain_word(text: &str) -> bool {
    let word = text.trim_end_matches(['.', ',', ':', '!', '?']);
    word.chars().all(|c| c.is_alphabetic() || "-_'".contains(c))
}

fn is_long_and_mixed(value: &str) -> bool {
    let kinds = [char::is_ascii_digit, char::is_ascii_lowercase, char::is_ascii_uppercase];
    let is_one_word = value.chars().all(|c| c.is_ascii_alphanumeric() || "+/=%_-".contains(c));
    value.len() >= 20
        && is_one_word
        && kinds.iter().all(|is_kind| value.chars().any(|c| is_kind(&c)))
}

/// The words of a name in lower case: `db`, `pass` and `prod` of `DB_PASS_PROD` or `dbPassProd2`.
fn words(name: &str) -> Vec<String> {
    let is_same_word = |one: &u8, next: &u8| {
        one.is_ascii_alphabetic()
            && next.is_ascii_alphabetic()
            && !(one.is_ascii_lowercase() && next.is_ascii_uppercase())
    };
    let words = name.as_bytes().chunk_by(is_same_word).filter(|word| word[0].is_ascii_alphabetic());
    words.map(|word| String::from_utf8_lossy(word).to_lowercase()).collect()
}
