//! Recognizes a JSON report by its keys, and reads it with that format's parser.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;
use std::ops::Deref;

use encoding_rs::UTF_8;
use foldhash::HashSet;
use serde::de::{DeserializeOwned, IgnoredAny, Visitor};
use serde::{Deserialize, Deserializer};

use super::allure::{self, generated, results};
use super::limits::{Limit, MAX_JSON_BYTES};
use super::{ReportBuilder, ReportError, ctrf, service_json};
use crate::file_kind::JSON;
use crate::{Extraction, FileKind, HEAD_BYTES, is_json_log};

/// The most keys of a document that are compared with a format's.
const MAX_KEYS: usize = 1_000;

/// A JSON report format, and how to parse it.
struct Format {
    /// The name that is listed in `Extraction::formats`.
    name: &'static str,
    /// Returns whether a document with these keys is of this format.
    matches: fn(&Keys) -> bool,
    read: fn(&str, &mut ReportBuilder) -> serde_json::Result<()>,
}

const SERVICE: Format = Format {
    name: "service-report",
    matches: |keys| {
        keys.has(1, "test_suites") && keys.has(2, "test_cases")
            || keys.has(1, "suites") && keys.has(2, "cases")
    },
    read: |text, report| each(text, report, service_json::read),
};

/// The supported JSON report formats.
const FORMATS: &[Format] = &[
    Format {
        name: "ctrf",
        matches: ctrf::matches,
        read: |text, report| each(text, report, ctrf::read),
    },
    Format {
        name: allure::CASES,
        matches: generated::is_case,
        read: |text, report| each(text, report, generated::read_case),
    },
    Format {
        name: allure::TREE,
        matches: generated::is_tree,
        read: |text, report| each(text, report, generated::read_tree),
    },
    Format {
        name: allure::RESULTS,
        matches: results::matches,
        read: |text, report| each(text, report, results::read),
    },
    SERVICE,
];

fn format_of(keys: &Keys) -> Option<&'static Format> {
    FORMATS.iter().find(|format| (format.matches)(keys))
}

/// Returns whether a file's first bytes show a JSON report of a supported format.
pub(crate) fn is_report(head: &[u8]) -> bool {
    let text = decode(head);
    format_of(&Keys::of(&text)).is_some() && is_only_json(&text)
}

/// Returns whether a file is to be read as a JSON document, and not as a log.
pub(crate) fn is_document(head: &[u8], kind: FileKind) -> bool {
    let is_one_value = || {
        let text = decode(head);
        is_only_json(&text) && values::<IgnoredAny>(&text).take(2).count() == 1
    };
    match kind {
        FileKind::AllureResult => true,
        FileKind::ServiceReport => !is_json_log(head),
        _ => is_report(head) || kind.is_json() && is_one_value() && !is_json_log(head),
    }
}

/// Returns whether a file's first bytes hold nothing but JSON objects or arrays, of which the last
/// may be cut off.
fn is_only_json(head: &str) -> bool {
    // The head may end inside a character.
    let text = head.trim_start().trim_end_matches(char::REPLACEMENT_CHARACTER);
    let error = || values::<IgnoredAny>(text).find_map(Result::err);
    text.starts_with(['{', '[']) && error().is_none_or(|error| error.is_eof())
}

/// Returns whether a file with these first bytes is clearly JSON. A few characters, such as `[1`,
/// could be the start of a log.
pub(crate) fn is_json(head: &[u8]) -> bool {
    let text = decode(head);
    let has_whole_value = || values::<IgnoredAny>(&text).next().is_some_and(|value| value.is_ok());
    is_only_json(&text) && (head.len() as u64 >= HEAD_BYTES || has_whole_value())
}

/// Extracts the results from a JSON report, or from several of one format that are concatenated.
pub(crate) fn read(input: impl Read, kind: FileKind) -> Result<Extraction, ReportError> {
    let bytes = read_whole(input)?;
    let text = decode(&bytes);
    let invalid = |cause: serde_json::Error| ReportError::Invalid(cause.to_string());
    let head = &text[..text.floor_char_boundary(HEAD_BYTES as usize)];
    let Some(format) = format_of(&Keys::of(head)).or_else(|| format_of_whole(&text, kind)) else {
        return Err(match serde_json::from_str::<IgnoredAny>(&text) {
            Err(cause) if kind != FileKind::Json => invalid(cause),
            _ => ReportError::OtherFormat(JSON.to_owned()),
        });
    };
    let mut report = ReportBuilder::default();
    (format.read)(&text, &mut report).map_err(invalid)?;
    if report.is_past_limit() {
        return Err(Limit::Results.into());
    }
    Ok(allure::join::merge_attempts(report.finish(format.name)))
}

