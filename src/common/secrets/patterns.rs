//! Locates credentials in a text with regular expressions: after labels, in URLs and command lines,
//! and by well-known token formats.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::bytes::{Captures, Regex, RegexSet};

use super::credential_names::{STEMS, ends_in_credential, is_credential, is_plain_word};

/// A rule that recognizes one way of writing a credential.
struct Rule {
    /// The regex, over bytes, that matches where a credential may be. Each of its groups must begin
    /// and end beside an ASCII character, so that the text can be sliced there.
    pattern: String,
    /// Finds the credential in or after a match, or rejects a match that only looks like one.
    locate: Locate,
    /// The compiled pattern. It is built on first use, since most texts match no rule.
    regex: OnceLock<Regex>,
}

type Locate = fn(&str, &Captures<'_>) -> Option<Range<usize>>;

/// The most characters in a number that is more likely a setting, as in `pad_token_id=5`, than a
/// password.
const SHORT_NUMBER: usize = 5;

/// The regexes of the access tokens that their issuers mark with a prefix, such as GitHub's `ghp_`.
const TOKENS: &[&str] = &[
    r"gh[pousr]_[A-Za-z0-9]{8,}",
    r"github_pat_\w{20,}",
    r"gl(?:pat|dt|rt|ptt|cbt|ft|oas|soat|agent)-[\w-]{8,}(?:\.\w+\.\w+)?",
    r"(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{10,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16,}",
    r"AIza[\w-]{30,}",
    r"ya29\.[\w.-]{20,}",
    r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    r"sk-(?:(?:proj|ant|svcacct)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    r"(?:npm|hf|sq[apu]|shp(?:at|ss|ca)|do[opr]_v1|rubygems|bkua)_[A-Za-z0-9]{30,}",
    r"(?:pypi-Ag|dckr_pat_|hv[sb]\.|ATATT|CCIPAT_)[\w=-]{20,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    // A JSON Web Token.
    r"eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*",
];

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let label = format!(r"[\w.-]*(?i:{STEMS})[\w.-]*");
    let rule = |pattern: &str, locate: Locate| Rule {
        pattern: format!("(?-u){pattern}"),
        locate,
        regex: OnceLock::new(),
    };
    vec![
        rule(&format!(r#"({label})\\?["']?( *(?:=>|[=:]) *)"#), labelled_value),
        rule(&format!(r"(?:^|[^\w-])--({label}) +"), long_option),
        rule(r"(?:^|[^\w-])(?:-u *|--(?:proxy-)?user[ =]+)", user_option),
        rule(
            r"(?:\b(?:mysql\w*|mariadb|sshpass|login)|(?:^|\W)-u ?\w+)(?: \S+)*? -p ?",
            password_option,
        ),
        rule(
            r#"(?i)authorization\\?["']? *(?:=>|[=:,]) *\\?["']?(?:basic|bearer|token|digest|negotiate|ntlm|apikey) +"#,
            following_value,
        ),
        rule(r"\b(?i:bearer) +([\w.~+/=-]{6,})", bearer),
        rule(r"\b(?i:basic) +([A-Za-z0-9+/]{4,}=*)", basic),
        rule(r#"://([^/\s"]+|[^/\s:"]+:\d*[^\d/\s"][^\s@"]*)@"#, url_login),
        rule(
            r"(?:^|[^\w:.-])(([\w.-]+):[^\s:/]+)@([A-Za-z][\w.-]*|\d+\.\d+\.\d+\.\d+)",
            bare_login,
        ),
        rule(r"[?&](?i:sig|signature|x-amz-signature)=([^&\s\]\)]+)", first_group),
        rule(r"\bjdbc:oracle:\w+:(\w+/\S+)@", first_group),
        rule(r"\b[A-Z][A-Z0-9_]*=([A-Za-z0-9]{20,})", random_variable),
        rule(r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/([\w/-]+)", first_group),
        rule(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?s:.)+?)(?:-----END|$)", first_group),
        rule(&format!("(?:^|[^A-Za-z0-9])({})", TOKENS.join("|")), first_group),
    ]
});

static ANY_RULE: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(RULES.iter().map(|rule| &rule.pattern)).expect("valid patterns")
});

