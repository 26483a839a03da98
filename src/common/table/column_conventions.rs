//! Detects how a column writes its numbers and dates: `1.5` or `1,5`, day first or month first.
//!
//! A convention is detected only when a value needs it, by scanning the column from the top until
//! an unambiguous value is found. So this costs next to nothing for a plainly written file.

use std::cell::OnceCell;
use std::ops::ControlFlow;

use failfirst_extractors::number::DecimalMark;

use super::cell::{Cell, ColumnKind, is_digits, is_numeral, to_whole};
use super::header::Column;
use super::reader_trait::Source;
use crate::common::time::DateOrder;

/// How each of a table's columns writes numbers and dates: `1.5` or `1,5`, and day or month first.
/// Each convention is detected on first use.
pub(super) struct Conventions<'a> {
    source: &'a dyn Source,
    columns: &'a [Column],
    detected: Vec<Detected>,
}

/// What has been detected so far of how one column writes numbers and dates, such as its decimal
/// mark.
#[derive(Default)]
struct Detected {
    mark: OnceCell<Option<DecimalMark>>,
    whole_mark: OnceCell<Option<DecimalMark>>,
    all_whole: OnceCell<bool>,
    order: OnceCell<Option<DateOrder>>,
}

impl<'a> Conventions<'a> {
    pub(super) fn new(source: &'a dyn Source, columns: &'a [Column]) -> Self {
        Self { source, columns, detected: columns.iter().map(|_| Detected::default()).collect() }
    }

    /// Returns a column's name as the table's header spells it, or its preferred name if the table
    /// lacks the column.
    pub(super) fn name(&self, column: usize) -> &'a str {
        let found = self.source.header().found[column].as_ref();
        found.map_or(self.columns[column].names[0], |(_, name)| name)
    }

    pub(super) fn kind(&self, column: usize) -> ColumnKind {
        self.columns[column].kind
    }

    /// Returns the decimal mark that the table's file format implies, if any, such as the point in
    /// comma-separated CSV. It is used when no value shows the mark.
    pub(super) fn implied_mark(&self) -> Option<DecimalMark> {
        self.source.implies_decimal_point().then_some(DecimalMark::Point)
    }

    /// Returns the decimal mark of the column's first unambiguous number.
    pub(super) fn decimal_mark(&self, column: usize) -> Option<DecimalMark> {
        *self.detected[column].mark.get_or_init(|| self.find_map(column, DecimalMark::detect))
    }

    /// Returns the decimal mark for a column of whole numbers, which seldom shows one itself.
    ///
    /// Such a column follows the table's other numbers, and then the storage format. Failing that,
    /// it gets the mark that keeps its values whole: `1,042` must then mean 1042.
    pub(super) fn whole_mark(&self, column: usize) -> Option<DecimalMark> {
        let keeps_whole = |text: &str| {
            let reads = |mark: DecimalMark| mark.parse(text).and_then(to_whole).is_some();
            let point = reads(DecimalMark::Point);
            let comma = reads(DecimalMark::Comma);
            (point != comma).then_some(if point { DecimalMark::Point } else { DecimalMark::Comma })
        };
        *self.detected[column].whole_mark.get_or_init(|| {
            // A version such as 1.100.200 must not pass for evidence.
            let is_label = self.kind(column) == ColumnKind::Label;
            let own = if is_label { None } else { self.decimal_mark(column) };
            let others = || self.of_kind(ColumnKind::Number).find_map(|one| self.decimal_mark(one));
            own.or_else(others)
                .or(self.implied_mark())
                .or_else(|| self.find_map(column, keeps_whole))
        })
    }

    /// Returns whether every text in a column is a whole number, given its decimal mark.
    pub(super) fn is_all_whole(&self, column: usize) -> bool {
        *self.detected[column].all_whole.get_or_init(|| {
            let mark = self.whole_mark(column).unwrap_or(DecimalMark::Point);
            let is_whole = |text: &str| {
                is_digits(text) || is_numeral(text) && mark.parse(text).and_then(to_whole).is_some()
            };
            self.find_map(column, |text| (!is_whole(text)).then_some(())).is_none()
        })
    }

    /// Returns whether a column's dates put the day or the month first. If all of them are
    /// ambiguous, as `01/02/2024` is, another column of dates in the table decides.
    pub(super) fn date_order(&self, column: usize) -> Option<DateOrder> {
        let shown = |column: usize| {
            *self.detected[column].order.get_or_init(|| self.find_map(column, DateOrder::infer))
        };
        shown(column).or_else(|| self.of_kind(ColumnKind::Time).find_map(shown))
    }

    /// Returns the indexes of the columns of this `kind` that the caller asked for and the table
    /// has.
    fn of_kind(&self, kind: ColumnKind) -> impl Iterator<Item = usize> {
        let is_there = |column: usize| self.source.header().found[column].is_some();
        (0..self.columns.len()).filter(move |&column| self.kind(column) == kind && is_there(column))
    }

    /// Calls `shows` on each text cell of a column from the top, and returns its first `Some`. Bad
    /// rows are skipped, since they are reported when the table itself is read.
    fn find_map<T>(&self, column: usize, shows: impl Fn(&str) -> Option<T>) -> Option<T> {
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
