//! Reads CSV as people save it: with any usual separator, a title above the header, or empty rows.

use std::io::Read;
use std::path::{Path, PathBuf};

use csv::{ErrorKind, ReaderBuilder, StringRecord};

use super::cell::Cell;
use super::csv_escape;
use super::header::{Column, Header};
use super::reader_trait::{Source, Visit};
use super::text_file::{LineCounter, NOT_UTF_8, with_text};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many rows at the start of a CSV file are searched for its header.
const HEAD_ROWS: usize = 50;
/// The most columns that a reader may ask for. A row's cells are kept on the stack.
const MAX_COLUMNS: usize = 40;
/// A marker that is appended to a CSV file's text as it is read. A quote that never closes is
/// detected by this marker ending up inside a value.
const END: &str = "\n\0end\0";

/// A CSV file whose separator and header have been detected.
pub(super) struct Csv {
    path: PathBuf,
    separator: u8,
    /// The number of rows up to and including the header.
    skipped_rows: usize,
    header_row: StringRecord,
    header: Header,
}

impl Csv {
    /// Detects a CSV file's separator and header from its first bytes, `head`. Each usual separator
    /// is tried, and the header is the first row that lacks the fewest of the required `columns`.
    pub(super) fn open(path: &Path, head: &[u8], columns: &[Column]) -> Result<Self, String> {
        assert!(columns.len() <= MAX_COLUMNS);
        let candidates = SEPARATORS.into_iter().flat_map(|separator| {
            let rows = reader(separator, head).into_byte_records().take(HEAD_ROWS);
            rows.zip(1..).filter_map(move |(row, skipped_rows)| {
                let header_row = StringRecord::from_byte_record_lossy(row.ok()?);
                let header = Header::locate(columns, header_row.iter());
                Some(Self { path: path.to_owned(), separator, skipped_rows, header_row, header })
            })
        });
        let mut best: Option<Self> = None;
        for candidate in candidates {
            let missing = |csv: &Self| csv.header.missing(columns).len();
            if missing(&candidate) == 0 {
                return Ok(candidate);
            }
            best = best.filter(|best| missing(best) <= missing(&candidate)).or(Some(candidate));
        }
        best.ok_or_else(|| "the file is empty".to_owned())
    }

    fn scan_text(&self, text: &mut dyn Read, visit: &mut Visit<'_>) -> Result<(), String> {
        let mut reader = reader(self.separator, LineCounter::new(text.chain(END.as_bytes())));
        let mut row = StringRecord::new();
        let needed =
            self.header.found.iter().flatten().map(|(index, _)| index + 1).max().unwrap_or(0);
        for rows_before in 0.. {
            let start = reader.position().byte();
            let is_text = match reader.read_record(&mut row) {
                Ok(false) => break,
                Ok(true) => true,
                Err(cause) if matches!(cause.kind(), ErrorKind::Utf8 { .. }) => false,
                Err(cause) => return Err(cause.to_string()),
            };
            let line = reader.get_mut().line_at(start);
            if rows_before < self.skipped_rows || is_text && self.holds_no_data(&row) {
                continue;
            }
            let mut cells = [Cell::Empty; MAX_COLUMNS];
            let filled =
                if is_text { self.fill(&mut cells, &row, needed) } else { Err(NOT_UTF_8.into()) };
            if visit(line, filled.map(|()| cells.as_slice())).is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Returns whether a row is empty, or repeats the header as files joined end to end do.
    fn holds_no_data(&self, row: &StringRecord) -> bool {
        let text = row.as_slice().trim();
        let is_header = || text.trim_start_matches('\u{feff}') == self.header_row.as_slice().trim();
        text.is_empty() || text == END.trim() || is_header()
    }

    /// Returns whether two stray quotes have made one value out of the rows between them.
    ///
    /// Each line of such a value has exactly the separators of a full row. In a narrow table that
    /// could be chance, so only tables of more than three columns are checked.
    fn swallows_rows(&self, row: &StringRecord) -> bool {
        let width = self.header_row.len();
        let holds_rows = |(index, value): (usize, &str)| {
            let separator = char::from(self.separator);
            let lines = value.split(['\r', '\n']).filter(|line| !line.is_empty());
            let mut values: Vec<usize> = lines.map(|line| line.split(separator).count()).collect();
            let [first, .., last] = &mut values[..] else { return false };
            *first += index;
            *last += row.len() - 1 - index;
            values.iter().all(|&values| values == width)
        };
        width > 3
            && memchr::memchr2(b'\r', b'\n', row.as_slice().as_bytes()).is_some()
            && row.iter().enumerate().any(holds_rows)
    }

    /// Copies a CSV row's values in the requested columns to `cells`. Fails if the row has fewer
    /// than `needed` values, has values beyond the header's, or has a stray quote.
    fn fill<'a>(
        &self,
        cells: &mut [Cell<'a>],
        row: &'a StringRecord,
        needed: usize,
    ) -> Result<(), String> {
        let width = self.header_row.len();
        let uneven = |cause: &str| {
            Err(format!("it has {} values and the header has {width}; {cause}", row.len()))
        };
        if row.as_slice().ends_with(END) {
            return Err("a quote opens and never closes; the file may be cut off".to_owned());
        } else if self.swallows_rows(row) {
            return Err("a quote opens and only closes rows later; \
                        put a value with a quote in quotes, and double that quote"
                .to_owned());
        } else if row.len() < needed {
            return uneven("it may be cut off");
        } else if row.iter().skip(width).any(|extra| !extra.trim().is_empty()) {
            return uneven("quote values that hold the separator");
        }
        for (cell, found) in cells.iter_mut().zip(&self.header.found) {
            if let Some((index, _)) = found {
                *cell = Cell::nonempty(csv_escape::unescape(unpadded(&row[*index])));
            }
        }
        Ok(())
    }
}

impl Source for Csv {
    fn header(&self) -> &Header {
        &self.header
    }

    fn position_name(&self) -> &'static str {
        "line"
    }

    /// Returns whether the file is comma-separated, which implies a decimal point: spreadsheets
    /// that write a decimal comma use another separator.
    fn implies_decimal_point(&self) -> bool {
        self.separator == b','
    }

    fn scan(&self, visit: &mut Visit<'_>) -> Result<(), String> {
        with_text(&self.path, |text| self.scan_text(text, visit))
    }
}

/// Trims a value. Also removes its quotes in a row such as `1, "a"`, where the space hides them
/// from the csv crate.
fn unpadded(value: &str) -> &str {
    let text = value.trim();
    let quoted = || text.strip_prefix('"')?.strip_suffix('"').filter(|inner| !inner.contains('"'));
    value.starts_with(' ').then(quoted).flatten().unwrap_or(text)
}

fn reader<R: Read>(separator: u8, text: R) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}
