//! Finds where the credentials in a text are.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::bytes::{Captures, Regex, RegexSet};

use super::labels::{STEMS, ends_in_credential, is_credential, is_plain_word};

/// One way in which credentials are written.
struct Rule {
    /// It matches bytes, and each of its groups begins and ends beside an ASCII character.
    pattern: String,
    /// Gives the credential in or after a match, unless it only looks like one.
    locate: Locate,
    /// Most texts match no rule, so this is seldom compiled.
    regex: OnceLock<Regex>,
}

type Locate = fn(&str, &Captures<'_>) -> Option<Range<usize>>;

/// The most characters in a number that is more likely a setting than a password.
const SHORT_NUMBER: usize = 5;

/// Tokens whose issuers give them a prefix.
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
        rule(&format!(r#"({label})\\?["']?( *(?:=>|[=:]) *)"#), labelled),
        rule(&format!(r"(?:^|[^\w-])--({label}) +"), option),
        rule(r"(?:^|[^\w-])(?:-u *|--(?:proxy-)?user[ =]+)", user_option),
        rule(
            r"(?:\b(?:mysql\w*|mariadb|sshpass|login)|(?:^|\W)-u ?\w+)(?: \S+)*? -p ?",
            password_option,
        ),
        rule(
            r#"(?i)authorization\\?["']? *(?:=>|[=:,]) *\\?["']?(?:basic|bearer|token|digest|negotiate|ntlm|apikey) +"#,
            following,
        ),
        rule(r"\b(?i:bearer) +([\w.~+/=-]{6,})", bearer),
        rule(r"\b(?i:basic) +([A-Za-z0-9+/]{4,}=*)", basic),
        rule(r#"://([^/\s"]+|[^/\s:"]+:\d*[^\d/\s"][^\s@"]*)@"#, url_login),
        rule(
            r"(?:^|[^\w:.-])(([\w.-]+):[^\s:/]+)@([A-Za-z][\w.-]*|\d+\.\d+\.\d+\.\d+)",
            bare_login,
        ),
        rule(r"[?&](?i:sig|signature|x-amz-signature)=([^&\s\]\)]+)", group),
        rule(r"\bjdbc:oracle:\w+:(\w+/\S+)@", group),
        rule(r"\b[A-Z][A-Z0-9_]*=([A-Za-z0-9]{20,})", random_variable),
        rule(r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/([\w/-]+)", group),
        rule(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?s:.)+?)(?:-----END|$)", group),
        rule(&format!("(?:^|[^A-Za-z0-9])({})", TOKENS.join("|")), group),
    ]
});

static ANY_RULE: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(RULES.iter().map(|rule| &rule.pattern)).expect("valid patterns")
});

/// The parts of a text that are credentials, in no order.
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

/// The long random words of a text, and what a CI service has masked in its own way.
pub(super) fn opaque_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[secure\]|\[MASKED\]|[A-Za-z0-9]{20,}").expect("a valid pattern")
    });
    let words = WORD.find_iter(text.as_bytes());
    words
        .filter(|word| word.as_bytes().starts_with(b"[") || looks_random(word.as_bytes()))
        .map(|word| word.range())
}

/// A key changes between digits and letters, or to a capital, more often than words do. A commit
/// hash is random too, but a matrix may test against several.
fn looks_random(word: &[u8]) -> bool {
    let is_commit = word.len() == 40 && word.iter().all(u8::is_ascii_hexdigit);
    let changes = word.windows(2).filter(|pair| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
    });
    let digits = word.iter().filter(|byte| byte.is_ascii_digit()).count();
    !is_commit && (4 * changes.count() >= word.len() || digits >= 4)
}

/// The first group that took part in the match.
fn group(_: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    groups.iter().skip(1).flatten().next().map(|group| group.range())
}

/// The value that follows the match.
fn following(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    Some(value_at(text, groups.get_match().end()))
}

