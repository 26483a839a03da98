//! After recording builds 1 to k, `order` must return the order that replay uses for build k + 1.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

/// Runs `replay`, and returns the tests that it runs for each build and variant, in order.
fn replayed(sandbox: &Sandbox, source: &str, options: &str) -> BTreeMap<(String, String), String> {
    sandbox.run(&format!("replay {source} --runs 1 --orders o.csv {options}"));
    let mut orders: BTreeMap<_, String> = BTreeMap::new();
    for row in sandbox.rows("o.csv").into_iter().filter(|row| row["ran"] == "true") {
        let order = orders.entry((row["build"].clone(), row["variant"].clone())).or_default();
        *order = format!("{order} {}", row["test"]).trim().to_owned();
    }
    orders
}

fn cases(results: &BTreeMap<u8, (bool, u8)>) -> String {
    let case = |(test, &(failed, seconds)): (&u8, &(bool, u8))| {
        format!("T{test}={seconds}{}", if failed { "!" } else { "" })
    };
    results.iter().map(case).collect::<Vec<_>>().join(" ")
}

proptest! {
    #![proptest_config(Config { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// Checks that `order` agrees with `replay` when each job is recorded up to three builds late,
    /// and tests and variants come and go.
    #[test]
    fn with_jobs_that_report_late_and_out_of_order(
        builds in prop::collection::vec(
            prop::collection::btree_map(0..3_u8, (0..4_usize, prop::collection::btree_map(0..12_u8, (prop::bool::weighted(0.25), 0..9_u8), 1..9)), 1..4),
            4..9,
        ),
        strategy in prop::sample::select(vec!["wts", "vts"]),
        rival in prop::sample::select(vec!["frrmab:reward=timerank,window=3", "recent", "greedy", "lambdamart:trees=5,sample=2", "retecs:agent=tableau"]),
    ) {
        let mut jobs = Vec::new();
        for (variants, build) in builds.iter().zip(1..) {
            jobs.extend(variants.iter().map(|(variant, (delay, results))| (build + delay, build, format!("v{variant}"), results)));
        }
        jobs.sort_by_key(|&(arrival, build, ..)| (arrival, usize::MAX - build));
        let sandbox = Sandbox::new();
        sandbox.record("T0", "--build 0 --variant v0").record("T1", "--build 0 --variant v1");
        for (_, build, variant, results) in jobs {
            let job = format!("--build {build} --variant {variant}");
            sandbox.listing(&results.keys().map(|test| format!("T{test}")).collect::<Vec<_>>().join(" "));
            let options = ["auto", rival].map(|policy| format!("--policy {policy} --strategy {strategy} --seed 3"));
            let live = options.each_ref().map(|options| sandbox.order(&format!("{job} --tests tests.txt {options}")));
            sandbox.record(&cases(results), &job);
            for (options, live) in options.iter().zip(live) {
                let replayed = &replayed(&sandbox, "--store .failfirst", options)[&(build.to_string(), variant.clone())];
                prop_assert_eq!(&live, replayed, "{} {}", job, options);
            }
        }
    }
}

#[test]
fn for_every_policy_and_from_a_checkpoint_or_none() {
    let sandbox = Sandbox::new();
    for build in 1..=7 {
        for (variant, tests) in [("x", 0..8), ("y", 3..11)] {
            let results = tests
                .map(|test| (test, ((test * build + test / 3) % 5 == 0, 1 + test * build % 7)));
            sandbox.record(
                &cases(&results.collect()),
                &format!("--build {build} --variant {variant}"),
            );
        }
    }
    for policy in every_policy().filter(|policy| !ORACLES.contains(policy)) {
        for strategy in ["vts", "wts"] {
            let options = format!("--policy {policy} --strategy {strategy}");
            let replayed = replayed(&sandbox, "--store .failfirst", &options);
            for build in ["5", "7", "7"] {
                let live = sandbox.order(&format!("--build {build} --variant y {options}"));
                assert_eq!(live, replayed[&(build.to_owned(), "y".to_owned())], "{options}");
            }
        }
    }
}

/// Checks that `order --budget` picks the same tests as `replay` with that budget, when each build
/// runs and records only the tests that were picked.
#[test]
fn under_a_budget() {
    let results = |build: u8| {
        (0..9)
            .map(|test| (test, ((test + build / 3).is_multiple_of(7), 1 + test % 4 + build % 2)))
            .collect::<BTreeMap<_, _>>()
    };
    let builds: Vec<_> = (1..=24).map(|build| cases(&results(build))).collect();
    let sandbox = Sandbox::with_builds(&[&builds[0]]);
    sandbox.write("a.csv", history(&builds.iter().map(String::as_str).collect::<Vec<_>>()));
    let replayed = replayed(&sandbox, "a.csv", "--budget 7s");
    for build in 2..=24 {
        let live = sandbox.order("--variant x --budget 7s");
        assert_eq!(live, replayed[&(build.to_string(), String::new())], "build {build}");
        let mut ran = results(build);
        ran.retain(|test, _| live.contains(&format!("T{test}")));
        sandbox.record(&cases(&ran), &format!("--variant x --build {build}"));
    }
}
