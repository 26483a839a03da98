//! Parses TAP's test points and plans.

use crate::log::text_parsing::{parse_seconds, split_count};
use crate::{Granularity, TestResult, Verdict};

/// A line such as `not ok 2 - adds # TODO later`.
pub(super) struct TestPoint {
    pub(super) number: Option<u64>,
    pub(super) result: TestResult,
    /// Whether a dash precedes the description. tape prints none.
    pub(super) has_dash: bool,
}

impl TestPoint {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let is_failed = text.starts_with("not ");
        let rest = text.strip_prefix("not ").unwrap_or(text).strip_prefix("ok ")?;
        let (number, rest) = split_count(rest).map_or((None, rest), |(n, rest)| (Some(n), rest));
        if !rest.is_empty() && !rest.starts_with(if number.is_some() { " " } else { "- " }) {
            return None;
        }
        let dashed = rest.trim_start().strip_prefix("- ");
        let (name, directive) = split_directive(dashed.unwrap_or(rest));
        let seconds = directive.strip_prefix("time=").and_then(parse_seconds);
        let verdict = match directive.get(..4) {
            Some(word)
                if word.eq_ignore_ascii_case("skip") || word.eq_ignore_ascii_case("todo") =>
            {
                Verdict::Skipped
            }
            _ if is_failed => Verdict::Failed,
            _ => Verdict::Passed,
        };
        let (name, seconds) = split_timing(name.trim()).unwrap_or((name.trim().into(), seconds));
        let name = match number.filter(|_| name.is_empty()) {
            Some(number) => number.to_string(),
            None => name.replace("\\#", "#").replace("\\\\", "\\"),
        };
        // node-tap times its tests, whose subtests are mere assertions.
        let level =
            if directive.starts_with("time=") { Granularity::Suite } else { Granularity::Case };
        let result = TestResult::of_case("", &name, verdict, level);
        Some(Self { number, result: TestResult { seconds, ..result }, has_dash: dashed.is_some() })
    }
}

/// Splits a description from its directive. Any other text after a `#` belongs to the description.
fn split_directive(text: &str) -> (&str, &str) {
    let marks = text.match_indices('#').filter(|&(at, _)| at == 0 || text[..at].ends_with(' '));
    let mut splits = marks.map(|(at, _)| (&text[..at], text[at + 1..].trim_start()));
    let is_directive = |(_, rest): &(&str, &str)| {
        let starts =
            |word: &str| rest.get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word));
        ["skip", "todo", "time=", "timeout after "].into_iter().any(starts)
    };
    splits.find(is_directive).unwrap_or((text, ""))
}

/// Splits off the duration that changes a description from run to run: `adds in 12ms` from
/// `bats --timing`, or `Chrome 120.0 - [12 ms] - adds` from Testem.
fn split_timing(text: &str) -> Option<(String, Option<f64>)> {
    let (name, time) = match text.split_once(" ms] - ") {
        Some((before, name)) => (name, format!("{}ms", before.rsplit_once(" - [")?.1)),
        None => {
            text.strip_suffix("ms").and(text.rsplit_once(" in ")).map(|(n, t)| (n, t.into()))?
        }
    };
    Some((name.to_owned(), Some(parse_seconds(&time)?)))
}

/// Returns the number of tests in a plan such as `1..5`.
pub(super) fn plan(text: &str) -> Option<u64> {
    let (count, rest) = split_count(text.strip_prefix("1..")?)?;
    (rest.is_empty() || rest.trim_start().starts_with('#')).then_some(count)
}
