//! Computes a failure's signature: a hash that is the same for one cause, in any test or build.
//!
//! It covers the root cause's type and the plain words of its message. Where those would be the
//! same for unrelated failures, it also covers where the exception was thrown or, failing that, the
//! test's name. Signatures are stored, so a change here splits every group that it touches.

use super::FailureKind;
use super::exception::Exception;
use super::frame::Frame;
use super::plain_words::{plain, tokens, without_values};

/// The most words of a message that count. Later ones tend to be data.
const MAX_WORDS: usize = 12;

/// The fewest words with which a message can tell its cause from others.
const MIN_SPECIFIC_WORDS: usize = 2;

/// The types that a language or its standard library throws for any slip, with a stock message.
const GENERIC_TYPES: &[&str] = &[
    "NullPointer",
    "NullReference",
    "ClassCast",
    "InvalidCast",
    "IndexOutOf",
    "ArgumentOutOfRange",
    "ArgumentNull",
    "NumberFormat",
    "NoSuchElement",
    "Arithmetic",
    "KeyNotFound",
    "TypeError",
    "AttributeError",
    "KeyError",
    "IndexError",
    "NameError",
    "NoMethodError",
    "ReferenceError",
    "UnboundLocalError",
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
        let type_name = self.root.simple_name();
        let mut parts = self.message_words();
        let is_specific = self.is_specific(&parts);
        parts.push(format!("type {type_name}"));
        if !is_specific {
            self.add_place(&mut parts);
        }
        format!("{:016x}", fnv1a(parts.join("\n").as_bytes()))
    }

    /// Returns whether the type and these `words` of the message identify a cause.
    fn is_specific(&self, words: &[String]) -> bool {
        let name = self.root.simple_name();
        let names_class = words.iter().any(|word| word.contains(['.', '/']));
        matches!(self.root_kind, Some(FailureKind::Error | FailureKind::Setup))
            && (words.len() >= MIN_SPECIFIC_WORDS
                || names_class
                || ENVIRONMENT_TYPES.iter().any(|part| name.contains(part)))
            && !GENERIC_TYPES.iter().any(|generic| name.contains(generic))
            && !GENERIC_MESSAGES.iter().any(|start| self.root.message.starts_with(start))
    }

    /// Returns the plain words of the message's first line, in lower case.
    fn message_words(&self) -> Vec<String> {
        let mut line = self.root.message.lines().next().unwrap_or_default().to_owned();
        if self.case.contains(' ') {
            line = line.replace(self.case, "%");
        }
        let line = without_values(&line, &['<', '>', '[', ']', '{', '}']);
        let words = tokens(&line, usize::MAX)
            .filter_map(plain)
            .filter(|&w| w != self.case && w != self.suite);
        let mut words: Vec<_> = words.take(MAX_WORDS).map(str::to_lowercase).collect();
        if self.root_kind != Some(FailureKind::Error) {
            let values = words.iter().position(|word| BEFORE_VALUES.contains(&word.as_str()));
            words.truncate(values.map_or(MAX_WORDS, |at| at + 1));
        }
        words
    }

    /// Adds where the exception was thrown. If that is not a named function, it could be any test
    /// of a file, so the test's name is added too.
    fn add_place(&self, parts: &mut Vec<String>) {
        if let Some(Frame { file, function }) = self.thrown_at {
            parts.extend([file, function].map(|name| without_counters(name)));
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
            let name = without_values(&name, &['(', ')', '[', ']', '{', '}']).replace('%', "");
            // The digits of an identifier tell tests apart, whereas those in a title are data.
            let is_kept = |&(index, token): &(usize, &str)| {
                index == 0 || !token.contains(|c: char| c.is_ascii_digit())
            };
            let words = tokens(&name, SECRET_REACH_IN_NAMES).enumerate().filter(is_kept);
            parts.extend(words.map(|(_, word)| word.to_owned()));
        }
    }
}

/// Removes the numbers that compilers give to generated code, as in `Cart$1.lambda$total$0`.
fn without_counters(name: &str) -> String {
    let mut in_counter = false;
    let keep = |&c: &char| {
        let is_dropped = in_counter && c.is_ascii_digit();
        in_counter = is_dropped || matches!(c, '$' | '_') && name.contains(['$', '<']);
        !is_dropped
    };
    name.chars().filter(keep).collect()
}

/// Returns the 64-bit FNV-1a hash, which is the same on every platform.
fn fnv1a(bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)
}
