//! Parses the output of NUnit's console runners. `v2` and `v3` read the two layouts into one
//! [`Run`].
//!
//! The runners list failed and skipped tests, and name the others only when asked for labels. Most
//! labels carry no verdict: a labelled test passed if the closing lists are complete and leave it
//! out. No durations are printed.

mod v2;
mod v3;

use foldhash::HashSet;

pub(super) use v2::FORMAT as V2;
pub(super) use v3::FORMAT as V3;

use super::{ClosingTotal, Output, Test, TestList, pattern};
use crate::{FailureKind, Verdict, dotnet_result_parsing};

/// One run of an NUnit console runner.
#[derive(Default)]
struct Run {
    /// Whether the runner has gone past its banner, which it also prints for `--version`.
    has_begun: bool,
    tests: TestList,
    /// Whether NUnit prints a label, a line with the test's name, for every test, and not only for
    /// those that print something.
    labels_every_test: bool,
    /// The set-up and tear-down failures. The list does not say whether each is a fixture's or a
    /// test's.
    fixture_failures: Vec<FixtureFailure>,
    /// Whether the message or trace of the test that was listed last is being printed.
    in_failure: bool,
    closing: ClosingTotal,
}

struct FixtureFailure {
    name: String,
    in_set_up: bool,
    line: u64,
}

impl Run {
    fn label(&mut self, name: &str, line: u64) {
        if self.tests.find(name).is_none() {
            self.tests.add(name, None, line);
        }
    }

    /// Reads an entry of a closing list, such as `2) Test Error : Shop.CartTests.Removes`.
    fn read_listed(&mut self, text: &str, line: u64) {
        let entry = pattern!(r"^ *[0-9]+(?<part>-[0-9]+)?\) (?<status>[A-Za-z ]+) : (?<name>.+)");
        let Some(found) = entry.captures(text) else {
            self.in_failure &= !matches!(text, "Run Settings" | "Tests Not Run:");
            if self.in_failure
                && let Some(test) = self.tests.just_failed()
            {
                test.failure_text().line(text);
            }
            return;
        };
        self.in_failure = false;
        let status = &found["status"];
        let name = &found["name"];
        let in_set_up = status.starts_with("SetUp");
        if in_set_up || status.starts_with("TearDown") {
            self.fixture_failures.push(FixtureFailure { name: name.to_owned(), in_set_up, line });
        } else if let Some(verdict) = verdict_of(status) {
            // Each failed assertion of a test has an entry, as `2-1)` and `2-2)`.
            if found.name("part").is_none_or(|part| part.as_str() == "-1") {
                let test = self.tests.merge_list_entry(name, verdict, line);
                self.in_failure = verdict == Verdict::Failed;
                if self.in_failure {
                    test.failure_text().set_kind(kind_of(status));
                }
            }
        }
    }

    fn finish(mut self, format: &'static str, out: &mut Output) {
        if !self.has_begun && self.tests.is_empty() && self.closing.is_none() {
            return;
        }
        // A fixture, namespace or assembly can be labelled and listed as its tests are.
        let parents: HashSet<String> =
            self.tests.iter().flat_map(|test| ancestors(&test.name)).map(str::to_owned).collect();
        let is_parent = |name: &str| parents.contains(name) || name.ends_with(".dll");
        self.resolve_fixture_failures(is_parent, out);
        self.tests.retain(|test| !is_parent(&test.name));

        if self.closing.is_none() {
            out.cut_off("NUnit");
        }
        let unlisted = self.closing.and_then(|(total, _)| {
            let all_named = self.labels_every_test || self.tests.len() as u64 >= total.tests;
            let failures_named = self.tests.count(Verdict::Failed) >= total.failed;
            (all_named && failures_named).then_some(Verdict::Passed)
        });
        let known = |test: &Test| {
            let mut result = dotnet_result_parsing::result(&test.name, test.verdict.or(unlisted)?);
            test.failure.iter().for_each(|failure| failure.add_to(&mut result, None));
            Some(result)
        };
        let results = self.tests.iter().filter_map(known).collect();
        out.add_run(format, results, self.closing, None);
    }

    /// Attributes each set-up or tear-down failure to a test or to a fixture. The tests of a
    /// fixture whose set-up failed have failed.
    fn resolve_fixture_failures(&mut self, is_parent: impl Fn(&str) -> bool, out: &mut Output) {
        let counted = self.closing.map_or(0, |(total, _)| total.failed);
        let mut unnamed = counted.saturating_sub(self.tests.count(Verdict::Failed));
        let mut never_set_up = HashSet::default();
        for FixtureFailure { name, in_set_up, line } in std::mem::take(&mut self.fixture_failures) {
            if !is_parent(&name) && (self.tests.find(&name).is_some() || unnamed > 0) {
                self.tests
                    .merge_mention(&name, Verdict::Failed, line)
                    .failure_text()
                    .set_kind(FailureKind::Setup);
                unnamed = unnamed.saturating_sub(1);
                continue;
            }
            let stage = if in_set_up { "set-up" } else { "tear-down" };
            out.suite_failure(line, &format!("the {stage} of {name} failed"));
            never_set_up.extend(in_set_up.then_some(name));
        }
        for test in self.tests.iter_mut() {
            if test.verdict.is_none()
                && ancestors(&test.name).any(|parent| never_set_up.contains(parent))
            {
                test.verdict = Some(Verdict::Failed);
                test.failure_text().set_kind(FailureKind::Setup);
            }
        }
    }
}

/// Returns the namespaces and classes around a test: `A` and `A.B` for `A.B.Test(1.5)`.
fn ancestors(name: &str) -> impl Iterator<Item = &str> {
    const DEEPEST: usize = 32;
    let path = name.rfind('(').filter(|_| name.ends_with(')')).map_or(name, |open| &name[..open]);
    path.match_indices('.').take(DEEPEST).map(|(dot, _)| &name[..dot])
}

/// Returns the kind of failure that the status of a failed test stands for.
fn kind_of(status: &str) -> FailureKind {
    match status {
        "Failed" | "Test Failure" => FailureKind::Assertion,
        "Parent Failure" | "Invalid" | "NotRunnable" => FailureKind::Setup,
        _ => FailureKind::Error,
    }
}

fn verdict_of(status: &str) -> Option<Verdict> {
    match status.rsplit(' ').next()? {
        "Passed" | "Warning" => Some(Verdict::Passed),
        "Failed" | "Failure" | "Error" => Some(Verdict::Failed),
        "Invalid" | "NotRunnable" | "Cancelled" => Some(Verdict::Failed),
        "Ignored" | "Explicit" | "Skipped" | "Inconclusive" => Some(Verdict::Skipped),
        _ => None,
    }
}
