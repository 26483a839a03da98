//! Parses the single lines of Vitest's output.

use crate::Verdict::{self, Failed, Passed, Skipped};
use crate::log::suite_headings::truncate_name;
use crate::log::text_parsing::{Counts, FastSplit, parse_seconds, split_count, split_mark};
use crate::{Granularity, TestResult, Totals};

const MARKS: &[(char, Verdict)] =
    &[('✓', Passed), ('√', Passed), ('×', Failed), ('❯', Failed), ('↓', Skipped), ('□', Skipped)];

/// Parses the result of a file, `✓ test/cart.test.js (4 tests | 1 skipped) 361ms`, or of a case,
/// `× test/cart.test.js > Cart > adds 6ms`.
pub(super) fn result(text: &str) -> Option<TestResult> {
    let (verdict, rest) = split_mark(text, MARKS)?;
    let (rest, was_retried) = without_remarks(rest);
    let timed = rest.rsplit_once(' ').filter(|(_, time)| time.ends_with("ms"));
    let seconds = timed.and_then(|(_, time)| parse_seconds(time));
    let rest = timed.filter(|_| seconds.is_some()).map_or(rest, |(rest, _)| rest.trim_end());
    let result = if rest.contains(" > ") {
        named(rest, verdict).filter(|_| !text.starts_with('❯'))?
    } else {
        let (names, counts) = rest.strip_suffix(')')?.cut_last(" (")?;
        let TestResult { module, suite, .. } = named(names, verdict)?;
        let counts = total_of_parts(counts, &["test", "tests"])?;
        TestResult { module, ..TestResult::of_suite(suite, counts, Granularity::Case) }
    };
    Some(TestResult { seconds, flaky: was_retried && verdict == Passed, ..result })
}

/// Strips what can follow a result's duration, and returns whether the test was retried.
fn without_remarks(text: &str) -> (&str, bool) {
    let heap = text.strip_suffix(" MB heap used").and_then(|rest| rest.rsplit_once(' '));
    let text = heap.map_or(text, |(rest, _)| rest);
    let before =
        |remark| text.cut_last(remark).filter(|_| text.ends_with(')')).map(|(rest, _)| rest);
    let retried = before(" (retry x");
    (retried.or_else(|| before(" (repeat x")).unwrap_or(text), retried.is_some())
}

/// Builds a result from `|project| test/cart.test.js > Cart > adds`, in which the project and the
/// titles are optional. In colour, spaces stand in for the bars.
pub(super) fn named(text: &str, verdict: Verdict) -> Option<TestResult> {
    let (place, titles) = text.cut(" > ").unwrap_or((text, ""));
    let labelled = match place.as_bytes().first()? {
        b'|' => place[1..].cut("| "),
        b'[' => place[1..].cut("] "),
        b' ' => place[1..].split_once("  "),
        _ => None,
    };
    let path = labelled.map_or(place, |(_, path)| path).trim();
    let path = path.strip_prefix("TS  ").unwrap_or(path);
    // `includeTaskLocation` adds a line and column.
    let path = path.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    path.rsplit_once('.')
        .filter(|(_, extension)| extension.bytes().all(|b| b.is_ascii_lowercase()))?;
    let module = labelled.map(|(project, _)| truncate_name(project).to_owned());
    let path = truncate_name(path).replace('\\', "/");
    Some(TestResult { module, ..TestResult::of_case(&path, titles, verdict, Granularity::Case) })
}

/// Parses the counts after `Tests`, such as `4 failed | 6 passed (13)`. Also returns whether some
/// of the collected tests never ended.
pub(super) fn total(text: &str) -> Option<(Totals, bool)> {
    if text == "no tests" {
        return Some((Totals::default(), false));
    }
    let (parts, collected) = text.strip_suffix(')')?.cut_last("(")?;
    let total = total_of_parts(parts, &["failed", "passed", "expected fail", "skipped", "todo"]);
    let total = total.unwrap_or_default();
    Some((total, total.tests < split_count(collected)?.0))
}

/// Parses counts between bars, of which those with a label in `all` add up to the number of tests.
fn total_of_parts(text: &str, all: &[&str]) -> Option<Totals> {
    let text = text.replace('|', ",");
    let counts = Counts::before_labels(&text);
    counts.has(all).then(|| counts.totals(all, &["failed"], &["skipped", "todo"]))
}