/// `password=x`, `"password": "x"` and `X-Api-Key: x1`, but not `token: rejects a stale one`.
fn labelled(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    let name = &text[groups.get(1)?.range()];
    let sign = groups.get(2)?;
    let value = value_at(text, sign.end());
    let shown = &text[value.clone()];
    let is_quoted = value.start > sign.end();
    let is_in_list = text[value.end..].starts_with([',', ')', ']', '}']);
    let is_secret = match &text[sign.range()] {
        // `::` and `==` assign nothing.
        _ if text[sign.end()..].starts_with([':', '=']) => false,
        // `pad_token_id=5` and `pass_rate=0.5` are ordinary parameters.
        _ if shown.len() <= SHORT_NUMBER && shown.parse::<f64>().is_ok() => {
            ends_in_credential(name, shown)
        }
        _ if is_quoted => is_credential(name, shown),
        "=" => is_credential(name, shown),
        // The value is empty, and another word follows.
        "= " => false,
        // A colon also ends a title or a file's name, so it takes more evidence.
        _ => ends_in_credential(name, shown) && (is_in_list || !is_plain_word(shown)),
    };
    is_secret.then_some(value)
}

/// `--password x`
fn option(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    let name = &text[groups.get(1)?.range()];
    following(text, groups).filter(|value| {
        let value = &text[value.clone()];
        !name.starts_with("no-") && !value.starts_with('-') && ends_in_credential(name, value)
    })
}

/// curl's `-u admin:pw`, but not Docker's `-u 1000:1000`.
fn user_option(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    following(text, groups).filter(|login| {
        text[login.clone()].split_once(':').is_some_and(|(user, password)| {
            !password.starts_with(':') && user.parse::<u32>().and(password.parse::<u32>()).is_err()
        })
    })
}

/// The `-p` of commands that log in, but not a port or a pair of them.
fn password_option(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    let is_apart = groups.get_match().as_bytes().ends_with(b" ");
    following(text, groups).filter(|value| {
        let value = &text[value.clone()];
        let is_port = is_apart && value.split(':').all(|port| port.parse::<u16>().is_ok());
        !is_port && !value.starts_with('-')
    })
}

/// `Bearer x1y2z3`, but not `Bearer tokens expire`.
fn bearer(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    group(text, groups).filter(|token| token.len() >= 20 || !is_plain_word(&text[token.clone()]))
}

/// `Basic` and then `user:password` in Base64.
fn basic(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    group(text, groups).filter(|encoded| {
        let login = STANDARD_NO_PAD.decode(text[encoded.clone()].trim_end_matches('='));
        login.is_ok_and(|login| login.contains(&b':') && login.iter().all(u8::is_ascii_graphic))
    })
}

/// A URL's user and password. A user alone may be a token, unless it is a short word such as `git`.
fn url_login(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    group(text, groups).filter(|login| login.len() >= 16 || !is_plain_word(&text[login.clone()]))
}

/// `ci:pw@db`, but not an address, a time, a package's version, an image's digest or a Java object.
fn bare_login(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    let user = &text[groups.get(2)?.range()];
    let host = &text[groups.get(3)?.range()];
    let is_hash = host == "sha256" || host.len() > 5 && host.chars().all(|c| c.is_ascii_hexdigit());
    let is_scheme = ["mailto", "sip", "sips", "xmpp", "acct", "npm"].contains(&user);
    let is_time = user.parse::<u8>().is_ok();
    group(text, groups).filter(|_| !is_hash && !is_scheme && !is_time)
}

/// A variable with a long random value, whatever its name.
fn random_variable(text: &str, groups: &Captures<'_>) -> Option<Range<usize>> {
    group(text, groups).filter(|value| looks_random(text[value.clone()].as_bytes()))
}

/// The value that begins at `start`: what its quotes hold, or else an unquoted value.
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

/// A password can hold punctuation. So a value ends only at a space, before the next `name=`, or at
/// a separator, a quote or an unmatched bracket that no more of the word follows.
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
