//! The grammar of the prefixes that CI services and wrapping tools put on each line.
//!
//! A prefix is a sequence of parts. A *stamp* holds a time. A *label* names the package, container
//! or step that printed the line. Programs start their own lines in the same ways, so most parts
//! are only candidates until `line_prefixes` has found a runner's output behind them.

use super::ci_decorations::skip;

/// The length of the longest label.
pub(super) const MAX_LABEL_BYTES: usize = 200;
/// The length of the longest text before a stamp's minutes.
const MAX_DATE_BYTES: usize = 32;

/// The names that are never labels, in any case: log levels, and Ant's test tasks, whose parsers
/// read the name.
const NOT_LABELS: &[&str] = &[
    "info",
    "warning",
    "warn",
    "error",
    "debug",
    "trace",
    "success",
    "junit",
    "ant:junit",
    "junitlauncher",
    "testng",
];

/// One part of a line's prefix.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub(super) kind: Kind<'a>,
    /// Whether only a wrapping tool prints such a part, so that it needs no other evidence.
    pub(super) is_certain: bool,
    /// The text after the part and its one separating space.
    pub(super) rest: &'a [u8],
}

/// What a part says. It is the same on all the lines that have the part.
#[derive(Clone, Copy, Hash)]
pub(super) enum Kind<'a> {
    /// A time of day, with a number that stands for its layout.
    Stamp(u64),
    /// A number of seconds.
    Seconds,
    /// A text that says nothing, with its first byte.
    Mark(u8),
    /// The name of a container, step or branch.
    Label(&'a [u8]),
    /// The name of a package, and perhaps of its task.
    Package(&'a [u8]),
}

/// A label that names a package, and perhaps its task after a colon or a space.
#[derive(Clone, Copy)]
pub(super) struct Package<'a>(&'a [u8]);

impl<'a> Package<'a> {
    pub(super) fn name(self) -> &'a [u8] {
        before(self.0, skip(self.0, |byte| byte != b':' && byte != b' '))
    }

    /// Returns whether the label is that of Nx or Lerna, which name no task and drop empty lines.
    pub(super) fn drops_blank_lines(self) -> bool {
        self.name() == self.0
    }
}

impl<'a> Part<'a> {
    /// Parses the part that `text` starts with, if it starts with one.
    pub(super) fn parse(text: &'a [u8]) -> Option<Self> {
        match text.first()? {
            b'[' => bracketed(text),
            b' ' => bracketed(text.trim_ascii_start()).filter(|part| part.is_certain),
            b'#' => build_step(text),
            b'0'..=b'9' => stamp(text).or_else(|| unix_time(text)).or_else(|| named(text)),
            b'|' => Self::separator(text),
            b'S' if text.starts_with(b"Step #") => numbered_step(text),
            // Git's progress
            b'r' if text.starts_with(b"remote:") => None,
            _ => named(text),
        }
    }

    /// Parses a mark that stands between a prefix's other parts and the text.
    pub(super) fn separator(text: &'a [u8]) -> Option<Self> {
        let [mark @ (b'|' | b'-' | b'>'), after @ ..] = text else { return None };
        Self::new(Kind::Mark(*mark), false, after)
    }

    /// Builds a part that is followed by `after`, which must be empty or start with a space.
    fn new(kind: Kind<'a>, is_certain: bool, after: &'a [u8]) -> Option<Self> {
        match after {
            [b' ' | b'\t', rest @ ..] | rest @ [] => Some(Self { kind, is_certain, rest }),
            _ => None,
        }
    }

    /// Returns whether the part says who printed the line.
    pub(super) fn is_label(&self) -> bool {
        matches!(self.kind, Kind::Label(_) | Kind::Package(_))
    }

    /// Returns the package that the part names. Turborepo's `//` is the root, and not a package.
    pub(super) fn package(&self) -> Option<Package<'a>> {
        let Kind::Package(label) = self.kind else { return None };
        Some(Package(label)).filter(|_| !label.starts_with(b"//:"))
    }
}

