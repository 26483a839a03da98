//! Picks out the words of a message or a test's name that may go into a signature.
//!
//! A signature is published where its message is not, and a reader can test guesses against a hash.
//! So whatever could be a credential is left out, which also leaves out most of what varies between
//! failures with one cause.

use std::borrow::Cow;

/// The endings, in lower case, of the words after which a credential may follow.
const BEFORE_SECRETS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "pass",
    "pwd",
    "pin",
    "secret",
    "token",
    "key",
    "credential",
    "auth",
    "authorization",
    "bearer",
    "basic",
    "cookie",
    "signature",
    "login",
];

/// The longest plain word, in characters.
const MAX_WORD_LENGTH: usize = 20;

/// Returns a line without its quoted text, and without what the pairs of `brackets` enclose. A `%`
/// takes the place of each, so that what was joined to a value is no word.
pub(super) fn without_values<'a>(line: &'a str, brackets: &[u8]) -> Cow<'a, str> {
    let line = without_quoted(line);
    let bracket = |byte: u8| brackets.iter().position(|&bracket| bracket == byte);
    let marks = line.bytes().enumerate().filter(|(_, byte)| b"()<>[]{}".contains(byte));
    let mut rest = String::new();
    let mut start = 0;
    let mut depth = 0_usize;
    for (at, index) in marks.filter_map(|(at, byte)| Some((at, bracket(byte)?))) {
        match (index % 2 == 0, depth) {
            (true, 0) => {
                rest.extend([&line[start..at], "%"]);
                (start, depth) = (at, 1);
            }
            (true, _) => depth += 1,
            (false, 1) if may_precede_secret(&line[start..at]) => break,
            (false, 1) => (start, depth) = (at + 1, 0),
            (false, _) => depth = depth.saturating_sub(1),
        }
    }
    if rest.is_empty() {
        return line;
    }
    (rest + if depth == 0 { &line[start..] } else { "" }).into()
}

/// Removes quoted text. Quotes can nest, so everything from the first to the last is removed, as is
/// everything after one that is not closed.
fn without_quoted(line: &str) -> Cow<'_, str> {
    let bytes = line.as_bytes();
    if line.is_ascii() && memchr::memchr3(b'"', b'\'', b'`', bytes).is_none() {
        return line.into();
    }
    let is_apostrophe = |at: usize| {
        let ending = line[at + 1..].split(|c: char| !c.is_alphanumeric()).next();
        bytes.get(at.wrapping_sub(1)).is_some_and(u8::is_ascii_alphabetic)
            && matches!(ending, Some("t" | "s" | "re" | "ve" | "ll"))
    };
    let is_quote = |&(at, c): &(usize, char)| match c {
        '\'' => !is_apostrophe(at),
        _ => matches!(c, '"' | '`' | '‘' | '’' | '“' | '”' | '«' | '»'),
    };
    let quotes: Vec<_> = line.char_indices().filter(is_quote).collect();
    match quotes[..] {
        [] => line.into(),
        // A quoted word such as "password" can announce a value too.
        [(first, _), .., (last, quote)]
            if quotes.len() % 2 == 0 && !may_precede_secret(&line[first..last]) =>
        {
            [&line[..first], "%", &line[last + quote.len_utf8()..]].concat().into()
        }
        [(first, _), ..] => [&line[..first], "%"].concat().into(),
    }
}

/// Returns the space-separated parts of `text`, without URLs, the values of assignments and
/// options, and the `reach` parts after one that may announce a credential.
pub(super) fn tokens(text: &str, reach: usize) -> impl Iterator<Item = &str> {
    let mut to_skip = 0_usize;
    let mut in_value = false;
    text.split_ascii_whitespace().filter(move |token| {
        let has = |byte: u8| token.bytes().any(|other| other == byte);
        let opens_value = has(b'=') || token.len() > 1 && token.starts_with('-');
        let is_kept = !(to_skip > 0 || in_value || opens_value || has(b'@'));
        in_value = (in_value || opens_value) && !token.ends_with([',', ';', ':', ')']);
        let is_path = has(b'/');
        to_skip =
            if !is_path && may_precede_secret(token) { reach } else { to_skip.saturating_sub(1) };
        is_kept && !(is_path && token.contains("://"))
    })
}

fn may_precede_secret(text: &str) -> bool {
    let has_ending = |word: &[u8]| {
        let [.., second, last] = word else { return false };
        let tail = [second | 0x20, last | 0x20];
        BEFORE_SECRETS.iter().map(|ending| ending.as_bytes()).any(|ending| {
            ending.last_chunk() == Some(&tail)
                && word[word.len().saturating_sub(ending.len())..].eq_ignore_ascii_case(ending)
        })
    };
    let mut words =
        text.as_bytes().split(|byte| !byte.is_ascii_alphabetic()).filter(|word| word.len() > 2);
    words.any(|word| has_ending(word) || word.strip_suffix(b"s").is_some_and(has_ending))
}

/// Returns a token without its punctuation, if it is an ordinary word or the full name of a Java class or method.
pub(super) fn plain(token: &str) -> Option<&str> {
    let word = token.trim_start_matches('(').trim_end_matches([')', ',', '.', ':', ';', '!', '?']);
    let mut rest = word.chars().skip(1);
    let is_word = word.starts_with(char::is_alphabetic)
        && word.chars().count() <= MAX_WORD_LENGTH
        && (rest.clone().all(|c| c == '\'' || c.is_alphabetic() && !c.is_uppercase())
            // An error code such as `ECONNREFUSED`.
            || word.starts_with('E') && rest.all(|c| c.is_ascii_uppercase()));
    if is_word {
        return Some(word);
    }
    let name = word.split('(').next()?;
    let is_method = name.rsplit_once('.').is_some_and(|(class, method)| {
        is_class(class)
            && name.len() < word.len()
            && method.bytes().all(|byte| byte.is_ascii_alphabetic())
    });
    if is_method { Some(name) } else { is_class(word).then_some(word) }
}

/// Returns whether `word` is like `org.example.Cart` or `org/example/Cart`.
fn is_class(word: &str) -> bool {
    let Some((package, class)) = word.rsplit_once(['.', '/']) else { return false };
    let is_lower = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_lowercase());
    package.contains(['.', '/'])
        && package.split(['.', '/']).all(is_lower)
        && class.starts_with(|c: char| c.is_ascii_uppercase())
        && class.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'$')
}
