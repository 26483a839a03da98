//! The small phrases that runners' lines are made of.

use crate::number::{self, DecimalMark};

/// `split_once` and `rsplit_once` for short lines. The standard ones prepare a two-way search at
/// every call, which takes longer than the search.
pub(super) trait Cut {
    fn cut(&self, mark: &str) -> Option<(&str, &str)>;
    fn cut_last(&self, mark: &str) -> Option<(&str, &str)>;
}

impl Cut for str {
    #[inline]
    fn cut(&self, mark: &str) -> Option<(&str, &str)> {
        let (offset, byte) = telling_byte(mark);
        memchr::memchr_iter(byte, self.as_bytes()).find_map(|at| around(self, at, offset, mark))
    }

    #[inline]
    fn cut_last(&self, mark: &str) -> Option<(&str, &str)> {
        let (offset, byte) = telling_byte(mark);
        memchr::memrchr_iter(byte, self.as_bytes()).find_map(|at| around(self, at, offset, mark))
    }
}

/// The first byte of a mark that is no space, and its place.
#[inline]
fn telling_byte(mark: &str) -> (usize, u8) {
    mark.bytes().enumerate().find(|&(_, byte)| byte != b' ').unwrap_or((0, b' '))
}

#[inline]
fn around<'a>(text: &'a str, at: usize, offset: usize, mark: &str) -> Option<(&'a str, &'a str)> {
    let (before, rest) = text.split_at_checked(at.checked_sub(offset)?)?;
    Some((before, rest.strip_prefix(mark)?))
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

/// Counts with their words, as in `2 failed, 35 passed` or `Failed: 2, Passed: 35`.
pub(super) struct Tally<'a>(Vec<(&'a str, u64)>);

impl<'a> Tally<'a> {
    /// Reads `2 failed, 35 passed`, up to the first part that is no count.
    pub(super) fn counts_first(text: &'a str) -> Self {
        let part = |part: &'a str| {
            let (count, word) = split_count(part.trim())?;
            Some((word.strip_prefix(' ')?, count))
        };
        if !text.trim_start().starts_with(|c: char| c.is_ascii_digit()) {
            return Self(Vec::new());
        }
        Self(text.split([',', ';']).map_while(part).collect())
    }

    /// Reads `Failed: 2, Passed: 35`, `Failed: 2. Passed: 35.` or `failures=2, skipped=1`.
    pub(super) fn words_first(text: &'a str) -> Self {
        let part = |part: &'a str| {
            let (word, count) = part.split_once([':', '='])?;
            Some((word.trim(), split_count(count.trim())?.0))
        };
        Self(text.split([',', '.']).filter_map(part).collect())
    }

    pub(super) fn has(&self, words: &[&str]) -> bool {
        self.0.iter().any(|(word, _)| words.contains(word))
    }

    pub(super) fn sum(&self, words: &[&str]) -> u64 {
        self.0.iter().filter(|(word, _)| words.contains(word)).map(|(_, count)| count).sum()
    }
}

/// Reads `0.15s`, `152 ms`, `0.02 seconds` or `1 m 2 s`.
pub(super) fn seconds(text: &str) -> Option<f64> {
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
    /// No duration is longer, so the rest of a long line is not searched.
    const MAX_BYTES: usize = 64;
    let timed = text.strip_suffix(')').and_then(|rest| {
        let open = rest.bytes().rev().take(MAX_BYTES).position(|byte| byte == b'(')?;
        let name = &rest[..rest.len() - open - 1];
        let duration = &rest[rest.len() - open..];
        Some((name.strip_suffix(' ')?, Some(seconds(duration)?)))
    });
    timed.unwrap_or((text, None))
}

pub(super) fn unquote(text: &str) -> &str {
    let inside = |quote: char| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

/// The spaces that a line starts with, and the rest.
pub(super) fn split_indent(text: &str) -> (usize, &str) {
    let indent = text.bytes().take_while(|&byte| byte == b' ').count();
    (indent, &text[indent..])
}

/// Whether `text` is identifiers joined by dots, as a class or a Python module is named.
pub(super) fn is_dotted_name(text: &str) -> bool {
    let mut starts_part = true;
    let fits = |c: char| {
        let was_start = std::mem::replace(&mut starts_part, c == '.');
        match c {
            'a'..='z' | 'A'..='Z' | '_' | '$' => true,
            '.' | '0'..='9' => !was_start,
            _ => c.is_alphanumeric(),
        }
    };
    text.chars().all(fits) && !starts_part
}
