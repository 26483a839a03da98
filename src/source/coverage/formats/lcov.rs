//! Parses LCOV tracefiles. A `TN` record names the test of the sections that follow it.

use std::io::Read;

use failfirst_engine::coverage_matrix::Hit;

use super::line_reader::each_line;
use super::{FileStart, Format, ParsedCoverage};

pub(super) const FORMAT: Format = Format {
    name: "lcov",
    advice: "capture after each test with `lcov --test-name NAME`, or give a folder with a tracefile \
             for each test, named after it",
    matches: |head| {
        let first =
            head.text.split(['\r', '\n']).find(|line| !line.is_empty() && !line.starts_with('#'));
        first.is_some_and(|line| line.starts_with("TN:") || line.starts_with("SF:"))
    },
    read,
};

fn read(input: &mut dyn Read, _: &FileStart, into: &mut ParsedCoverage) -> Result<bool, String> {
    let builder = &mut into.builder;
    let mut test = Hit::Unnamed;
    let mut section = None;
    let mut names_tests = false;
    each_line(input, |line| {
        let (kind, value) = split(line, b':').unwrap_or((line, ""));
        let damaged =
            || format!("\"{line:.60}\" is not an LCOV record; collect the coverage again");
        let hit = |count: &str| match count.trim_ascii() {
            "0" => Ok(Hit::Never),
            count if count.parse::<u64>().is_ok() => Ok(test),
            // Counters overflow to negative numbers, and some tools write `1e+06`.
            count => count.parse::<f64>().map(|_| test).map_err(|_| damaged()),
        };
        match kind {
            "DA" => {
                let (number, rest) = split(value, b',').ok_or_else(damaged)?;
                let count = split(rest, b',').map_or(rest, |(count, _checksum)| count);
                let number = number.trim_ascii().parse().map_err(|_| damaged())?;
                builder.line(section.ok_or_else(damaged)?, number, hit(count)?);
            }
            "FNDA" | "FNA" => {
                let value = value.splitn(1 + usize::from(kind == "FNA"), ',').last();
                let (count, name) = value.and_then(|v| split(v, b',')).ok_or_else(damaged)?;
                if let hit @ (Hit::Test(_) | Hit::Unnamed) = hit(count)? {
                    builder.method(section.ok_or_else(damaged)?, name, [hit]);
                }
            }
            "TN" if value.trim().is_empty() => test = Hit::Unnamed,
            "TN" => (test, names_tests) = (Hit::Test(builder.test(value.trim())), true),
            "SF" | "KF" => section = Some(builder.file(value.trim())),
            "end_of_record" => section = None,
            _ => {}
        }
        Ok(())
    })?;
    match section {
        Some(_) => Err("it is cut off before end_of_record; collect the coverage again".to_owned()),
        None => Ok(names_tests),
    }
}

/// Splits text at the first `separator`. On lines this short, `str::split_once` takes longer to set
/// up than to search.
fn split(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}
