//! CSV as people save it: any usual separator, a title above the header, empty rows.

use std::io::Read;
use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::cell::needs_guard;
use super::{Cell, Column, Header, Source, Visit};
use crate::files::unpack;

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// The header is looked for in so much of the file.
const HEAD_BYTES: u64 = 64 << 10;
const HEAD_ROWS: usize = 50;
/// More than any reader asks for.
const MAX_COLUMNS: usize = 24;

pub(super) struct Csv {
    path: PathBuf,
    separator: u8,
    /// The rows up to and including the header.
    skipped_rows: usize,
    header_row: StringRecord,
    header: Header,
}

impl Csv {
    /// The header is the first row that, with one of the separators, lacks the fewest columns.
    pub(super) fn open(path: &Path, columns: &[Column]) -> Result<Self, String> {
        assert!(columns.len() <= MAX_COLUMNS);
        let mut head = Vec::new();
        with_text(path, |text| {
            text.take(HEAD_BYTES).read_to_end(&mut head).map(drop).map_err(|e| e.to_string())
        })?;
        let candidates = SEPARATORS.into_iter().flat_map(|separator| {
            let rows = reader(separator, head.as_slice()).into_records().take(HEAD_ROWS);
            rows.zip(1..).filter_map(move |(row, skipped_rows)| {
                let header_row = row.ok()?;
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
        let best = best.ok_or("the file is empty")?;
        best.header.check(columns).map(|header| Self { header, ..best })
    }

    fn scan_text(&self, text: &mut dyn Read, visit: &mut Visit<'_>) -> Result<(), String> {
        let mut reader = reader(self.separator, text);
        let mut row = StringRecord::new();
        let width = self.header_row.len();
        let needed =
            self.header.found.iter().flatten().map(|(place, _)| place + 1).max().unwrap_or(0);
        let mut to_skip = self.skipped_rows;
        while reader.read_record(&mut row).map_err(|cause| cause.to_string())? {
            if to_skip > 0 {
                to_skip -= 1;
                continue;
            }
            // Files joined end to end repeat their header.
            if row.as_slice().trim().is_empty() || row == self.header_row {
                continue;
            }
            let line = row.position().map_or(0, csv::Position::line);
            if row.len() < needed || row.iter().skip(width).any(|extra| !extra.trim().is_empty()) {
                let cause = if row.len() < needed {
                    "it may be cut off"
                } else {
                    "quote values that hold the separator"
                };
                return Err(format!(
                    "line {line} has {} values and the header has {width}; {cause}",
                    row.len()
                ));
            }
            let mut cells = [Cell::Empty; MAX_COLUMNS];
            for (cell, found) in cells.iter_mut().zip(&self.header.found) {
                if let Some((place, _)) = found {
                    let text = row[*place].trim();
                    let text =
                        text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text);
                    *cell = Cell::text(Some(text).filter(|text| !text.is_empty()));
                }
            }
            if visit(line, &cells).is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Source for Csv {
    fn header(&self) -> &Header {
        &self.header
    }

    fn unit(&self) -> &'static str {
        "line"
    }

    /// Where the comma is the decimal mark, spreadsheets separate with something else.
    fn implies_decimal_point(&self) -> bool {
        self.separator == b','
    }

    fn scan(&self, visit: &mut Visit<'_>) -> Result<(), String> {
        with_text(&self.path, |text| self.scan_text(text, visit))
    }
}

fn reader<R: Read>(separator: u8, text: R) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

/// Lets `read` have the file as UTF-8.
fn with_text(
    path: &Path,
    mut read: impl FnMut(&mut dyn Read) -> Result<(), String>,
) -> Result<(), String> {
    let mut outcome = Err("it is a zip or a workbook; save the table as CSV".to_owned());
    let opened = unpack(path, |member| {
        if member.inner.is_none() {
            let decode = |bytes| DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes);
            outcome = member
                .content
                .map_err(|cause| cause.to_string())
                .and_then(|bytes| read(&mut decode(bytes)));
        }
    });
    opened.map_err(|cause| cause.to_string()).and(outcome)
}
