//! Tests that each feature has its defined value, and that none depends on the results of its own
//! or a later build.

use std::collections::BTreeMap;

use failfirst::testing::write_features;
use failfirst_engine::features::{FEATURES, STUDY_FEATURES};
use failfirst_engine::history::{Change, HistoryBuilder, TestResult, Verdict};
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::with_changes;
use crate::support::*;

const HOUR: i64 = 3600;

/// For each variant and test: whether the test failed, and its duration in tenths of a second.
type Jobs = BTreeMap<u8, BTreeMap<u8, (bool, Option<u8>)>>;

#[derive(Clone, Debug)]
struct Build {
    /// The hours since the previous build, and an error in hours that is added to this build's date
    /// alone, to put dates out of order. `None` if the build has no date.
    date: Option<(i64, i64)>,
    files: Option<Vec<u8>>,
    jobs: Jobs,
}

fn builds(count: std::ops::Range<usize>, dated: f64) -> impl Strategy<Value = Vec<Build>> {
    let result = (prop::bool::weighted(0.3), prop::option::weighted(0.8, 0..30_u8));
    let jobs = prop::collection::btree_map(
        0..2_u8,
        prop::collection::btree_map(0..5_u8, result, 1..5),
        1..3,
    );
    let date = ((0..12_i64).prop_map(|n| n * 12), prop_oneof![9 => Just(0), 1 => 0..4000_i64]);
    let date = (0.0..1.0, date).prop_map(move |(draw, date)| (draw < dated).then_some(date));
    let build = (date, prop::option::of(prop::collection::vec(0..5_u8, 0..3)), jobs);
    prop::collection::vec(build.prop_map(|(date, files, jobs)| Build { date, files, jobs }), count)
}

/// Returns each build's date, in hours.
fn dates(builds: &[Build]) -> Vec<Option<i64>> {
    let mut now = 0;
    let mut date = |(gap, delay)| {
        now += gap;
        now + delay
    };
    builds.iter().map(|build| build.date.map(&mut date)).collect()
}

fn rows(builds: &[Build]) -> Vec<Row> {
    let mut builder = HistoryBuilder::default();
    for (number, (Build { files, jobs, .. }, date)) in builds.iter().zip(dates(builds)).enumerate()
    {
        let (build, details) = builder.build(&number.to_string());
        details.created_at = date.map(|hours| Timestamp::from_second(hours * HOUR).unwrap());
        let paths = |files: &Vec<u8>| {
            Change::from_paths(files.iter().map(|file| format!("tests/test_m{file}.py")))
        };
        details.change = files.as_ref().map(paths);
        for (variant, results) in jobs {
            for (test, &(failed, tenths)) in results {
                let test = builder.test(&format!("tests.test_m{test}")).0;
                let variant = builder.variant(&variant.to_string());
                let result =
                    TestResult::new(test, if failed { Verdict::Failed } else { Verdict::Passed });
                builder
                    .job(build, variant)
                    .add(result.with_seconds(tenths.map(|n| f64::from(n) / 10.0)), None);
            }
        }
    }
    let sandbox = Sandbox::new();
    write_features(&builder.finish().unwrap(), "", &sandbox.path("f.csv"), &Default::default())
        .unwrap();
    sandbox.rows("f.csv")
}

fn number(row: &Row, column: &str) -> Option<f64> {
    row[column].parse().ok()
}

fn assert_close(row: &Row, column: &str, expected: Option<f64>) {
    let got = number(row, column);
    let is_close =
        got.zip(expected).map_or(got == expected, |(one, other)| (one - other).abs() < 1e-9);
    assert!(is_close, "{column} should be {expected:?} in {row:?}");
}

/// Checks a row's seven features over the last `length` days (or builds, if there are no dates), by
/// recomputing them naively from the earlier builds.
fn check_window(row: &Row, builds: &[Build], length: i64) {
    let [build, variant] = ["build", "variant"].map(|column| row[column].parse::<usize>().unwrap());
    let test: u8 = row["test"].trim_start_matches("tests.test_m").parse().unwrap();
    let mut cycles = Vec::new();
    let mut date = None;
    let mut failed_before = None;
    for (build, own_date) in builds[..=build].iter().zip(dates(builds)) {
        let Some(results) = build.jobs.get(&(variant as u8)) else { continue };
        date = own_date.or(date);
        let run = results.get(&test).map(|&(failed, tenths)| {
            (
                failed,
                failed_before.replace(failed) == Some(!failed),
                tenths.map(|n| f64::from(n) / 10.0),
            )
        });
        cycles.push((date, run));
    }
    let is_within = |&(&(then, _), age): &(&(Option<i64>, _), i64)| match date {
        Some(now) => then.is_some_and(|then| now - then <= 24 * length),
        None => age <= length,
    };
    let window = cycles.iter().rev().zip(0..).skip(1).take_while(is_within);
    let runs: Vec<_> = window.filter_map(|(&(_, run), age)| Some((age as f64, run?))).collect();
    let mean = |values: Vec<f64>| {
        (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
    };
    let seconds: Vec<_> = runs.iter().filter_map(|(_, run)| run.2).collect();
    for (stem, expected) in [
        ("age", runs.last().map(|&(age, _)| age)),
        ("last_fail_age", runs.iter().find(|(_, run)| run.0).map(|&(age, _)| age)),
        ("last_transition_age", runs.iter().find(|(_, run)| run.1).map(|&(age, _)| age)),
        ("max_execution_time", seconds.iter().copied().reduce(f64::max)),
        ("avg_execution_time", mean(seconds)),
        ("fail_rate", mean(runs.iter().map(|(_, run)| f64::from(run.0)).collect())),
        ("transition_rate", mean(runs.iter().map(|(_, run)| f64::from(run.1)).collect())),
    ] {
        assert_close(row, &format!("{stem}_{length}d"), expected);
    }
}

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn changing_or_removing_later_builds_never_changes_a_row(
        earlier in prop_oneof![builds(1..20, 0.0), builds(1..20, 0.9)],
        later in builds(1..10, 0.9),
        other_later in builds(1..10, 0.5),
    ) {
        let features = |builds: &[Build], count: usize| {
            let of_row = |row: &Row| FEATURES.map(|feature| row[feature.name].clone());
            rows(builds).iter().take(count).map(of_row).collect::<Vec<_>>()
        };
        let alone = features(&earlier, usize::MAX);
        prop_assert_eq!(&alone, &features(&[&earlier[..], &later].concat(), alone.len()));

        // Changing the results of the row's own build, in any variant, must not change it either.
        let mut changed = earlier.clone();
        let results = changed.last_mut().unwrap().jobs.values_mut().flat_map(BTreeMap::values_mut);
        results.for_each(|(failed, tenths)| (*failed, *tenths) = (!*failed, Some(99)));
        prop_assert_eq!(&alone, &features(&[changed, other_later].concat(), alone.len()));
    }
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// Checks the features over the last 10, 30 and 90 days against a naive recomputation. The
    /// histories are long enough for old results to be forgotten, and have dates that are missing
    /// or out of order.
    #[test]
    fn the_windows_match_a_walk_over_the_whole_past(
        builds in prop_oneof![builds(150..200, 0.0), builds(150..200, 0.02), builds(150..200, 0.9)],
    ) {
        for row in rows(&builds) {
            [10, 30, 90].into_iter().for_each(|length| check_window(&row, &builds, length));
        }
    }
}