/// Parses a time of day with any date before it, in brackets or not:
///
/// - `[00:01:12]` (AppVeyor), `[task 2026-01-02T03:04:05.678Z]` (Taskcluster)
/// - `[10:00:00]W:⇥ [Step 1/2]` (TeamCity)
/// - `build⇥02-Jan-2026 03:04:05⇥` (Bamboo)
/// - `2026-01-02 03:04:05.678901 |` (Zuul)
fn stamp(text: &[u8]) -> Option<Part<'_>> {
    let colon = memchr::memchr(b':', &text[..text.len().min(MAX_DATE_BYTES)])?;
    let (date @ [.., b'0'..=b'9'], [_, b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'6', rest @ ..]) =
        text.split_at(colon)
    else {
        return None;
    };
    // The first word may be a month or a stream's name.
    let words = skip(date, |byte| byte == b'[' || byte.is_ascii_alphabetic());
    let is_date = |word: &[u8]| word.len() <= 3 && word.first().is_none_or(u8::is_ascii_uppercase);
    if !words.split(|byte| byte.is_ascii_digit() || b" \t-/.,".contains(byte)).all(is_date) {
        return None;
    }
    let mut rest = skip(rest, |byte| byte.is_ascii_digit() || b".,:+-Z".contains(&byte));
    let zones: [&[u8]; 5] = [b" UTC", b" GMT", b" +0000", b" AM", b" PM"];
    rest = zones.iter().find_map(|zone| rest.strip_prefix(*zone)).unwrap_or(rest);
    if text[0] == b'[' {
        rest = after_block_name(rest.strip_prefix(b"]")?);
    }
    let after_bar = rest.strip_prefix(b" |").filter(|after| matches!(after, [] | [b' ', ..]));
    let marks = date.iter().filter(|byte| !byte.is_ascii_alphanumeric() && **byte != b' ');
    let layout = marks.fold(0, |layout, &mark| layout << 8 | u64::from(mark));
    Part::new(Kind::Stamp(layout), false, after_bar.unwrap_or(rest))
}

/// Parses the seconds or milliseconds since 1970.
fn unix_time(text: &[u8]) -> Option<Part<'_>> {
    let rest = after_number(text).filter(|rest| text.len() - rest.len() >= 10)?;
    Part::new(Kind::Seconds, false, rest.strip_prefix(b".").and_then(after_number).unwrap_or(rest))
}

/// Skips what TeamCity puts after its time: a mark of severity, and the name of the current block
/// after a tab for each level. Blocks open and close within a run, so the name is not a label.
fn after_block_name(text: &[u8]) -> &[u8] {
    let (after_mark, block) = match text {
        [b' ' | b'i' | b'W' | b'E' | b'F', b':', rest @ ..] | [b':', rest @ ..] => match rest {
            [b'\t', ..] | [b' ', b' ', ..] => (skip(rest, |b| b == b'\t'), rest.trim_ascii_start()),
            [] | [b' ', ..] => return rest,
            _ => return text,
        },
        _ => (text, text),
    };
    split_brackets(block).map_or(after_mark, |(_, rest)| rest)
}

/// Splits `[name]rest` into the name and the rest.
fn split_brackets(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let text = text.strip_prefix(b"[")?;
    let end = memchr::memchr(b']', text).filter(|&end| end <= MAX_LABEL_BYTES)?;
    Some((&text[..end], &text[end + 1..]))
}

/// Parses a time or a name in brackets:
///
/// - `[  12.345]`, `[+1m 2s]`
/// - `[linux]` (Jenkins), `[0]` (concurrently), `[exec]` (Ant)
/// - `[CI/test]   |` (act)
/// - `[test:L12:3s]` (Drone)
/// - `[@shop/api]:` (Yarn)
fn bracketed(text: &[u8]) -> Option<Part<'_>> {
    let (name, rest) = split_brackets(text)?;
    if let Some(stamp) = (name.len() >= "0:00:00".len()).then(|| stamp(text)).flatten() {
        return Some(stamp);
    }
    if name.len() > 3 && name.iter().all(|byte| byte.is_ascii_digit() || b" +.ms".contains(byte)) {
        return Part::new(Kind::Seconds, false, rest);
    }
    let is_worker = matches!(name, [b'g', b'w', b'0'..=b'9', ..]);
    if !name.first().is_some_and(|&byte| is_name_byte(byte)) || is_worker || is_reserved(name) {
        return None;
    }
    if name == b"exec" {
        return Part::new(Kind::Mark(b'['), true, rest);
    }
    if let Some(rest) = rest.strip_prefix(b":") {
        return Part::new(Kind::Package(name), false, rest);
    }
    let counters = name.windows(3).position(|at| matches!(at, [b':', b'L', b'0'..=b'9']));
    let name = name[..counters.unwrap_or(name.len())].trim_ascii_end();
    let kind = if name[0] == b'@' { Kind::Package(name) } else { Kind::Label(name) };
    let after_bar = rest.strip_prefix(b"   |").filter(|_| name.contains(&b'/'));
    Part::new(kind, false, after_bar.unwrap_or(rest))
}

