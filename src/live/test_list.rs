//! Matches the lines of a list of tests to the history's tests, and ranks them with a policy.

use std::collections::BTreeSet;

use failfirst_engine::history::{
    CurrentTests, HistoryBuilder, Names, Renumber, Test, TestId, UnorderedBuild, VariantId,
};
use failfirst_engine::prioritize::{NextJob, Orderer, RankedGroup};
use foldhash::HashMap;
use indexmap::IndexMap;
use serde::Serialize;

use super::runners::{Runner, TestLookup};
use crate::assemble::stable_name;

/// The list of tests to order, with each line resolved to tests of the history.
pub(super) struct TestList {
    pub(super) variant: VariantId,
    lines: Vec<String>,
    /// For each entry in `lines`, the history's tests that it names: one test, a suite's cases or,
    /// if the history has results only for the whole suite of a listed case, that suite.
    pub(super) groups: Vec<Vec<TestId>>,
}

/// One entry in the list of tests to order, after ranking. It names a test or a whole suite.
pub(super) struct RankedLine {
    pub(super) step: OrderedTest,
    /// The tests in the history that this list entry names: one test, or a suite's cases.
    pub(super) tests: Vec<TestId>,
    /// Whether the runner is expected to skip this entry's tests, so that they cost nothing in a
    /// budget.
    pub(super) is_skipped: bool,
    /// The name of the group, such as a file or a class, that this entry is reordered with. `None`
    /// if it is reordered alone.
    pub(super) unit_name: Option<String>,
}

/// One test in a job's order, which is a line of `order --json`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct OrderedTest {
    /// The test's name, as it was listed.
    #[serde(serialize_with = "name_of")]
    #[cfg_attr(test, schemars(with = "String"))]
    pub test: Test,
    /// False if the budget or the selection leaves the test out. Only `--explain` prints such
    /// tests.
    pub runs: bool,
    /// The estimated probability that the test fails in this job. Null if the policy makes no
    /// estimate.
    pub chance: Option<f64>,
    /// The test's expected duration. Null if no duration is known.
    pub expected_seconds: Option<f64>,
    /// Why the test has this rank or is selected, if the policy says.
    pub reason: Option<String>,
}

fn name_of<S: serde::Serializer>(test: &Test, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&test.name)
}

impl RankedLine {
    /// Whether two entries belong to the same group, such as a file or a class, that the test
    /// runner keeps together.
    pub(super) fn is_in_same_unit(&self, other: &Self) -> bool {
        self.unit_name.is_some() && self.unit_name == other.unit_name
    }
}

impl TestList {
    /// Matches each listed test name to tests in the history, and registers any new test or variant
    /// (job configuration) with `orderer`. With no `lines`, lists the tests that the variant
    /// currently has or, if it has none, those of every variant.
    pub(super) fn of(
        lines: Option<Vec<&str>>,
        variant: &str,
        orderer: &mut Orderer,
    ) -> Result<Self, UnorderedBuild> {
        let own = orderer.names().find_variant(variant).and_then(|id| orderer.current_tests(id));
        let own = own.map(|own| own.tests().to_vec()).filter(|tests| !tests.is_empty());
        let current = own.unwrap_or_else(|| orderer.all_current_tests().into_iter().collect());
        let names = orderer.names();
        let (lines, mut groups): (Vec<String>, Vec<Vec<TestId>>) = match lines {
            None => {
                let printed = names.group_by_printed_name(&current).into_iter();
                printed.map(|(name, all)| (name.to_owned(), all)).unzip()
            }
            Some(lines) => look_up(lines, names),
        };
        // A listed suite means its current cases, if it has any.
        let is_current = |test: &TestId| current.binary_search(test).is_ok();
        for group in groups.iter_mut().filter(|group| group.iter().any(is_current)) {
            group.retain(is_current);
        }

        if groups.iter().any(Vec::is_empty) || names.find_variant(variant).is_none() {
            let mut builder = HistoryBuilder::with_names(names);
            builder.variant(variant);
            for (line, _) in lines.iter().zip(&groups).filter(|(_, group)| group.is_empty()) {
                builder.test(line);
            }
            if let Some(ids) = orderer.learn(&builder.finish()?) {
                groups.iter_mut().for_each(|group| group.renumber(&ids));
            }
        }
        let names = orderer.names();
        for (line, group) in lines.iter().zip(&mut groups).filter(|(_, group)| group.is_empty()) {
            group.extend(names.find_test(line));
        }
        Ok(Self { variant: names.find_variant(variant).expect("it was added"), lines, groups })
    }