/// Returns the ranges of the credentials in a text, unsorted and possibly overlapping.
pub(super) fn credentials(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if !ANY_RULE.is_match(text.as_bytes()) {
        return found;
    }
    for index in ANY_RULE.matches(text.as_bytes()) {
        let rule = &RULES[index];
        let regex = rule.regex.get_or_init(|| Regex::new(&rule.pattern).expect("a valid pattern"));
        let matches = regex.captures_iter(text.as_bytes());
        found.extend(matches.filter_map(|groups| (rule.locate)(text, &groups)));
    }
    found.retain(|part| !part.is_empty());
    found
}

/// Returns the ranges of a text's long random words, and of the placeholders that Travis and GitLab
/// print for a secret.
pub(super) fn opaque_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[secure\]|\[MASKED\]|[A-Za-z0-9]{20,}").expect("a valid pattern")
    });
    let is_opaque = |word: &[u8]| word.starts_with(b"[") || looks_random(word);
    let words = WORD.find_iter(text.as_bytes()).filter(move |word| is_opaque(word.as_bytes()));
    words.map(|word| word.range())
}

/// Returns whether a word looks like a random key: it has several digits, or switches between
/// digits and letters, or to a capital, more often than real words do. A commit hash does not
/// count, since a matrix may test against several commits.
fn looks_random(word: &[u8]) -> bool {
    let is_commit = word.len() == 40 && word.iter().all(u8::is_ascii_hexdigit);
    let changes = word.windows(2).filter(|pair| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
    });
    let digits = word.iter().filter(|byte| byte.is_ascii_digit()).count();
    !is_commit && (4 * changes.count() >= word.len() || digits >= 4)
}

/// Returns the range of the first capture group that took part in the match.
fn first_group(_: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    groups.iter().skip(1).flatten().next().map(|first_group| first_group.range())
}

/// Returns the range of the value that follows a regex match in `text`, without any quotes.
fn following_value(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    Some(value_at(text, groups.get_match().end()))
}

/// Locates the value in `password=x`, `"password": "x"` or `X-Api-Key: x1`, but not in
/// `token: rejects a stale one`.
fn labelled_value(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    let name = &text[groups.get(1)?.range()];
    let sign = groups.get(2)?;
    let value = value_at(text, sign.end());
    let value_text = &text[value.clone()];
    let is_quoted = value.start > sign.end();
    let is_in_list = text[value.end..].starts_with([',', ')', ']', '}']);
    let is_secret = match &text[sign.range()] {
        // `::` and `==` assign nothing.
        _ if text[sign.end()..].starts_with([':', '=']) => false,
        // `pad_token_id=5` and `pass_rate=0.5` are ordinary parameters.
        _ if value_text.len() <= SHORT_NUMBER && value_text.parse::<f64>().is_ok() => {
            ends_in_credential(name, value_text)
        }
        _ if is_quoted => is_credential(name, value_text),
        "=" => is_credential(name, value_text),
        // The value is empty, and another word follows.
        "= " => false,
        // A colon also ends a title or a file's name, so it takes more evidence.
        _ => ends_in_credential(name, value_text) && (is_in_list || !is_plain_word(value_text)),
    };
    is_secret.then_some(value)
}

/// Locates the value of a command-line option such as `--password x`.
fn long_option(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    let name = &text[groups.get(1)?.range()];
    following_value(text, groups).filter(|value| {
        let value = &text[value.clone()];
        !name.starts_with("no-") && !value.starts_with('-') && ends_in_credential(name, value)
    })
}

/// Locates the login in curl's `-u admin:pw`, but not the ids in Docker's `-u 1000:1000`.
fn user_option(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    let login = following_value(text, groups)?;
    let (user, password) = text[login.clone()].split_once(':')?;
    let are_ids = user.parse::<u32>().is_ok() && password.parse::<u32>().is_ok();
    (!password.starts_with(':') && !are_ids).then_some(login)
}

