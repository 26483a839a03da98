//! Parses the closing totals of runners whose other output is not read.

use super::suite_headings::truncate_name;
use super::text_parsing::{Counts, FastSplit, parse_seconds, split_count};
use super::{Format, Interest, Line, Output, Parser, Trigger};
use crate::{Granularity, TestResult, Totals};

pub(super) const FORMAT: Format = Format {
    name: "totals",
    runner: "",
    triggers: &[
        Trigger::Prefix(&["All "]),
        Trigger::AfterNumber(&[" out of "]),
        Trigger::Suffix(&[" test cases", " assertions)"]),
    ],
    parser: || Box::new(TotalsOnly),
};

/// A run's total, and its suite if it is of one suite.
type Total<'a> = Option<(Totals, Option<&'a str>)>;

type ParseTotal = fn(&str) -> Total<'_>;

/// The name of each runner and its format, with the function that parses its total.
const RUNNERS: &[(&str, ParseTotal)] =
    &[("common-test", common_test), ("tasty", tasty), ("pest", pest)];

struct TotalsOnly;

impl Parser for TotalsOnly {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        for &(runner, parse) in RUNNERS {
            let Some((total, suite)) = parse(line.text.trim_start()) else { continue };
            let result = |suite| {
                TestResult::of_suite(truncate_name(suite).into(), total, Granularity::Suite)
            };
            out.add_run(
                runner,
                suite.map(result).into_iter().collect(),
                Some((total, line.number)),
                None,
            );
            out.job.runners.push(runner.to_owned());
        }
        Interest::Triggers
    }

    fn finish(self: Box<Self>, _: &mut Output) {}
}

/// Parses Erlang's `Testing shop.cart_SUITE: TEST COMPLETE, 5 ok, 1 failed of 6 test cases`.
fn common_test(text: &str) -> Total<'_> {
    let (name, rest) = text.cut("Testing ")?.1.cut(": TEST COMPLETE, ")?;
    let counts = Counts::before_labels(rest.cut(" of ")?.0);
    let total = counts.totals(&["ok", "failed", "skipped"], &["failed"], &["skipped"]);
    Some((total, name.split('.').find(|part| part.ends_with("_SUITE"))))
}

/// Parses Haskell's `All 6 tests passed (0.12s)` or `1 out of 6 tests failed (0.12s)`.
fn tasty(text: &str) -> Total<'_> {
    let (counts, time) = text.strip_suffix("s)")?.cut_last(" (")?;
    parse_seconds(&format!("{time}s")).filter(|_| time.contains('.'))?;
    let (failed, rest) = match counts.strip_prefix("All ") {
        Some(rest) => (0, rest.strip_suffix(" tests passed")?),
        None => split_count(counts.strip_suffix(" tests failed")?)?,
    };
    let tests = rest.trim_start_matches(" out of ").parse::<u32>().ok()?.into();
    Some((Totals { tests, failed, skipped: 0 }, None))
}

/// Parses `Tests: 1 failed, 5 passed (9 assertions)`, from Pest and from Laravel's `artisan test`.
fn pest(text: &str) -> Total<'_> {
    let counts = Counts::before_labels(text.strip_prefix("Tests:  ")?.cut_last(" (")?.0);
    let passed =
        counts.sum(&["passed", "risky", "deprecated", "warning", "warnings", "notice", "notices"]);
    let skipped = counts.sum(&["skipped", "incomplete", "todo", "todos"]);
    let failed = counts.sum(&["failed"]);
    Some((Totals { tests: passed + failed + skipped, failed, skipped }, None))
}
