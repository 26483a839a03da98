//! Converts a table row's cells to typed values, using the decimal mark and the order of day and
//! month that were detected for their whole column.

use std::fmt::Write;

use failfirst_extractors::number::DecimalMark;
use jiff::Timestamp;

use super::cell::{Cell, ColumnKind, OwnedCell, is_digits, is_numeral, to_whole};
use super::column_conventions::Conventions;
use crate::common::time::{DateOrder, parse_time};

/// What R, pandas, databases and spreadsheets write for a missing value.
const UNKNOWN: &[&str] = &["na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n", "none", "-"];

/// One row of a table that is being read.
///
/// Each method takes a column's index among the columns that the reader asked for. Those that
/// convert a cell return `Ok(None)` for an unknown value, and an error for a malformed one.
pub struct Row<'a> {
    cells: &'a [Cell<'a>],
    conventions: &'a Conventions<'a>,
}

impl<'a> Row<'a> {
    pub(super) fn new(cells: &'a [Cell<'a>], conventions: &'a Conventions<'a>) -> Self {
        Self { cells, conventions }
    }

    /// Returns a cell as the table stores it.
    pub fn cell(&self, column: usize) -> Cell<'a> {
        self.cells[column]
    }

    /// Returns whether a cell is empty, or holds a word such as `NA`.
    pub fn is_unknown(&self, column: usize) -> bool {
        match self.cells[column] {
            Cell::Text(text) => UNKNOWN.iter().any(|word| word.eq_ignore_ascii_case(text)),
            cell => cell == Cell::Empty,
        }
    }

    /// Returns a cell as text, or `None` if it is empty. Any other type is formatted in `scratch`.
    pub fn text<'s>(&'s self, column: usize, scratch: &'s mut String) -> Option<&'s str> {
        match self.cells[column] {
            Cell::Empty => None,
            Cell::Text(text) => Some(text),
            other => format_into(other, scratch),
        }
    }

    /// Returns a cell as text, or `None` if it is empty or holds a word such as `NA`.
    pub fn known_text(&self, column: usize) -> Option<String> {
        let text = self.text(column, &mut String::new()).map(str::to_owned);
        text.filter(|_| !self.is_unknown(column))
    }

    /// Returns a cell as text, and fails if it is empty. In a column of ids, a number loses any
    /// separators or decimals that a spreadsheet gave it.
    pub fn required_text<'s>(
        &'s self,
        column: usize,
        scratch: &'s mut String,
    ) -> Result<&'s str, String> {
        let text = match self.formatted_id(column)? {
            Some(number) => format_into(number, scratch),
            None => self.text(column, scratch),
        };
        text.ok_or_else(|| format!("{} is empty", self.name(column)))
    }

    /// Returns the number behind an id to which a spreadsheet gave separators or decimals, or
    /// `None` if the cell is no such id. Fails if the spreadsheet may have rounded it.
    fn formatted_id(&self, column: usize) -> Result<Option<u64>, String> {
        let kind = self.conventions.kind(column);
        let (Cell::Text(text), ColumnKind::Id | ColumnKind::Label) = (self.cells[column], kind)
        else {
            return Ok(None);
        };
        if !text.starts_with(|c: char| c.is_ascii_digit()) || is_digits(text) {
            return Ok(None);
        }
        let exponent = text.split_once("E+").or_else(|| text.split_once("e+"));
        if exponent.is_some_and(|(one, other)| is_numeral(one) && is_digits(other)) {
            return Err(format!(
                "{} \"{text}\" may have been rounded by a spreadsheet, which makes different ids equal; save the column as text",
                self.name(column)
            ));
        }
        if !is_numeral(text) || !self.conventions.is_all_whole(column) {
            return Ok(None);
        }
        let is_comma = self.conventions.whole_mark(column) == Some(DecimalMark::Comma);
        if kind == ColumnKind::Label && text.contains(if is_comma { ',' } else { '.' }) {
            return Ok(None);
        }
        self.count(column)
    }

    /// Reads a cell as a non-negative whole number, however it is stored: `1200`, `1,200` or
    /// `1200.0`.
    pub fn count(&self, column: usize) -> Result<Option<u64>, String> {
        let count = match self.cells[column] {
            Cell::Integer(integer) => integer.try_into().ok(),
            Cell::Number(number) => to_whole(number),
            Cell::Text(text) if is_digits(text) => text.parse().ok(),
            Cell::Text(text) => {
                let mark = match DecimalMark::detect(text) {
                    None if is_ambiguous(text) => {
                        self.conventions.whole_mark(column).ok_or_else(|| {
                            self.ambiguous_number(column, "write whole numbers with no separator")
                        })?
                    }
                    shown => shown.unwrap_or(DecimalMark::Point),
                };
                mark.parse(text).and_then(to_whole)
            }
            _ => None,
        };
        self.value_or_unknown(column, "a whole number", count)
    }

    /// Reads a boolean: `true`, `yes` or 1, or `false`, `no` or 0.
    pub fn flag(&self, column: usize) -> Result<Option<bool>, String> {
        let is_one_of =
            |text: &str, words: [&str; 2]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        let flag = match self.cells[column] {
            Cell::Flag(flag) => Some(flag),
            Cell::Text(text) if is_one_of(text, ["true", "yes"]) => Some(true),
            Cell::Text(text) if is_one_of(text, ["false", "no"]) => Some(false),
            _ => self.count(column).ok().flatten().filter(|&n| n <= 1).map(|n| n == 1),
        };
        self.value_or_unknown(column, "true or false", flag)
    }

    /// Reads a number, with its column's decimal mark. A duration is read as seconds.
    pub fn number(&self, column: usize) -> Result<Option<f64>, String> {
        let mut mark = None;
        let number = match self.cells[column] {
            Cell::Number(number) | Cell::Duration(number) => Some(number),
            Cell::Integer(integer) => Some(integer as f64),
            Cell::Text(text) => {
                if text.contains(['.', ',']) {
                    mark = self.conventions.decimal_mark(column);
                }
                let is_implied = !text.contains(',') && self.conventions.implied_mark().is_some();
                if mark.is_none() && !is_implied && is_ambiguous(text) {
                    let remedy = "write one value with more or fewer than three decimals";
                    return Err(self.ambiguous_number(column, remedy));
                }
                mark.unwrap_or(DecimalMark::Point).parse(text)
            }
            _ => None,
        };
        let expected = match mark {
            Some(DecimalMark::Comma) => {
                "a number with a decimal comma, as others in its column are"
            }
            Some(DecimalMark::Point) => {
                "a number with a decimal point, as others in its column are"
            }
            None => "a number",
        };
        self.value_or_unknown(column, expected, number)
    }

    /// Reads a date and time, with its column's order of day and month.
    pub fn time(&self, column: usize) -> Result<Option<Timestamp>, String> {
        let time = match self.cells[column] {
            Cell::Time(time) => Some(time),
            // A date that starts with its year is unambiguous.
            Cell::Text(text) if text.get(..4).is_some_and(is_digits) => {
                DateOrder::DayFirst.parse(text)
            }
            Cell::Text(text) => match (self.conventions.date_order(column), parse_time(text)) {
                (Some(order), Some(_)) if order.parse(text).is_none() => {
                    let expected = "a date with its day and month in the order of the others";
                    return Err(self.unexpected_value(column, expected));
                }
                (Some(order), _) => order.parse(text),
                (None, None) if DateOrder::DayFirst.parse(text).is_some() => {
                    return Err(format!(
                        "{} \"{text}\" could put the day or the month first, and no other value shows which; write dates as 2024-01-31",
                        self.name(column)
                    ));
                }
                (None, time) => time,
            },
            _ => None,
        };
        self.value_or_unknown(column, "a time such as 2024-01-31 14:05:00", time)
    }

    /// Returns the error message for a cell that does not hold what was `expected`.
    pub fn unexpected_value(&self, column: usize, expected: &str) -> String {
        let value: String = self.cells[column].to_string().chars().take(80).collect();
        format!("{} is {value:?}, which is not {expected}", self.name(column))
    }

    /// Returns a column's name as the table has it.
    pub fn name(&self, column: usize) -> &str {
        self.conventions.name(column)
    }

    /// Returns the error message for a number such as `1,234` whose decimal mark is unknown.
    fn ambiguous_number(&self, column: usize, remedy: &str) -> String {
        let value = format!("{} \"{}\"", self.name(column), self.cells[column]);
        format!(
            "{value} could have a decimal or a thousands separator, and no other value shows which; {remedy}"
        )
    }

    /// Returns `read`, the result of parsing a cell. If that is `None`, fails with a message that
    /// names what was `expected`, unless the cell is empty or holds a word such as `NA`.
    fn value_or_unknown<T>(
        &self,
        column: usize,
        expected: &str,
        read: Option<T>,
    ) -> Result<Option<T>, String> {
        match read {
            None if !self.is_unknown(column) => Err(self.unexpected_value(column, expected)),
            read => Ok(read),
        }
    }
}

/// Returns whether text reads as different numbers with a decimal point and with a decimal comma,
/// as `1,234` does.
fn is_ambiguous(text: &str) -> bool {
    text.contains(['.', ','])
        && (DecimalMark::Point.parse(text).zip(DecimalMark::Comma.parse(text)))
            .is_some_and(|(one, other)| one != other)
}

fn format_into(value: impl std::fmt::Display, scratch: &mut String) -> Option<&str> {
    scratch.clear();
    write!(scratch, "{value}").ok().map(|()| scratch.as_str())
}

/// Detects whether a row repeats some cells of the row before it, by keeping a copy of them.
#[derive(Default)]
pub struct RepeatDetector(Vec<OwnedCell>);

impl RepeatDetector {
    /// Stores a row's cells in `columns`, and returns whether they equal those stored before.
    pub fn update(&mut self, row: &Row<'_>, columns: &[usize]) -> bool {
        let equal = |(stored, &column): (&OwnedCell, &usize)| stored.get() == row.cell(column);
        let same = self.0.len() == columns.len() && self.0.iter().zip(columns).all(equal);
        if !same {
            self.0 = columns.iter().map(|&column| OwnedCell::of(row.cell(column))).collect();
        }
        same
    }
}