/// Locates the password after `-p` in a command that logs in, unless it is a port or a port
/// mapping.
fn password_option(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    let has_space = groups.get_match().as_bytes().ends_with(b" ");
    following_value(text, groups).filter(|value| {
        let value = &text[value.clone()];
        let is_port = has_space && value.split(':').all(|port| port.parse::<u16>().is_ok());
        !is_port && !value.starts_with('-')
    })
}

/// Locates the token in `Bearer x1y2z3`, but not the word in `Bearer tokens expire`.
fn bearer(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    first_group(text, groups)
        .filter(|token| token.len() >= 20 || !is_plain_word(&text[token.clone()]))
}

/// Locates the Base64 after `Basic`, if it decodes to `user:password`.
fn basic(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    let encoded = first_group(text, groups)?;
    let login = STANDARD_NO_PAD.decode(text[encoded.clone()].trim_end_matches('=')).ok()?;
    (login.contains(&b':') && login.iter().all(u8::is_ascii_graphic)).then_some(encoded)
}

/// Locates the user and password in a URL. A user alone may be a token, unless it is a short word
/// such as `git`.
fn url_login(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    first_group(text, groups)
        .filter(|login| login.len() >= 16 || !is_plain_word(&text[login.clone()]))
}

/// Locates the login in `ci:pw@db`, but not in a `mailto:` address, a time, a package's version, an
/// image's digest or a Java object's default string.
fn bare_login(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    let user = &text[groups.get(2)?.range()];
    let host = &text[groups.get(3)?.range()];
    let is_hash = host == "sha256" || host.len() > 5 && host.chars().all(|c| c.is_ascii_hexdigit());
    let is_scheme = ["mailto", "sip", "sips", "xmpp", "acct", "npm"].contains(&user);
    let is_time = user.parse::<u8>().is_ok();
    first_group(text, groups).filter(|_| !is_hash && !is_scheme && !is_time)
}

/// Locates the value in `NAME=value` if it is long and random, whatever the name.
fn random_variable(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    first_group(text, groups).filter(|value| looks_random(text[value.clone()].as_bytes()))
}

/// Returns the range of the value that begins at `start`, without its quotes if it has any.
fn value_at(text: &str, start: usize) -> Range<usize> {
    let rest = &text[start..];
    let quotes = ["\"", "'", "\\\"", "\\'", "`"];
    let Some(quote) = quotes.into_iter().find(|quote| rest.starts_with(quote)) else {
        return start..start + unquoted_length(rest);
    };
    let inside = &rest[quote.len()..];
    let mut ends = inside.match_indices(quote).map(|(end, _)| end);
    let length = ends.find(|&end| !inside[..end].ends_with('\\'));
    let start = start + quote.len();
    start..start + length.unwrap_or_else(|| unquoted_length(inside))
}

/// Returns the length of the unquoted value that `text` begins with. A password can contain
/// punctuation, so the value ends only at a space, before the next `name=`, or at a separator,
/// quote or unmatched bracket that nothing but punctuation follows.
fn unquoted_length(text: &str) -> usize {
    let word = text.split(char::is_whitespace).next().unwrap_or_default();
    let last_plain = word.rfind(|c: char| !r#",;)]}"'\:"#.contains(c));
    let mut depth = 0_usize;
    for (index, c) in word.char_indices() {
        let after = &word[index + c.len_utf8()..];
        let is_last = last_plain < Some(index) || after.starts_with("::");
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            ',' | ';' | '&' if begins_with_assignment(after) => return index,
            ')' | ']' | '}' | ',' | ';' | '"' | '\'' | '\\' if is_last => return index,
            _ => {}
        }
    }
    word.len()
}

fn begins_with_assignment(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.-".contains(c));
    rest.len() < text.len() && rest.starts_with('=')
}
