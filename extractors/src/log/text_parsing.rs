//! Helpers that parse the pieces of runners' lines: counts, durations, quotes and names.

use super::suite_headings::truncate_name;
use crate::number::{self, DecimalMark};
use crate::{Granularity, TestResult, Totals, Verdict};

/// Faster `split_once` and `rsplit_once` for short lines. The standard ones prepare a two-way
/// search at every call, which takes longer than the search itself.
pub(super) trait FastSplit {
    /// Splits the text around the first `separator`.
    fn cut(&self, separator: &str) -> Option<(&str, &str)>;
    /// Splits the text around the last `separator`.
    fn cut_last(&self, separator: &str) -> Option<(&str, &str)>;
}

impl FastSplit for str {
    #[inline]
    fn cut(&self, separator: &str) -> Option<(&str, &str)> {
        let (offset, byte) = search_byte(separator);
        let mut found = memchr::memchr_iter(byte, self.as_bytes());
        found.find_map(|at| split_around(self, at.checked_sub(offset)?, separator))
    }

    #[inline]
    fn cut_last(&self, separator: &str) -> Option<(&str, &str)> {
        let (offset, byte) = search_byte(separator);
        let mut found = memchr::memrchr_iter(byte, self.as_bytes());
        found.find_map(|at| split_around(self, at.checked_sub(offset)?, separator))
    }
}

/// Returns the offset and value of a separator's first byte that is not a space.
#[inline]
fn search_byte(separator: &str) -> (usize, u8) {
    separator.bytes().enumerate().find(|&(_, byte)| byte != b' ').unwrap_or((0, b' '))
}

/// Splits `text` around `separator`, if that starts at offset `at`.
#[inline]
fn split_around<'a>(text: &'a str, at: usize, separator: &str) -> Option<(&'a str, &'a str)> {
    let (before, rest) = text.split_at_checked(at)?;
    Some((before, rest.strip_prefix(separator)?))
}

/// Splits off the count that `text` starts with.
pub(super) fn split_count(text: &str) -> Option<(u64, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    Some((text[..digits].parse::<u32>().ok()?.into(), &text[digits..]))
}

/// Splits `2) adds` into the number and the rest.
pub(super) fn split_numbered(text: &str) -> Option<(u64, &str)> {
    let (number, rest) = split_count(text)?;
    Some((number, rest.strip_prefix(") ")?))
}

/// Counts with their labels, as in `2 failed, 35 passed` or `Failed: 2, Passed: 35`.
pub(super) struct Counts<'a>(Vec<(&'a str, u64)>);

impl<'a> Counts<'a> {
    /// Parses counts that precede their labels, as in `2 failed, 35 passed`, up to the first part
    /// that is not a count.
    pub(super) fn before_labels(text: &'a str) -> Self {
        let part = |part: &'a str| {
            let (count, label) = split_count(part.trim())?;
            Some((label.strip_prefix(' ')?, count))
        };
        if !split_count(text.trim_start()).is_some_and(|(_, rest)| rest.starts_with(' ')) {
            return Self(Vec::new());
        }
        Self(text.split([',', ';']).map_while(part).collect())
    }

    /// Parses counts that follow their labels: `Failed: 2, Passed: 35`, `Failed: 2. Passed: 35.` or
    /// `failures=2, skipped=1`.
    pub(super) fn after_labels(text: &'a str) -> Self {
        let part = |part: &'a str| {
            let (label, count) = part.split_once([':', '='])?;
            Some((label.trim(), split_count(count.trim())?.0))
        };
        Self(text.split([',', '.']).filter_map(part).collect())
    }

    /// Returns whether any of these labels has a count.
    pub(super) fn has(&self, labels: &[&str]) -> bool {
        self.0.iter().any(|(label, _)| labels.contains(label))
    }

    /// Returns the sum of the counts with any of these labels.
    pub(super) fn sum(&self, labels: &[&str]) -> u64 {
        self.0.iter().filter(|(label, _)| labels.contains(label)).map(|(_, count)| count).sum()
    }

    /// Builds totals from three lists of labels: those that count all tests, failures and skips.
    pub(super) fn totals(&self, tests: &[&str], failed: &[&str], skipped: &[&str]) -> Totals {
        Totals { tests: self.sum(tests), failed: self.sum(failed), skipped: self.sum(skipped) }
    }
}

