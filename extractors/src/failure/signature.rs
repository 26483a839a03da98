//! Computes a failure's signature: a hash that is the same for one cause, in any test or build.
//!
//! It covers the root cause's type and the plain words of its message. Where those would be the
//! same for unrelated failures, it also covers where the exception was thrown or, failing that, the
//! test's name. Signatures are stored, so a change here splits every group that it touches.

use std::borrow::Cow;

use super::FailureKind;
use super::exception::Exception;
use super::frame::Frame;
use super::plain_words::{plain, tokens, without_values};

/// The most words of a message that count. Later ones tend to be data.
const MAX_WORDS: usize = 12;

/// The fewest words with which a message can tell its cause from others.
const MIN_SPECIFIC_WORDS: usize = 2;

/// The endings, before `Exception` or `Error`, of the types that a language or its standard library
/// throws for any slip, with a stock message.
const GENERIC_TYPES: &[&str] = &[
    "NullPointer",
    "NullReference",
    "ClassCast",
    "InvalidCast",
    "OutOfBounds",
    "OutOfRange",
    "ArgumentNull",
    "NumberFormat",
    "NoSuchElement",
    "Arithmetic",
    "KeyNotFound",
    "Type",
    "Attribute",
    "Key",
    "Index",
    "Name",
    "NoMethod",
    "Reference",
    "UnboundLocal",
    "ZeroDivision",
    "DivideByZero",
];

/// Parts of the types that stand for a broken environment, and so identify a cause even without a
/// message, as in Gradle's logs.
const ENVIRONMENT_TYPES: &[&str] = &[
    "Connect",
    "Socket",
    "UnknownHost",
    "BindException",
    "SSL",
    "SQL",
    "Sql",
    "Docker",
    "Container",
    "WebDriver",
    "Bean",
    "OutOfMemory",
    "NoClassDefFound",
    "ClassNotFound",
    "NoSuchMethodError",
    "NoSuchFieldError",
    "UnsatisfiedLink",
    "UnsupportedClassVersion",
    "ExceptionInInitializer",
];

/// The starts of stock messages that come without a type.
const GENERIC_MESSAGES: &[&str] = &[
    "called `",
    "index out of bounds",
    "attempt to ",
    "explicit panic",
    "internal error: entered",
    "not implemented",
    "not yet implemented",
    "C++ exception",
    "Unknown C++ exception",
    "For input string",
    "NullPointer",
    "ClassCast",
    "Cannot read propert",
    "thrown: ",
];

/// The number of words of a test's name that are left out after one such as `password`. Leaving
/// out all would merge the tests of anything to do with logging in.
const SECRET_REACH_IN_NAMES: usize = 2;

/// The words after which an assertion's message shows the values that it compared.
const BEFORE_VALUES: &[&str] =
    &["expected", "expecting", "actual", "got", "want", "wanted", "was", "received", "but"];

/// What a signature is computed from.
pub(super) struct Cause<'a> {
    pub(super) root: &'a Exception,
    /// The kind that the root cause shows, or else the failure's.
    pub(super) root_kind: Option<FailureKind>,
    pub(super) thrown_at: Option<&'a Frame<String>>,
    pub(super) in_fixture: bool,
    pub(super) suite: &'a str,
    pub(super) case: &'a str,
}

impl Cause<'_> {
    /// Returns the signature, as 16 hex digits.
    pub(super) fn signature(&self) -> String {
        let mut line = Cow::from(self.root.message.lines().next().unwrap_or_default());
        if self.case.contains(' ') {
            line = line.replace(self.case, "%").into();
        }
        let line = without_values(&line, b"<>[]{}");
        let words = self.words(&line);
        let mut hash = Fnv::default();
        words.iter().for_each(|word| hash.add(word.bytes().map(|byte| byte.to_ascii_lowercase())));
        hash.add("type ".bytes().chain(self.root.simple_name().bytes()));
        if !self.is_specific(&words) {
            self.add_place(&mut hash);
        }
        format!("{:016x}", hash.0)
    }

    /// Returns the plain words of the message's first `line`.
    fn words<'a>(&self, line: &'a str) -> Vec<&'a str> {
        let words = tokens(line, usize::MAX).filter_map(plain);
        let mut words: Vec<_> =
            words.filter(|&word| word != self.case && word != self.suite).take(MAX_WORDS).collect();
        if self.root_kind != Some(FailureKind::Error) {
            let precedes_values =
                |word: &&str| BEFORE_VALUES.iter().any(|known| known.eq_ignore_ascii_case(word));
            words.truncate(words.iter().position(precedes_values).map_or(MAX_WORDS, |at| at + 1));
        }
        words
    }

    /// Returns whether the type and these `words` of the message identify a cause.
    fn is_specific(&self, words: &[&str]) -> bool {
        let name = self.root.simple_name();
        let stem = name.strip_suffix("Exception").or(name.strip_suffix("Error")).unwrap_or(name);
        matches!(self.root_kind, Some(FailureKind::Error | FailureKind::Setup))
            && !GENERIC_TYPES.iter().any(|generic| stem.ends_with(generic))
            && !GENERIC_MESSAGES.iter().any(|start| self.root.message.starts_with(start))
            && (words.len() >= MIN_SPECIFIC_WORDS
                || words.iter().any(|class| class.contains(['.', '/']))
                || ENVIRONMENT_TYPES.iter().any(|part| name.contains(part)))
    }

    /// Adds where the exception was thrown. If that is not a named function, it could be any test
    /// of a file, so the test's name is added too.
    fn add_place(&self, hash: &mut Fnv) {
        if let Some(Frame { file, function }) = self.thrown_at {
            hash.add(without_counters(file));
            hash.add(without_counters(function));
            if !function.is_empty() || self.in_fixture {
                return;
            }
        }
        // Go joins a subtest's title to its parent with `/`, and its words with `_`.
        let case = match self.case.split_once('/') {
            Some((parent, title)) => format!("{parent} {}", title.replace(['/', '_'], " ")),
            None => self.case.to_owned(),
        };
        for name in [self.suite, &case] {
            // Brackets right after a word hold its parameters, whereas a title's hold more words.
            let name = name.replace(" (", " ");
            let name = without_values(&name, b"()[]{}").replace('%', "");
            // The digits of an identifier tell tests apart, whereas those in a title are data.
            let is_kept = |&(index, token): &(usize, &str)| {
                index == 0 || !token.contains(|c: char| c.is_ascii_digit())
            };
            let words = tokens(&name, SECRET_REACH_IN_NAMES).enumerate().filter(is_kept);
            words.for_each(|(_, word)| hash.add(word.bytes()));
        }
    }
}

/// Returns a name without the numbers that compilers give to generated code, as in
/// `Cart$1.lambda$total$0`.
fn without_counters(name: &str) -> impl Iterator<Item = u8> {
    let is_generated = memchr::memchr2(b'$', b'<', name.as_bytes()).is_some();
    let mut in_counter = false;
    name.bytes().filter(move |byte| {
        let is_dropped = in_counter && byte.is_ascii_digit();
        in_counter = is_generated && (is_dropped || matches!(byte, b'$' | b'_'));
        !is_dropped
    })
}

/// The 64-bit FNV-1a hash, which is the same on every platform.
struct Fnv(u64);

impl Default for Fnv {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Fnv {
    /// Adds a part, and a line feed after it.
    fn add(&mut self, part: impl Iterator<Item = u8>) {
        let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        self.0 = part.chain([b'\n']).fold(self.0, step);
    }
}
