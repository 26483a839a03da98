//! Picks out the words of a message or a test's name that may go into a signature.
//!
//! A signature is published where its message is not, and a reader can test guesses against a hash.
//! So whatever could be a credential is left out, which also leaves out most of what varies between
//! failures with one cause.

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

/// Returns a line without its quoted and bracketed text. Quotes can nest, so everything from the
/// first to the last is removed, as is everything after one that is not closed.
pub(super) fn without_values(line: &str, brackets: &[char]) -> String {
    if line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" ._$#:/-".contains(&byte)) {
        return line.to_owned();
    }
    let bytes = line.as_bytes();
    let is_letter = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_alphabetic);
    let is_apostrophe = |at: usize| {
        let ending = line[at + 1..].split(|c: char| !c.is_alphanumeric()).next();
        is_letter(at.wrapping_sub(1)) && matches!(ending, Some("t" | "s" | "re" | "ve" | "ll"))
    };
    let quotes: Vec<_> = line
        .match_indices(['"', '\'', '`', '‘', '’', '“', '”', '«', '»'])
        .filter(|&(at, quote)| quote != "'" || !is_apostrophe(at))
        .collect();
    let (before, after) = match quotes[..] {
        [] => (line, ""),
        [(first, _), .., (last, quote)] if quotes.len() % 2 == 0 => {
            (&line[..first], &line[last + quote.len()..])
        }
        [(first, _), ..] => (&line[..first], ""),
    };
    // A quoted word such as "password" can announce a value too.
    let quoted = &line[before.len()..line.len() - after.len()];
    let after = if may_precede_secret(quoted) { "" } else { after };
    let mut depth = 0_usize;
    let mut rest = String::new();
    let mut enclosed = String::new();
    // The mark keeps what was joined to a value from being a word.
    for c in before.chars().chain((!quotes.is_empty()).then_some('%')).chain(after.chars()) {
        match brackets.iter().position(|&bracket| bracket == c) {
            Some(index) if index % 2 == 0 => depth += 1,
            Some(_) if depth > 1 => depth -= 1,
            Some(_) if depth == 1 && may_precede_secret(&enclosed) => break,
            Some(_) if depth == 1 => {
                depth = 0;
                enclosed.clear();
                rest.push('%');
            }
            _ if depth == 0 => rest.push(c),
            _ => enclosed.push(c),
        }
    }
    rest
}

/// Returns the space-separated parts of `text`, without URLs, the values of assignments and
/// options, and the `reach` parts after one that may announce a credential.
pub(super) fn tokens(text: &str, reach: usize) -> impl Iterator<Item = &str> {
    let mut to_skip = 0_usize;
    let mut in_value = false;
    text.split_whitespace().filter(move |token| {
        let opens_value = token.contains('=') || token.len() > 1 && token.starts_with('-');
        let is_kept = !(to_skip > 0 || in_value || opens_value || token.contains('@'));
        in_value = (in_value || opens_value) && !token.ends_with([',', ';', ':', ')']);
        let is_path = token.contains('/');
        to_skip =
            if !is_path && may_precede_secret(token) { reach } else { to_skip.saturating_sub(1) };
        is_kept && !token.contains("://")
    })
}

fn may_precede_secret(text: &str) -> bool {
    let has_ending = |word: &[u8]| {
        let last = word.last().map(u8::to_ascii_lowercase);
        BEFORE_SECRETS.iter().map(|ending| ending.as_bytes()).any(|ending| {
            ending.last() == last.as_ref()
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
    let name = word.split('(').next()?;
    let is_method = name.rsplit_once('.').is_some_and(|(class, method)| {
        is_class(class)
            && name.len() < word.len()
            && method.bytes().all(|byte| byte.is_ascii_alphabetic())
    });
    if is_method { Some(name) } else { (is_word || is_class(word)).then_some(word) }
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