/// Returns the format of a document whose first keys do not show it.
fn format_of_whole(text: &str, kind: FileKind) -> Option<&'static Format> {
    let keys = Keys::of(text);
    // Playwright's own report has `suites` too, with titles.
    let lists_no_case =
        (keys.has(1, "suites") || keys.has(1, "test_suites")) && !keys.has(1, "config");
    format_of(&keys).or((kind == FileKind::ServiceReport && lists_no_case).then_some(&SERVICE))
}

/// Reads a report that is parsed whole, unless it is too large.
pub(super) fn read_whole(input: impl Read) -> Result<Vec<u8>, ReportError> {
    let mut bytes = Vec::new();
    let read = input.take(MAX_JSON_BYTES + 1).read_to_end(&mut bytes);
    match read.map_err(|cause| ReportError::Unreadable(cause.to_string()))? as u64 {
        0..=MAX_JSON_BYTES => Ok(bytes),
        _ => Err(Limit::Json.into()),
    }
}

/// Decodes UTF-8, or UTF-16 with a byte order mark.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

fn values<T: DeserializeOwned>(text: &str) -> impl Iterator<Item = serde_json::Result<T>> {
    serde_json::Deserializer::from_str(text).into_iter()
}

/// Passes each document in `text` to `read`.
fn each<T: DeserializeOwned>(
    text: &str,
    report: &mut ReportBuilder,
    read: fn(T, &mut ReportBuilder),
) -> serde_json::Result<()> {
    values(text).try_for_each(|document| document.map(|document| read(document, report)))
}

/// The keys of a JSON object and of the objects directly in it, and the object's own strings. The
/// object may be cut off.
pub(crate) struct Keys(HashSet<(usize, String)>);

impl Keys {
    /// The depth under which the outermost object's string values are filed.
    const VALUE: usize = 0;

    /// Scans the object that `text` starts with, if any.
    pub(crate) fn of(text: &str) -> Self {
        let mut found = HashSet::default();
        let mut rest = Some(text.trim_start()).filter(|text| text.starts_with('{')).unwrap_or("");
        let mut depth = 0;
        while let Some(at) = memchr::memchr3(b'"', b'{', b'}', rest.as_bytes()) {
            let mark = rest.as_bytes()[at];
            rest = &rest[at + 1..];
            match mark {
                b'{' => depth += 1,
                b'}' if depth == 1 => break,
                b'}' => depth -= 1,
                _ => {
                    let Some((string, after)) = split_string(rest) else { break };
                    rest = after.trim_start();
                    let is_key = rest.starts_with(':');
                    if depth <= 1 + usize::from(is_key)
                        && string.len() <= 32
                        && found.len() < MAX_KEYS
                    {
                        found.insert((if is_key { depth } else { Self::VALUE }, string.to_owned()));
                    }
                }
            }
        }
        Self(found)
    }

    /// Returns whether an object at this depth has the key. The outermost object is at depth 1.
    pub(crate) fn has(&self, depth: usize, key: &str) -> bool {
        self.0.contains(&(depth, key.to_owned()))
    }

    /// Returns whether the outermost object has any of these keys.
    pub(super) fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.has(1, key))
    }

    /// Returns whether the outermost object has this string as a value.
    pub(super) fn has_value(&self, value: &str) -> bool {
        self.has(Self::VALUE, value)
    }
}

/// Splits a text at the quote that ends the JSON string which it starts in.
fn split_string(text: &str) -> Option<(&str, &str)> {
    let is_unescaped =
        |&at: &usize| (at - text[..at].trim_end_matches('\\').len()).is_multiple_of(2);
    let end = memchr::memchr_iter(b'"', text.as_bytes()).find(is_unescaped)?;
    Some((&text[..end], &text[end + 1..]))
}

/// A JSON string that may hold half of a surrogate pair, as JavaScript's reporters write when they
/// shorten a text.
#[derive(Default)]
pub(super) struct Text(String);

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Self::default())
    }
}

impl Visitor<'_> for Text {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(String::from_utf8_lossy(bytes).into_owned()))
    }
}

/// Returns a JSON value as text: a string without its quotes, and nothing for null.
pub(super) fn plain(value: &serde_json::Value) -> Cow<'_, str> {
    match value {
        serde_json::Value::Null => "".into(),
        serde_json::Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

/// Converts a duration in milliseconds to seconds, unless it is negative or absurdly long.
pub(super) fn seconds(milliseconds: Option<f64>) -> Option<f64> {
    milliseconds.filter(|milliseconds| (0.0..1e12).contains(milliseconds)).map(|all| all / 1e3)
}
