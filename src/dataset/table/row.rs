//! A row's cells as typed values, read by the conventions of their whole column.

use std::fmt::Write;
use std::ops::ControlFlow;

use failfirst_extractors::number::DecimalMark;
use jiff::Timestamp;

use super::cell::OwnedCell;
use super::{Cell, Column, Header, Kind, Source};
use crate::time::{DateOrder, parse_time};

/// What R, pandas and spreadsheets write for a missing number or time.
const UNKNOWN: &[&str] = &["na", "n/a", "#n/a", "nan", "nat", "null", "none", "-"];

/// How a file spells its numbers and dates. None where no value shows it.
pub(super) struct Conventions {
    mark: Option<DecimalMark>,
    /// With no mark shown, `1.234` is still taken to hold decimals.
    implied_point: bool,
    order: Option<DateOrder>,
}

impl Conventions {
    /// Reads until a value has settled each question, which the first row mostly does.
    pub(super) fn judge(source: &dyn Source, columns: &[Column]) -> Result<Self, String> {
        let (mut mark, mut order) = (None, None);
        let present = |kind: Kind| {
            (0..columns.len())
                .find(|&c| columns[c].kind == kind && source.header().found[c].is_some())
        };
        let (mut numbers, mut times) = (present(Kind::Number), present(Kind::Time));
        source.scan(&mut |_, cells| {
            numbers = numbers.filter(|&column| match cells[column] {
                Cell::Text(text) => {
                    mark = DecimalMark::shown_by(text);
                    mark.is_none()
                }
                cell => cell == Cell::Empty,
            });
            times = times.filter(|&column| match cells[column] {
                // A year at the front leaves no doubt.
                Cell::Text(text) if text.as_bytes().get(4) != Some(&b'-') => {
                    order = DateOrder::shown_by(text);
                    order.is_none()
                }
                cell => cell == Cell::Empty,
            });
            if numbers.or(times).is_some() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
        let implied_point = source.implies_decimal_point();
        Ok(Self { mark, order, implied_point })
    }
}

/// Columns are given by their place among those that the reader asked for.
pub struct Row<'a> {
    cells: &'a [Cell<'a>],
    header: &'a Header,
    conventions: &'a Conventions,
}

impl<'a> Row<'a> {
    pub(super) fn new(
        cells: &'a [Cell<'a>],
        header: &'a Header,
        conventions: &'a Conventions,
    ) -> Self {
        Self { cells, header, conventions }
    }

    pub fn cell(&self, column: usize) -> Cell<'a> {
        self.cells[column]
    }

    /// A value that is not stored as text is spelled out in `scratch`.
    pub fn text<'s>(&'s self, column: usize, scratch: &'s mut String) -> Option<&'s str> {
        match self.cells[column] {
            Cell::Empty => None,
            Cell::Text(text) => Some(text),
            other => {
                scratch.clear();
                write!(scratch, "{other}").ok().map(|()| scratch.as_str())
            }
        }
    }

    pub fn needed_text<'s>(
        &'s self,
        column: usize,
        scratch: &'s mut String,
    ) -> Result<&'s str, String> {
        self.text(column, scratch).ok_or_else(|| format!("{} is empty", self.name(column)))
    }

    pub fn count(&self, column: usize) -> Result<Option<u64>, String> {
        self.known(column, "a whole number", Cell::as_count)
    }

    pub fn flag(&self, column: usize) -> Result<Option<bool>, String> {
        self.known(column, "true or false", |cell| match cell {
            Cell::Flag(flag) => Some(flag),
            Cell::Text(text)
                if ["true", "yes"].iter().any(|word| word.eq_ignore_ascii_case(text)) =>
            {
                Some(true)
            }
            Cell::Text(text)
                if ["false", "no"].iter().any(|word| word.eq_ignore_ascii_case(text)) =>
            {
                Some(false)
            }
            _ => cell.as_count().filter(|&count| count <= 1).map(|count| count == 1),
        })
    }

    pub fn number(&self, column: usize) -> Result<Option<f64>, String> {
        let Conventions { mark, implied_point, .. } = *self.conventions;
        if let (Cell::Text(text), None) = (self.cells[column], mark)
            && DecimalMark::Point.parse(text) != DecimalMark::Comma.parse(text)
            && (text.contains(',') || !implied_point)
        {
            return Err(format!(
                "{} \"{text}\" could hold decimals or thousands, and no other value shows which; write one value with more or fewer than three decimals",
                self.name(column)
            ));
        }
        let expected = if mark == Some(DecimalMark::Comma) {
            "a number with a decimal comma, as earlier ones are"
        } else {
            "a number"
        };
        self.known(column, expected, |cell| match cell {
            Cell::Number(number) => Some(number),
            Cell::Integer(integer) => Some(integer as f64),
            Cell::Text(text) => mark.unwrap_or(DecimalMark::Point).parse(text),
            _ => None,
        })
    }

    pub fn time(&self, column: usize) -> Result<Option<Timestamp>, String> {
        let order = self.conventions.order;
        let read = self.known(column, "a time such as 2024-01-31 14:05:00", |cell| match cell {
            Cell::Time(time) => Some(time),
            Cell::Text(text) => order.map_or_else(|| parse_time(text), |order| order.parse(text)),
            _ => None,
        });
        match self.cells[column] {
            Cell::Text(text)
                if read.is_err()
                    && order.is_none()
                    && DateOrder::DayFirst.parse(text).is_some() =>
            {
                Err(format!(
                    "{} \"{text}\" could put the day or the month first, and no other value shows which; write dates as 2024-01-31",
                    self.name(column)
                ))
            }
            _ => read,
        }
    }

    /// Says that a cell is not what was expected.
    pub fn complain(&self, column: usize, expected: &str) -> String {
        let value: String = self.cells[column].to_string().chars().take(80).collect();
        format!("{} is {value:?}, which is not {expected}", self.name(column))
    }

    fn known<T>(
        &self,
        column: usize,
        expected: &str,
        read: impl FnOnce(Cell<'a>) -> Option<T>,
    ) -> Result<Option<T>, String> {
        match self.cells[column] {
            Cell::Empty => Ok(None),
            cell => match (read(cell), cell) {
                (Some(value), _) => Ok(Some(value)),
                (None, Cell::Text(text))
                    if UNKNOWN.iter().any(|word| word.eq_ignore_ascii_case(text)) =>
                {
                    Ok(None)
                }
                (None, _) => Err(self.complain(column, expected)),
            },
        }
    }

    fn name(&self, column: usize) -> &str {
        self.header.found[column].as_ref().map_or("", |(_, name)| name)
    }
}

/// A copy of some of a row's cells, to tell whether the next row repeats them.
#[derive(Default)]
pub struct Snapshot(Vec<OwnedCell>);

impl Snapshot {
    /// Takes the row's cells in these columns, and says whether they are the same as before.
    pub fn update(&mut self, row: &Row<'_>, columns: &[usize]) -> bool {
        let equal = |(kept, &column): (&OwnedCell, &usize)| kept.get() == row.cell(column);
        let same = self.0.len() == columns.len() && self.0.iter().zip(columns).all(equal);
        if !same {
            self.0 = columns.iter().map(|&column| OwnedCell::of(row.cell(column))).collect();
        }
        same
    }
}
