//! With no retry in the input, no row is flaky, and no case or second is lost or counted twice.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;
use crate::test_identity::in_module;

/// A test case: a suite, a name and a verdict, each drawn from a few values so that they collide.
type Case = (u8, u8, &'static str);

const FILES: [&str; 7] = [
    "junit.xml",
    "arm.xml",
    "x86.xml",
    "packages/api/junit.xml",
    "packages/web/junit.xml",
    "api/target/surefire-reports/TEST-TestSuite.xml",
    "job.log",
];

fn file() -> impl Strategy<Value = Option<Vec<Case>>> {
    let case = (0..2_u8, 0..3_u8, prop::sample::select(&["", "", "!", "?"][..]));
    prop::option::of(vec(case, 1..8))
}

/// Returns a log or a report with these cases. Every duration differs, so that no file looks like a
/// copy.
fn content(name: &str, cases: &[Case], seconds: &mut impl Iterator<Item = u32>) -> String {
    let mut next = || seconds.next().unwrap();
    if name.ends_with(".log") {
        let run = |&(module, class, mark): &Case| {
            let classes = format!("C{class}={}{}", next(), mark.trim_matches('?'));
            in_module(&format!("m{module}"), &classes)
        };
        return cases.iter().map(run).collect();
    }
    let mut words = Vec::new();
    words.extend(cases.iter().map(|(suite, name, mark)| {
        // A skipped case whose name ran elsewhere is only a placeholder, so skipped cases get
        // unique names.
        let seconds = next();
        format!(
            "s{suite}/t{}={seconds}{mark}",
            if *mark == "?" { seconds + 9 } else { u32::from(*name) }
        )
    }));
    junit(&words.join(" "))
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn cases_failures_and_seconds_are_conserved(jobs in vec(vec(file(), FILES.len()), 4), by_suite: bool) {
        let sandbox = Sandbox::new();
        let mut seconds = 1..;
        for (job, files) in ["1/a", "1/b", "2/a", "3/a"].iter().zip(&jobs) {
            for (name, cases) in FILES.iter().zip(files) {
                if let Some(cases) = cases {
                    sandbox.write(&format!("logs/{job}/{name}"), content(name, cases, &mut seconds));
                }
            }
        }
        sandbox.write("failfirst.toml", if by_suite { "granularity = 'suite'" } else { "" });
        let files = sandbox.json("extract logs");
        let printed: Vec<_> = files.iter().flat_map(|file| file["results"].as_array().unwrap()).collect();
        for column in ["count", "failures", "seconds"] {
            let extracted: f64 = printed.iter().map(|result| result[column].as_f64().unwrap()).sum();
            let assembled: f64 = match column {
                "count" => sandbox.dataset(column),
                _ => sandbox.columns("dataset.csv", column),
            }.iter().map(|value| value.parse::<f64>().unwrap()).sum();
            prop_assert_eq!(assembled, extracted, "{}", column);
        }
        prop_assert!(sandbox.columns("dataset.csv", "flaky").iter().all(|flaky| flaky == "false"));
    }
}
