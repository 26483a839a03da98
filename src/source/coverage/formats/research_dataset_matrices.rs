//! Parses the plain-text coverage and fault matrices that studies of test prioritization publish.
//!
//! In a coverage matrix, row k lists the lines that test k covers. In a fault matrix, each row has
//! a fault's name and then the tests that reveal it.

use std::io::Read;
use std::path::Path;

use failfirst_engine::coverage_matrix::Hit;

use super::line_reader::each_line;
use super::{FileStart, Format, ParsedCoverage};
use crate::common::files::{AtPath, UnpackedFile, unpack};
use crate::source::coverage::Error;

pub(super) const FORMAT: Format = Format {
    name: "matrix",
    advice: "give a row for each test",
    matches: |head| {
        let first = head.text.split(['\r', '\n']).next().unwrap_or_default();
        cells(first).next().is_some() && cells(first).all(|cell| cell.parse::<u64>().is_ok())
    },
    read,
};

fn cells(row: &str) -> impl Iterator<Item = &str> {
    row.split(|c| u8::try_from(c).is_ok_and(is_separator)).filter(|cell| !cell.is_empty())
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';' | b'"')
}

/// Calls `visit` with each number in a row, or returns `None` if the row holds anything else. It
/// makes a single pass over the bytes, since a matrix has tens of millions of numbers.
fn each_number(row: &str, mut visit: impl FnMut(u32)) -> Option<()> {
    let mut number = None;
    for byte in row.bytes() {
        if byte.is_ascii_digit() {
            let digit = u32::from(byte - b'0');
            number = Some(number.unwrap_or(0_u32).checked_mul(10)?.checked_add(digit)?);
        } else {
            is_separator(byte).then(|| number.take().map(&mut visit))?;
        }
    }
    number.map(visit);
    Some(())
}

fn read(input: &mut dyn Read, _: &FileStart, into: &mut ParsedCoverage) -> Result<bool, String> {
    let ParsedCoverage { builder, notes, .. } = into;
    let file = builder.file("");
    let mut rows = 0;
    let mut tests = 0;
    let mut empty = 0;
    let mut greatest = 0;
    let mut widest = 0;
    each_line(input, |row| {
        rows += 1;
        if cells(row).next().is_none() {
            return Ok(());
        }
        // Tests are named by their row numbers. An empty row is a test too, unless it is at the
        // end.
        empty += rows - tests - 1;
        let test = (tests + 1..=rows).fold(0, |_, number: usize| builder.test(&number.to_string()));
        tests = rows;
        let mut count = 0;
        let read = each_number(row, |line| {
            builder.line(file, line, Hit::Test(test));
            (greatest, count) = (line.max(greatest), count + 1);
        });
        widest = widest.max(count);
        let bad_cell = || cells(row).nth(count).unwrap_or(row);
        read.ok_or_else(|| format!("\"{:.40}\" is not a line number", bad_cell()))
    })?;
    if greatest <= 1 && widest > 2 {
        let problem = "it holds only 0 and 1; list the numbers of the lines that each test covers";
        return Err(problem.into());
    }
    if empty > 0 {
        let note = "an empty row is a test that covers nothing";
        notes.push(format!("{note}, and the matrix has {empty}"));
    }
    Ok(true)
}

/// Reads a fault matrix. Returns, for each fault, the indexes in `tests` of the tests that reveal
/// it.
pub fn read_faults(path: &Path, tests: &[String]) -> Result<Vec<Vec<usize>>, Error> {
    let indexes = tests.iter().map(String::as_str).zip(0..).collect::<foldhash::HashMap<_, _>>();
    let mut faults = Vec::new();
    let mut may_be_header = true;
    let mut read_row = |row: &str| {
        let mut cells = cells(row);
        let Some(fault) = cells.next() else { return Ok(()) };
        let named: Vec<_> = cells.map(|test| (test, indexes.get(test).copied())).collect();
        let is_word = |&(test, index): &(&str, Option<usize>)| {
            index.is_none() && test.chars().all(char::is_alphabetic)
        };
        may_be_header &= fault.parse::<u64>().is_err() && named.iter().all(is_word);
        if may_be_header {
            return Ok(());
        }
        if named.is_empty() {
            return Err(format!("no test reveals the fault \"{fault:.40}\"; leave it out"));
        }
        let known = |(test, index): (&str, Option<usize>)| {
            index.ok_or_else(|| format!("the coverage has no test \"{test:.80}\""))
        };
        faults.push(named.into_iter().map(known).collect::<Result<_, _>>()?);
        Ok(())
    };
    let mut outcome = Ok(());
    let read = |UnpackedFile { content, .. }: UnpackedFile<'_>| {
        let content = content.map_err(|cause| cause.to_string());
        outcome = outcome.clone().and(content).and_then(|text| each_line(text, &mut read_row));
    };
    unpack(path, read).at("read", path)?;
    if outcome.is_ok() && faults.is_empty() {
        outcome = Err("it lists no fault; give a row for each: its name, then its tests".into());
    }
    outcome.map(|()| faults).map_err(|problem| Error::Invalid { path: path.to_owned(), problem })
}
