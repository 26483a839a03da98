//! A single value in a table, and the kinds of value that a column can hold.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

/// The kind of value that a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    /// Text, taken as it is.
    Text,
    /// Text that identifies something. In a column of whole numbers, `1,002` and `1002.0` are both
    /// read as `1002`, since a spreadsheet may have formatted them.
    Id,
    /// A name that may be a number, such as a build's. It is read like an [`Id`](Self::Id), so
    /// `1,002` becomes `1002`, except that `1.0` stays as it is: it may be a version.
    Label,
    /// A whole number.
    Integer,
    /// A number that may have a fraction.
    Number,
    /// A date and time.
    Time,
    /// True or false.
    Flag,
}

/// One value in a table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    /// No value.
    Empty,
    /// Text. Every value in a CSV file is read as text, and converted later.
    Text(&'a str),
    /// A whole number.
    Integer(i64),
    /// A number that may have a fraction.
    Number(f64),
    /// A value that the table stores as a duration, converted to seconds. That holds even where the
    /// column's plain numbers would be in another unit. Tables are read into this kind of cell, but
    /// never written from it.
    Duration(f64),
    /// A date and time.
    Time(Timestamp),
    /// True or false.
    Flag(bool),
}

impl<'a> Cell<'a> {
    /// Returns a text cell, or an empty cell for `None`.
    #[inline]
    pub fn text(text: Option<&'a str>) -> Self {
        text.map_or(Self::Empty, Self::Text)
    }

    /// Returns a text cell, or an empty cell if the text is empty.
    #[inline]
    pub fn nonempty(text: &'a str) -> Self {
        if text.is_empty() { Self::Empty } else { Self::Text(text) }
    }

    /// Returns a number cell, or an empty cell for `None`.
    #[inline]
    pub fn number(number: Option<f64>) -> Self {
        number.map_or(Self::Empty, Self::Number)
    }

    /// Returns an integer cell, or an empty cell for `None` or a count that exceeds `i64`.
    #[inline]
    pub fn count(count: Option<u64>) -> Self {
        count.and_then(|count| count.try_into().ok()).map_or(Self::Empty, Self::Integer)
    }

    /// Returns the time that is `count` units after 1970, where a unit lasts `unit_nanoseconds`. A
    /// time that is out of range stays a plain integer.
    pub fn since_epoch(count: i64, unit_nanoseconds: i64) -> Self {
        Timestamp::from_nanosecond(i128::from(count) * i128::from(unit_nanoseconds))
            .map_or(Self::Integer(count), Self::Time)
    }
}

/// Converts a float to an integer, if it is whole, not negative, and small enough to be exact.
pub(super) fn to_whole(number: f64) -> Option<u64> {
    const EXACT_BELOW: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    ((0.0..EXACT_BELOW).contains(&number) && number.fract() == 0.0).then_some(number as u64)
}

pub(super) fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Returns whether text is digits with only separators between them. `12e3` does not count, since
/// it may be a commit hash.
pub(super) fn is_numeral(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
        && text.ends_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_digit() || c.is_whitespace() || ".,'".contains(c))
}

/// A copy of a cell that owns its text, and so can outlive its row.
pub(super) enum OwnedCell {
    Text(String),
    Value(Cell<'static>),
}

impl OwnedCell {
    pub(super) fn of(cell: Cell<'_>) -> Self {
        Self::Value(match cell {
            Cell::Text(text) => return Self::Text(text.to_owned()),
            Cell::Empty => Cell::Empty,
            Cell::Integer(integer) => Cell::Integer(integer),
            Cell::Number(number) => Cell::Number(number),
            Cell::Duration(seconds) => Cell::Duration(seconds),
            Cell::Time(time) => Cell::Time(time),
            Cell::Flag(flag) => Cell::Flag(flag),
        })
    }

    pub(super) fn get(&self) -> Cell<'_> {
        match self {
            Self::Text(text) => Cell::Text(text),
            Self::Value(cell) => *cell,
        }
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Text(text) => f.write_str(text),
            Self::Integer(integer) => integer.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Duration(seconds) => write!(f, "{seconds} s"),
            Self::Time(time) => time.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
        }
    }
}
