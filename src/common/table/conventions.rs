//! How a file spells its numbers and dates, judged for a whole column.
//!
//! A column is judged only when one of its values raises the question, by reading it from the top
//! until a value settles it. So plain files cost next to nothing.

use std::cell::OnceCell;
use std::ops::ControlFlow;

use failfirst_extractors::number::DecimalMark;

use super::cell::{Cell, Kind, is_digits, is_numeral, whole};
use super::header::Column;
use super::source::Source;
use crate::common::time::DateOrder;

pub(super) struct Conventions<'a> {
    source: &'a dyn Source,
    columns: &'a [Column],
    judged: Vec<Judged>,
}

#[derive(Default)]
struct Judged {
    mark: OnceCell<Option<DecimalMark>>,
    whole_mark: OnceCell<Option<DecimalMark>>,
    all_whole: OnceCell<bool>,
    order: OnceCell<Option<DateOrder>>,
}

impl<'a> Conventions<'a> {
    pub(super) fn new(source: &'a dyn Source, columns: &'a [Column]) -> Self {
        Self { source, columns, judged: columns.iter().map(|_| Judged::default()).collect() }
    }

    /// What the file calls a column.
    pub(super) fn name(&self, column: usize) -> &'a str {
        let found = self.source.header().found[column].as_ref();
        found.map_or(self.columns[column].names[0], |(_, name)| name)
    }

    pub(super) fn kind(&self, column: usize) -> Kind {
        self.columns[column].kind
    }

    /// The mark to assume where no value shows one.
    pub(super) fn implied_mark(&self) -> Option<DecimalMark> {
        self.source.implies_decimal_point().then_some(DecimalMark::Point)
    }

    /// The mark that a value of this column shows.
    pub(super) fn mark(&self, column: usize) -> Option<DecimalMark> {
        *self.judged[column].mark.get_or_init(|| self.first(column, DecimalMark::shown_by))
    }

    /// The mark for a column of whole numbers. It seldom shows one, so it follows the file's
    /// other numbers. Failing that, `1,042` can only be whole as thousands.
    pub(super) fn whole_mark(&self, column: usize) -> Option<DecimalMark> {
        let keeps_whole = |text: &str| {
            let reads = |mark: DecimalMark| mark.parse(text).and_then(whole).is_some();
            let point = reads(DecimalMark::Point);
            let comma = reads(DecimalMark::Comma);
            (point != comma).then_some(if point { DecimalMark::Point } else { DecimalMark::Comma })
        };
        *self.judged[column].whole_mark.get_or_init(|| {
            // A version such as 1.100.200 must not pass for evidence.
            let own = (self.kind(column) != Kind::Label).then(|| self.mark(column)).flatten();
            own.or_else(|| self.of_kind(Kind::Number).find_map(|other| self.mark(other)))
                .or(self.implied_mark())
                .or_else(|| self.first(column, keeps_whole))
        })
    }

    /// Whether every value is a whole number under `whole_mark`, or under either if there is none.
    pub(super) fn is_all_whole(&self, column: usize) -> bool {
        *self.judged[column].all_whole.get_or_init(|| {
            let mark = self.whole_mark(column).unwrap_or(DecimalMark::Point);
            let is_whole = |text: &str| {
                is_digits(text) || is_numeral(text) && mark.parse(text).and_then(whole).is_some()
            };
            self.first(column, |text| (!is_whole(text)).then_some(())).is_none()
        })
    }

    /// The order that this column shows, or else that another column of times does.
    pub(super) fn order(&self, column: usize) -> Option<DateOrder> {
        let shown = |column: usize| {
            *self.judged[column].order.get_or_init(|| self.first(column, DateOrder::shown_by))
        };
        shown(column).or_else(|| self.of_kind(Kind::Time).find_map(shown))
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = usize> {
        let is_there = |column: usize| self.source.header().found[column].is_some();
        (0..self.columns.len()).filter(move |&column| self.kind(column) == kind && is_there(column))
    }

    /// What the first text that shows anything shows. Faults are left for the reading to report.
    fn first<T>(&self, column: usize, shows: impl Fn(&str) -> Option<T>) -> Option<T> {
        let mut shown = None;
        let _ = self.source.scan(&mut |_, cells| {
            if let Ok(Cell::Text(text)) = cells.map(|cells| cells[column]) {
                shown = shows(text);
            }
            if shown.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        shown
    }
}