/// Parses a duration such as `0.15s`, `152 ms`, `0.02 seconds` or `1 m 2 s` into seconds.
pub(super) fn parse_seconds(text: &str) -> Option<f64> {
    if let Some(amount) = text.strip_suffix("µs") {
        return Some(number::seconds(amount, DecimalMark::Point)? / 1e6);
    }
    let mut rest = text.trim();
    let mut sum = None;
    while !rest.is_empty() {
        let (amount, after) = rest.split_at(rest.bytes().position(|b| b.is_ascii_alphabetic())?);
        let (unit, after) =
            after.split_at(after.bytes().take_while(u8::is_ascii_alphabetic).count());
        let amount = number::seconds(amount.trim_ascii_end(), DecimalMark::Point)?;
        let seconds = match unit {
            "us" => amount / 1e6,
            "ms" => amount / 1000.0,
            "s" | "sec" | "second" | "seconds" => amount,
            "m" | "minute" | "minutes" => amount * 60.0,
            "h" => amount * 3600.0,
            _ => return None,
        };
        (rest, sum) = (after.trim_start(), Some(sum.unwrap_or(0.0) + seconds));
    }
    sum.filter(|sum| sum.is_finite())
}

/// Splits `name (152 ms)` into the name and its seconds. Other brackets belong to the name.
pub(super) fn split_duration(text: &str) -> (&str, Option<f64>) {
    /// The longest duration text, which spares searching the rest of a long line.
    const MAX_BYTES: usize = 64;
    let timed = text.strip_suffix(')').and_then(|rest| {
        let open = rest.bytes().rev().take(MAX_BYTES).position(|byte| byte == b'(')?;
        let name = &rest[..rest.len() - open - 1];
        let duration = &rest[rest.len() - open..];
        Some((name.strip_suffix(' ')?, Some(parse_seconds(duration)?)))
    });
    timed.unwrap_or((text, None))
}

/// Strips one pair of double or single quotes from around `text`.
pub(super) fn unquote(text: &str) -> &str {
    let inside = |quote: char| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

/// Splits a line into the number of its leading spaces, and the rest.
pub(super) fn split_indent(text: &str) -> (usize, &str) {
    let indent = text.bytes().take_while(|&byte| byte == b' ').count();
    (indent, &text[indent..])
}

/// Returns whether `text` is identifiers joined by dots, like a class or a Python module.
pub(super) fn is_dotted_name(text: &str) -> bool {
    let mut starts_part = true;
    let fits = |c: char| {
        let was_start = std::mem::replace(&mut starts_part, c == '.');
        c.is_ascii_alphabetic()
            || match c {
                '_' | '$' => true,
                '.' | '0'..='9' => !was_start,
                _ => c.is_alphanumeric(),
            }
    };
    text.chars().all(fits) && !starts_part
}

/// Joins a suite and a case into one name for a `TestList`. No line of a log has the separator.
pub(super) fn join_name(suite: &str, case: &str) -> String {
    [truncate_name(suite), "\0", case].concat()
}

/// Returns a function that builds the result of a test whose name is from `join_name`.
pub(super) fn joined_case(level: Granularity) -> impl Fn(&str, Verdict) -> TestResult {
    move |name, verdict| {
        let (suite, case) = name.split_once('\0').unwrap_or(("", name));
        TestResult::of_case(suite, case, verdict, level)
    }
}

/// Splits a line such as `✓ adds` into the value of its mark in `marks`, and the text after it.
pub(super) fn split_mark<'a, T: Copy>(text: &'a str, marks: &[(char, T)]) -> Option<(T, &'a str)> {
    let mut chars = text.chars();
    let first = chars.next()?;
    let &(_, value) = marks.iter().find(|&&(mark, _)| mark == first)?;
    Some((value, chars.as_str().strip_prefix(' ')?))
}
