//! Formats the tables of `stats --tests`: the flaky, most failing and slowest tests, and those that
//! fail in only one variant.

use std::cmp::Reverse;

use failfirst_engine::history::{TestProfile, VariantFailures};

use crate::common::format_numbers::duration;
use crate::common::text_table::TextTable;

/// Formats the tables of notable tests, each with at most `top` rows. The table of failures in one
/// variant is left out unless the history has several variants.
pub fn notable_tests(profiles: &[TestProfile], has_variants: bool, top: usize) -> String {
    let mut tables = vec![flaky(profiles, top), failing(profiles, top), slowest(profiles, top)];
    tables.extend(has_variants.then(|| variant_specific(profiles, top)));
    tables.join("\n")
}

fn flaky(profiles: &[TestProfile], top: usize) -> String {
    let rows = ranked_by(profiles, |test| test.flaky).into_iter();
    let rows = rows.map(|test| [test.test.clone(), test.flaky.to_string(), test.runs.to_string()]);
    let title = "Flaky: failed and passed in one job, or on one commit";
    table(title, 1, ["test", "flaky", "runs"], rows, top)
}

fn failing(profiles: &[TestProfile], top: usize) -> String {
    let row = |TestProfile { test, runs, failures, verdict_changes, .. }: &TestProfile| {
        let rate = percent(*failures as f64, *runs as f64);
        [test.clone(), failures.to_string(), runs.to_string(), rate, verdict_changes.to_string()]
    };
    let rows = ranked_by(profiles, |test| test.failures).into_iter().map(row);
    table("Most failing", 1, ["test", "failures", "runs", "rate", "verdict changes"], rows, top)
}

fn slowest(profiles: &[TestProfile], top: usize) -> String {
    let all: f64 = profiles.iter().filter_map(|test| test.total_seconds).sum();
    let row = |test: &TestProfile| {
        let [mean, max] =
            [test.mean_seconds, test.max_seconds].map(|time| duration(time.unwrap_or(0.0)));
        [test.test.clone(), mean, max, percent(test.total_seconds.unwrap_or(0.0), all)]
    };
    let nanoseconds = |test: &TestProfile| (test.mean_seconds.unwrap_or(0.0) * 1e9) as usize;
    let rows = ranked_by(profiles, nanoseconds).into_iter().map(row);
    table("Slowest", 1, ["test", "mean", "longest", "of all time"], rows, top)
}

/// Formats the tests that failed in one variant of a build and passed in its others.
fn variant_specific(profiles: &[TestProfile], top: usize) -> String {
    let pairs = profiles.iter().flat_map(|test| test.variants.iter().map(move |own| (test, own)));
    let pairs: Vec<_> = pairs.collect();
    let row = |&(test, (variant, own)): &(&TestProfile, (&String, &VariantFailures))| {
        let [alone, here, elsewhere] =
            [own.alone, own.failures, test.failures - own.failures].map(|count| count.to_string());
        [test.test.clone(), variant.clone(), alone, here, elsewhere]
    };
    let rows = ranked_by(&pairs, |(_, (_, own))| own.alone).into_iter().map(row);
    let title = "Variant-specific: failed in one variant, and passed in the build's other variants";
    table(title, 2, ["test", "variant", "alone", "failures here", "elsewhere"], rows, top)
}

/// Returns the items whose amount is above zero, the greatest first.
fn ranked_by<T>(items: &[T], amount: impl Fn(&T) -> usize) -> Vec<&T> {
    let mut found: Vec<_> = items.iter().filter(|item| amount(item) > 0).collect();
    found.sort_by_key(|item| Reverse(amount(item)));
    found
}

/// Formats a titled table of the first `top` rows, and counts the rest. The first `labels` columns
/// are aligned left.
fn table<const N: usize>(
    title: &str,
    labels: usize,
    header: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
    top: usize,
) -> String {
    let count = rows.len();
    let mut grid = TextTable::new(labels, header.map(str::to_owned));
    rows.take(top).for_each(|row| grid.push_row(row));
    match count {
        0 => format!("{title}\n  none\n"),
        _ if count > top => format!("{title}\n{grid}  and {} more\n", count - top),
        _ => format!("{title}\n{grid}"),
    }
}

fn percent(part: f64, whole: f64) -> String {
    format!("{:.1}%", 100.0 * part / whole)
}
