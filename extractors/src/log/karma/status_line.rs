//! Parses the lines of Karma that start with a browser's name.

use crate::Totals;
use crate::log::suite_headings::MAX_TITLE_BYTES;
use crate::log::text_parsing::{FastSplit, split_count};

/// A browser's progress, as in `Executed 4 of 5 (2 FAILED) (skipped 1) (0.017 secs / 0.009 secs)`.
#[derive(Clone, Copy)]
pub(super) struct Status {
    pub(super) total: Totals,
    /// Whether the browser has stopped. Until then, the first duration is 0.
    pub(super) is_final: bool,
    pub(super) ran_all: bool,
    pub(super) has_error: bool,
    pub(super) is_disconnected: bool,
}

impl Status {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (executed, rest) = split_count(text.strip_prefix(": Executed ")?)?;
        let (planned, rest) = split_count(rest.strip_prefix(" of ")?)?;
        let (remarks, durations) = rest.strip_suffix(')')?.cut_last(" (")?;
        // A line that is cut short can end in another parenthesis.
        durations.cut(" / ")?;
        let counts = || remarks.split('(').skip(1);
        let failed = counts().find_map(|part| split_count(part)).map_or(0, |(count, _)| count);
        let skips = counts().find_map(|part| split_count(part.strip_prefix("skipped ")?));
        let skipped = skips.map_or(0, |(count, _)| count);
        let has_error = remarks.contains(" ERROR");
        let is_disconnected = remarks.contains(" DISCONNECTED");
        Some(Self {
            total: Totals { tests: executed + skipped, failed, skipped },
            is_final: !durations.starts_with("0 secs /"),
            ran_all: executed + skipped >= planned,
            has_error,
            is_disconnected,
        })
    }
}

/// Splits a line after a browser's full name, such as `Chrome Headless 120.0 (Linux x86_64)`.
pub(super) fn split_browser(text: &str) -> Option<(&str, &str)> {
    let end = text.find(')').filter(|&end| end < MAX_TITLE_BYTES)?;
    let (name, _) = text[..end].cut(" (")?;
    let (_, version) = name.rsplit_once(' ')?;
    let is_browser =
        name.starts_with(char::is_alphabetic) && version.starts_with(|c: char| c.is_ascii_digit());
    is_browser.then(|| text.split_at(end + 1))
}

/// Returns a browser's name without its version and system, so that it survives an update.
pub(super) fn short_name(browser: &str) -> &str {
    let name = browser.cut(" (").map_or(browser, |(name, _)| name);
    name.rsplit_once(' ').map_or(name, |(name, _)| name)
}