    /// Returns all the tests in the history that the list's entries name.
    pub(super) fn tests<'a>(&self, names: &'a Names) -> Vec<&'a Test> {
        self.groups.iter().flatten().map(|&test| names.test(test)).collect()
    }

    /// Returns the list's entries in the order that the policy ranks them or, if it has nothing to
    /// rank by, in their listed order.
    pub(super) fn rank(&self, orderer: &Orderer, job: &NextJob<'_>) -> Vec<RankedLine> {
        let Self { variant, lines, groups } = self;
        let mut ranked = orderer.order(job);
        if !orderer.can_order(job) {
            ranked.iter_mut().for_each(|step| step.assessment = None);
            ranked.sort_by_key(|step| step.group);
        }
        // The listed cases of one suite share its time.
        let mut sharers: HashMap<&[TestId], f64> = HashMap::default();
        groups.iter().for_each(|group| *sharers.entry(group).or_default() += 1.0);
        let is_timed = ranked.iter().any(|step| step.expected_seconds > 0.0);
        let is_idle = |own: &CurrentTests, tests: &[TestId]| tests.iter().all(|&t| own.is_idle(t));
        let line = |RankedGroup { group, expected_seconds, assessment }: RankedGroup| {
            let tests = groups[group].clone();
            let (chance, reason) = assessment.unzip();
            let step = OrderedTest {
                test: describe(&lines[group], tests[0], orderer.names()),
                runs: true,
                chance,
                expected_seconds: is_timed.then(|| expected_seconds / sharers[&tests[..]]),
                reason,
            };
            let is_skipped =
                orderer.current_tests(*variant).is_some_and(|own| is_idle(own, &tests));
            RankedLine { step, tests, is_skipped, unit_name: None }
        };
        ranked.into_iter().map(line).collect()
    }
}

/// Groups ranked tests as the runner keeps them together, such as by file or class, and ranks the
/// groups as wholes. Tests that the runner skips do not affect a group's rank, and groups with only
/// such tests go last.
pub(super) fn rank_units(
    lines: Vec<RankedLine>,
    runner: &Runner,
    orderer: &Orderer,
    job: &NextJob<'_>,
) -> Vec<RankedLine> {
    let mut units: IndexMap<String, Vec<RankedLine>> = IndexMap::new();
    for mut line in lines {
        let name = runner.unit_name(&line.step.test);
        line.unit_name = Some(name.clone());
        units.entry(name).or_default().push(line);
    }
    let active_tests = |lines: &Vec<RankedLine>| {
        let active = lines.iter().filter(|line| !line.is_skipped).flat_map(|line| &line.tests);
        active.copied().collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>()
    };
    let (mut active, idle): (Vec<_>, Vec<_>) =
        units.into_values().partition(|lines| lines.iter().any(|line| !line.is_skipped));
    if orderer.can_order(job) {
        let groups: &Vec<_> = &active.iter().map(active_tests).collect();
        let ranked = orderer.order(&NextJob { groups, ..*job });
        active = ranked.iter().map(|step| std::mem::take(&mut active[step.group])).collect();
    }
    active.into_iter().chain(idle).flatten().collect()
}

/// Finds the tests in the history that each line of a test list names. Returns the lines, and the
/// tests of each.
fn look_up(lines: Vec<&str>, names: &Names) -> (Vec<String>, Vec<Vec<TestId>>) {
    // A test that has only ever been left out is known by a list's spelling alone. Skip those, or
    // they would hide the same test's real results.
    let printed = names.tests().filter(|(_, test)| test.suite.is_some() || test.case.is_some());
    let (ids, tests): (Vec<TestId>, Vec<&Test>) = printed.unzip();
    let lookup = TestLookup::new(&tests);
    let find =
        |line: &str| lookup.find(&stable_name(line)).into_iter().map(|index| ids[index]).collect();
    lines.into_iter().map(|line| (line.to_owned(), find(line))).unzip()
}

/// Returns the [`Test`] to pass to a runner for a line of a test list, given the `first` test in
/// the history that the line matches. A listed suite is passed whole, so that its new cases run
/// too.
fn describe(line: &str, first: TestId, names: &Names) -> Test {
    match names.test(first) {
        test if test.name == line || test.printed_name() == line => test.as_printed(),
        test if test.suite.as_deref() == Some(line) => {
            Test { name: line.to_owned(), case: None, ..test.clone() }
        }
        _ => Test::named(line),
    }
}