/// Parses BuildKit's step number and time: `#12 3.456`.
fn build_step(text: &[u8]) -> Option<Part<'_>> {
    let after_step = after_number(&text[1..])?;
    let fraction = after_number(after_step.strip_prefix(b" ")?)?.strip_prefix(b".")?;
    Part::new(Kind::Label(before(text, after_step)), true, after_number(fraction)?)
}

/// Parses Cloud Build's step: `Step #1:` or `Step #1 - "test":`.
fn numbered_step(text: &[u8]) -> Option<Part<'_>> {
    let mut rest = after_number(text.strip_prefix(b"Step #")?)?;
    if let Some(id) = rest.strip_prefix(b" - \"") {
        rest = skip(id, |byte| byte != b'"').get(1..)?;
    }
    Part::new(Kind::Label(before(text, rest)), true, rest.strip_prefix(b":")?)
}

/// Parses a name and the mark after it:
///
/// - `web_1  |` (Docker Compose), `ubuntu |` (Zuul's node)
/// - `@shop/api:` (Lerna, Nx), `@shop/api:test:` (Turborepo)
/// - `packages/api test:`, and `packages/api test$` before the command (pnpm)
fn named(text: &[u8]) -> Option<Part<'_>> {
    // Each form has one of these, and searching is quicker than reading the first word.
    memchr::memchr3(b':', b'|', b'$', text)?;
    let after_word = skip(text, is_name_byte);
    let word = before(text, after_word);
    if word.is_empty() || word.len() > MAX_LABEL_BYTES {
        return None;
    }
    if let Some(name) = word.strip_suffix(b":") {
        // Runners start their own lines with such words, as in `Doctest:` and `FAIL:`.
        let is_heading = word[0].is_ascii_uppercase() && name.iter().all(u8::is_ascii_alphabetic);
        return if is_heading { None } else { package(name, after_word) };
    }
    let padded = match after_word {
        [b'\t', ..] => return stamp(text),
        [b' ', b' ' | b'0'..=b'9', b'0'..=b'9', ..] if word.len() == 3 => return stamp(text),
        [b' ', ..] => after_word.trim_ascii_start(),
        _ => return None,
    };
    if let Some(rest) = padded.strip_prefix(b"|").filter(|_| !word[0].is_ascii_digit()) {
        let is_package = word[0] == b'@' || word.contains(&b':');
        let kind = if is_package { Kind::Package(word) } else { Kind::Label(word) };
        return Part::new(kind, matches!(word, [_, .., b'_' | b'-', b'1']), rest);
    }
    // A sentence is far more likely than a capitalized folder.
    if word[0].is_ascii_uppercase() && !word.contains(&b'/') {
        return None;
    }
    let rest = skip(&after_word[1..], |byte| is_name_byte(byte) && byte != b'/');
    match before(text, rest) {
        name if rest.starts_with(b"$ ") => package(name, b"").map(|part| Part { rest, ..part }),
        name => package(name.strip_suffix(b":")?, rest),
    }
}

/// Builds the part of a package's name, unless the name is a log level, a number or a
/// `path:line`.
fn package<'a>(name: &'a [u8], after: &'a [u8]) -> Option<Part<'a>> {
    let before_digits = name.iter().rfind(|byte| !byte.is_ascii_digit())?;
    if *before_digits == b':' || is_reserved(name) || name.len() > MAX_LABEL_BYTES {
        return None;
    }
    Part::new(Kind::Package(name), name[0] == b'@' && name.contains(&b'/'), after)
}

#[inline]
fn is_reserved(name: &[u8]) -> bool {
    let name = name.trim_ascii_end();
    NOT_LABELS.iter().any(|word| name.eq_ignore_ascii_case(word.as_bytes()))
}

#[inline]
fn is_name_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0_u8;
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric()
                || matches!(byte, b'@' | b'/' | b'.' | b'_' | b'-' | b':');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

fn after_number(text: &[u8]) -> Option<&[u8]> {
    Some(skip(text, |byte| byte.is_ascii_digit())).filter(|rest| rest.len() < text.len())
}

/// Returns the start of `text`, up to its suffix `rest`.
fn before<'a>(text: &'a [u8], rest: &[u8]) -> &'a [u8] {
    &text[..text.len() - rest.len()]
}