/// Checks the 25 features taken from a published study against the values that
/// `tests/features/expected.py` computed with pandas and scikit-learn.
#[test]
fn the_study_s_features_match_those_of_pandas_and_scikit_learn() {
    let sandbox = Sandbox::new();
    sandbox.run("export ~/tests/features/history.csv --format features --out f.csv");
    let rows = sandbox.rows("f.csv");
    let expected = sandbox.rows(&in_repository("tests/features/expected.csv"));
    assert_eq!(rows.len(), expected.len());
    for (row, expected) in rows.iter().zip(&expected) {
        assert!(["build", "variant", "test"].iter().all(|&key| row[key] == expected[key]));
        for feature in &FEATURES[..STUDY_FEATURES] {
            assert_close(row, feature.name, number(expected, feature.name));
        }
    }
}

#[test]
fn the_whole_past_and_the_other_variants() {
    let builds = history(&["x:A! y:A! z:A", "x:A y:A!", "x:B", "x:A x:B y:A z:B"]);
    let columns = "build variant test runs fail_rate last_fail_age last_run_age streak other_variants_last_failed other_variants_fail_rate";
    assert_eq!(
        Sandbox::new().features(&builds, columns)[3..],
        [
            "2 x A 1 1 1 1 1 0.5 0.5",
            "2 y A 1 1 1 1 1 0.5 0.5",
            "3 x B 0      ",
            "4 x A 2 0.5 3 2 1 1 0.6666666666666666",
            "4 x B 1 0  1 1  ",
            "4 y A 2 1 1 1 2 0 0.3333333333333333",
            "4 z B 0     0 0",
        ]
    );
    let rates = Sandbox::new().features(&history(&["A!", "A", "A"]), "recent_fail_rate");
    assert!((rates[2].parse::<f64>().unwrap() - 1.0 / (1.0 + 2_f64.powf(0.25))).abs() < 1e-12);
}

#[test]
fn a_file_s_past_follows_its_renames_and_leaves_out_sweeping_changes() {
    let sweep: String = (0..101).map(|file| format!("f{file} ")).collect();
    let builds = history(&["A", "A!", "A!", "A", "A", "A!", "A", "A"]);
    let changes = ["a", "a b", "a", "?", "a>c", &format!("{sweep} c"), "+d c", "f1"];
    let columns = "fail_rate_with_files break_rate_with_files changed_files changed_lines";
    let thirds = "0.6666666666666666 0.3333333333333333 1 0";
    assert_eq!(
        Sandbox::new().features(&with_changes(&builds, &changes), columns),
        [
            "  1 2",
            "0 0 2 4",
            "0.5 0.5 1 2",
            "   ",
            thirds,
            "0.5 0.25 102 204",
            "0.5 0.25 2 7",
            "  1 2"
        ]
    );
}

/// Checks that `feature:by=NAME` sorts tests by the exported column of that name, which shows that
/// a replay sees exactly the feature values that are exported.
#[test]
fn a_policy_that_uses_one_feature_follows_its_exported_column() {
    let sandbox = Sandbox::new();
    sandbox.run("export ~/tests/features/history.csv --format features --out f.csv");
    let key = |row: &Row| ["build", "variant", "test"].map(|column| row[column].clone());
    let exported: BTreeMap<_, _> =
        sandbox.rows("f.csv").into_iter().map(|row| (key(&row), row)).collect();
    let policies: String = FEATURES
        .map(|feature| format!(" --policy feature:by={}", feature.name))
        .into_iter()
        .collect();
    sandbox.run(&format!(
        "replay ~/tests/features/history.csv --strategy wts --runs 1 --orders o.csv{policies}"
    ));
    let steps = sandbox.rows("o.csv");
    assert_eq!(steps.len(), FEATURES.len() * exported.len());
    for pair in steps.windows(2).filter(|pair| pair[1]["rank"] != "1") {
        let value =
            |step: &Row| number(&exported[&key(step)], &step["policy"]["feature:by=".len()..]);
        assert!(value(&pair[0]) >= value(&pair[1]), "{pair:?}");
    }
}
