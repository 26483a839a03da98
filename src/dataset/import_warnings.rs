//! Warnings about what is valid in an imported dataset, but may not be what its author meant.

use std::fmt::Display;

use failfirst_engine::history::{BuildId, History, TestId, order_builds};
use foldhash::HashMap;

/// Detects a row of totals at the end of an imported spreadsheet. If builds and tests are named by
/// numbers, such a row parses like a test result.
#[derive(Default)]
pub(super) struct TotalsRow {
    rows: usize,
    seconds: f64,
    /// The highest build id and test id in the rows so far. Ids are assigned in rising order as a
    /// file is read, so a higher one means a build or test that was not seen before.
    newest: Option<(BuildId, TestId)>,
    /// Whether the latest row looks like a row of totals: it has a new build, a new test, and the
    /// sum of the earlier durations.
    is_last: bool,
}

impl TotalsRow {
    /// Records the next row's build, test and duration, and notes whether it looks like a row of
    /// totals.
    pub(super) fn add(&mut self, build: BuildId, test: TestId, seconds: f64) {
        let (newest_build, newest_test) = self.newest.unwrap_or((build, test));
        let is_sum = seconds > 0.0 && (seconds - self.seconds).abs() <= seconds * 1e-4;
        self.is_last = self.rows > 2 && is_sum && build > newest_build && test > newest_test;
        self.newest = Some((build.max(newest_build), test.max(newest_test)));
        self.seconds += seconds;
        self.rows += 1;
    }

    /// Returns a warning if the last row looks like a total.
    pub(super) fn warning(&self) -> Option<&'static str> {
        self.is_last.then_some("the last row is read as a result, but its duration is the sum of the others; remove it if it is a total")
    }
}

/// Returns a warning if builds with no number in their names have the same start time, which makes
/// their order a guess. Such builds are ordered by time, and a spreadsheet often drops a time's
/// seconds.
pub(super) fn tied_builds(history: &History) -> Option<String> {
    let starts = history.build_starts();
    let names: Vec<_> = starts.iter().map(|&(name, _)| (name, None)).collect();
    let unnumbered = order_builds(&names).1;
    let pairs = unnumbered.windows(2).map(|pair| (starts[pair[0]], starts[pair[1]]));
    let mut ties = pairs.filter(|((_, one), (_, other))| one == other);
    let ((one, _), (other, _)) = ties.next()?;
    let builds = name_pair(one, other, ties.count());
    Some(format!("builds {builds} have the same start and no number, so their order is a guess"))
}

/// Returns warnings about variants or tests whose names look alike. Names are compared exactly, so
/// a pasted no-break space makes another test or variant.
pub(super) fn lookalikes(history: &History) -> impl Iterator<Item = String> {
    let variants = history.variants().map(|variant| history.variant_name(variant));
    let tests = history.tests().iter().map(|test| test.name.as_str());
    // Tests often differ in letter case alone, and on purpose.
    let variants = lookalikes_among("variants", variants, str::to_lowercase);
    variants.into_iter().chain(lookalikes_among("tests", tests, str::to_owned))
}

/// Returns a warning if two names are equal once their spaces are normalized and `fold` is applied.
fn lookalikes_among<'a>(
    kind: &str,
    names: impl Iterator<Item = &'a str>,
    fold: fn(&str) -> String,
) -> Option<String> {
    let is_unusual_space = |c: char| c.is_whitespace() && !c.is_ascii();
    let mut seen = HashMap::default();
    let mut pairs = names.filter_map(|name| {
        Some((seen.insert(fold(&name.trim().replace(is_unusual_space, " ")), name)?, name))
    });
    let (one, other) = pairs.next()?;
    let names = name_pair(one.escape_default(), other.escape_default(), pairs.count());
    Some(format!("the {kind} {names} look alike, but are spelled differently and so kept apart"))
}

/// Formats two names for a warning as `"a" and "b"`, followed by `(and 3 more)` if there are `more`
/// such pairs.
fn name_pair(one: impl Display, other: impl Display, more: usize) -> String {
    let more = if more == 0 { String::new() } else { format!(" (and {more} more)") };
    format!("\"{one}\" and \"{other}\"{more}")
}
