//! One value in a table.

use std::fmt;

use failfirst_extractors::number::DecimalMark;
use jiff::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Empty,
    Text(&'a str),
    Integer(i64),
    Number(f64),
    Time(Timestamp),
    Flag(bool),
}

impl<'a> Cell<'a> {
    pub fn text(text: Option<&'a str>) -> Self {
        text.map_or(Self::Empty, Self::Text)
    }

    pub fn count(count: Option<u64>) -> Self {
        count.and_then(|count| count.try_into().ok()).map_or(Self::Empty, Self::Integer)
    }

    /// The cell as a whole number from 0, however it is stored: `1200`, `1,200` or `1200.0`.
    pub fn as_count(self) -> Option<u64> {
        let whole = |number: f64| (number >= 0.0 && number.fract() == 0.0).then_some(number as u64);
        match self {
            Self::Integer(integer) => integer.try_into().ok(),
            Self::Number(number) => whole(number),
            Self::Text(text) => text.parse().ok().or_else(|| {
                // With no mark shown, three digits after a separator are thousands.
                let by_comma =
                    if text.contains('.') { DecimalMark::Comma } else { DecimalMark::Point };
                whole(DecimalMark::shown_by(text).unwrap_or(by_comma).parse(text)?)
            }),
            _ => None,
        }
    }
}

/// A cell that outlives its row.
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
            Self::Time(time) => time.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
        }
    }
}

/// Whether a spreadsheet would run the text as a formula, or would once its guard was removed.
/// Such text is written to CSV with an apostrophe before it, and read back without.
pub(super) fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}
