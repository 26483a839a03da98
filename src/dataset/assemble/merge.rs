//! Turns what a job's shards and attempts printed into one result for each test.
//!
//! A repeat of the same case or suite keeps its greatest duration and failures. Different cases,
//! and the parts of a suite that different shards ran, add up.

use std::hash::Hash;

use failfirst_extractors::{Granularity, TestResult as Printed, Verdict};
use indexmap::IndexMap;

use crate::history::{Builder, TestResult, test_name};

pub(super) struct Merger {
    granularity: Option<Granularity>,
    parts: Distinct<(String, Part)>,
}

/// A result for each key, in the order first seen.
type Distinct<K> = IndexMap<K, Printed, foldhash::fast::RandomState>;

fn distinct<K>(results: usize) -> Distinct<K> {
    Distinct::with_capacity_and_hasher(results, Default::default())
}

fn add<K: Eq + Hash>(
    all: &mut Distinct<K>,
    key: K,
    result: Printed,
    combine: fn(&mut Printed, &Printed),
) {
    all.entry(key).and_modify(|first| combine(first, &result)).or_insert(result);
}

#[derive(PartialEq, Eq, Hash)]
enum Part {
    Case(String),
    Suite { shard: Option<String> },
}

/// One test's result, at the chosen level.
pub(super) struct Merged {
    name: String,
    result: Printed,
}

impl Merger {
    pub(super) fn new(granularity: Option<Granularity>) -> Self {
        Self { granularity, parts: distinct(0) }
    }

    pub(super) fn add(&mut self, results: Vec<Printed>, shard: Option<&str>) {
        self.parts.reserve(results.len());
        for result in results {
            let part = result
                .case
                .clone()
                .map_or_else(|| Part::Suite { shard: shard.map(str::to_owned) }, Part::Case);
            add(&mut self.parts, (result.suite.clone(), part), result, take_greatest);
        }
    }

    /// Takes in a run that is no retry of these. A test that failed in either has failed, but is not
    /// flaky for having passed in the other.
    pub(super) fn add_separate_run(&mut self, other: Self) {
        if self.parts.is_empty() {
            return self.parts = other.parts;
        }
        for (key, result) in other.parts {
            add(&mut self.parts, key, result, |first, other| {
                let flaky = first.flaky || other.flaky;
                take_greatest(first, other);
                first.flaky = flaky;
            });
        }
    }

    pub(super) fn finish(self) -> Vec<Merged> {
        // Whole suites and cases are summed apart. If one attempt printed a suite whole and another
        // printed its cases, the two sums are a repeat.
        let mut sums = distinct(self.parts.len());
        for mut part in self.parts.into_values() {
            let printed_whole = part.case.is_none();
            let name = name_at_level(&mut part, self.granularity);
            add(&mut sums, (name, printed_whole), part, add_up);
        }
        let mut tests = distinct(sums.len());
        for ((name, _), sum) in sums {
            add(&mut tests, name, sum, take_greatest);
        }
        tests.into_iter().map(|(name, result)| Merged { name, result }).collect()
    }
}

impl Merged {
    pub(super) fn intern(self, builder: &mut Builder) -> TestResult {
        let Printed { module, suite, case, verdict, seconds, failures, flaky, .. } = self.result;
        let count = Some(self.result.count).filter(|_| !self.result.uncounted);
        let (test, details) = builder.test(&self.name);
        let clean =
            |text: Option<String>| text.as_deref().map(printable).filter(|text| !text.is_empty());
        details.suite = details.suite.take().or_else(|| clean(Some(suite)));
        details.case = details.case.take().or_else(|| clean(case));
        details.module = details.module.take().or_else(|| clean(module));
        // Sums of decimals pick up noise, and no runner measures below a nanosecond.
        let seconds = seconds.map(|seconds| (seconds * 1e9).round() / 1e9);
        let mut result =
            TestResult::new(test, verdict).with_seconds(seconds).with_counts(count, Some(failures));
        result.flaky = flaky;
        result
    }
}

/// The name of the test that `part` belongs to. At the level of suites, its case is dropped.
fn name_at_level(part: &mut Printed, granularity: Option<Granularity>) -> String {
    let whole = granularity.unwrap_or(part.granularity) == Granularity::Suite
        && !part.suite.trim().is_empty();
    part.case.take_if(|case| whole || case.trim().is_empty());
    printable(&match &part.case {
        None => part.suite.clone(),
        Some(case) => test_name::join(&part.suite, case),
    })
}

/// A name must fit on one line of an order, and survive a trip through CSV.
pub(super) fn printable(name: &str) -> String {
    if name.bytes().fold(true, |all, byte| all & (b' '..=b'~').contains(&byte)) {
        return name.trim().to_owned();
    }
    let mut printable = String::with_capacity(name.len());
    for c in name.trim().chars() {
        if c.is_control() { printable.extend(c.escape_default()) } else { printable.push(c) }
    }
    printable
}

fn take_greatest(first: &mut Printed, repeat: &Printed) {
    let verdicts = [first.verdict, repeat.verdict];
    first.flaky |=
        repeat.flaky || verdicts.contains(&Verdict::Passed) && verdicts.contains(&Verdict::Failed);
    first.verdict = first.verdict.max(repeat.verdict);
    first.seconds = first.seconds.into_iter().chain(repeat.seconds).reduce(f64::max);
    first.count = first.count.max(repeat.count);
    first.failures = first.failures.max(repeat.failures);
}

fn add_up(sum: &mut Printed, part: &Printed) {
    // A part that ran for an unknown time leaves the sum unknown. A skipped one took none.
    let spent = |part: &Printed| part.seconds.or((part.verdict == Verdict::Skipped).then_some(0.0));
    let any_known = sum.seconds.or(part.seconds).is_some();
    sum.seconds = spent(sum).zip(spent(part)).map(|(one, other)| one + other).filter(|_| any_known);
    sum.flaky |= part.flaky;
    sum.uncounted |= part.uncounted;
    sum.verdict = sum.verdict.max(part.verdict);
    sum.count += part.count;
    sum.failures += part.failures;
}
