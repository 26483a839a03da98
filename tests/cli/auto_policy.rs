//! Tests of the default ordering policy, `auto`, on histories generated with a known pattern of
//! failures.

use std::collections::BTreeMap;

use crate::replay::last_order;
use crate::support::*;

fn repeated<'a>(parts: &[(&'a str, usize)]) -> Vec<&'a str> {
    parts.iter().flat_map(|&(build, times)| vec![build; times]).collect()
}

/// Returns a pseudo-random number from 0 up to 1, which is always the same for the same keys.
fn draw(keys: [usize; 3]) -> f64 {
    let mix = |state: u64, key: usize| {
        let state = (state ^ key as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (state ^ state >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
    };
    (keys.into_iter().fold(7, mix) >> 11) as f64 / (1_u64 << 53) as f64
}

#[test]
fn weighs_the_chance_against_the_time_or_the_count() {
    let builds = repeated(&[
        ("Slow=900! Quick=1 Sound=1 Long=50", 6),
        ("Slow=900! Quick=1! Sound=1 Long=50", 2),
    ]);
    assert_eq!(last_order(&builds, ""), "Quick Sound Slow Long");
    assert!(last_order(&builds, "--policy auto:objective=count").starts_with("Slow Quick"));
    Sandbox::new().fails("replay a.csv --policy auto:objective=speed", 2, &["time or count"]);
}

/// Checks that two builds in which 150 tests fail, and then all pass in the next, do not teach
/// `auto` that a failing test will pass next time.
#[test]
fn tests_that_break_together_count_as_one_event() {
    let build = |fails: &dyn Fn(usize) -> bool| {
        let result = |test| format!("T{test:03}{}", if fails(test) { "!" } else { "" });
        (0..300).map(result).collect::<Vec<_>>().join(" ")
    };
    let green = build(&|_| false);
    let even = build(&|t| t % 2 == 0);
    let odd = build(&|t| t % 2 == 1);
    let few = build(&|test| test == 7);
    let order = last_order(&[&green, &green, &even, &green, &odd, &green, &few, &few], "");
    assert!(order.starts_with("T007"), "{order}");
}

#[test]
fn a_new_test_goes_before_all_that_never_failed() {
    let mut builds = repeated(&[("A=0.001 B=60 C=60 D=60 E=60 F=60!", 30)]);
    builds.push("A B C D E F New");
    assert!(last_order(&builds, "").starts_with("F New A"));
}

#[test]
fn a_job_that_lacks_a_test_or_its_duration_erases_nothing() {
    let start = [("A=9! B=1 C=5 D=2", 5)];
    for gap in ["B=1 D=2", "A=0! B=0 C=0 D=0", "A=?! B=? C=? D=?"] {
        let builds = repeated(&[start[0], (gap, 20), ("A B C D", 1)]);
        let order = last_order(&builds, "");
        assert!(order.starts_with('A') && order.find('B') < order.find('D'), "{gap}: {order}");
    }
    assert!(last_order(&repeated(&[("A=0 B=0! C=0", 3)]), "--budget 1s").starts_with('B'));
}

#[test]
fn under_wts_each_variant_has_its_own_order_and_a_new_one_starts_from_the_others() {
    let mut builds = repeated(&[("x:A! x:B x:C x:D y:A y:B! y:C y:D", 8)]);
    builds.push("x:A x:B x:C x:D y:A y:B y:C y:D z:A z:B z:C z:D");
    let order = last_order(&builds, "--strategy wts");
    let [x, y, z] = [0, 8, 16].map(|at| &order[at..at + 3]);
    assert_eq!([x, y], ["A B", "B A"]);
    assert!(["A B", "B A"].contains(&z), "{order}");
}

/// Checks that every test that fits the budget runs within a bounded number of builds, even when
/// tests that always fail would fill the whole budget and one test never fits.
#[test]
fn every_test_that_fits_runs_within_a_bounded_wait() {
    let sound: String = (1..=8).map(|test| format!(" T{test}={test}")).collect();
    let build = format!("Red=4! AlsoRed=4! Huge=1000{sound}");
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", history(&repeated(&[(&build, 260)])));
    for options in ["8s", "8s --overflow skip", "8s --overflow stop", "1%", "1tests"] {
        sandbox.run(&format!("replay a.csv --runs 1 --orders o.csv --budget {options}"));
        let mut ran: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for row in sandbox.rows("o.csv").into_iter().filter(|row| row["test"] != "Huge") {
            let builds = ran.entry(row["test"].clone()).or_insert(vec![0]);
            builds.extend((row["ran"] == "true").then(|| row["build"].parse::<usize>().unwrap()));
        }
        for (test, mut builds) in ran {
            assert!(test != "Red" || options == "1tests" || builds.len() > 150, "{options}");
            builds.push(260);
            let longest = builds.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap();
            assert!(longest <= 64 + 4 * 11, "{options}: {test} waited {longest} builds");
        }
    }
}

#[test]
fn one_run_that_hung_does_not_keep_a_test_out_of_the_budget() {
    for budget in ["--budget 1m", "--budget 80% --overflow planned"] {
        let builds = |hung| repeated(&[("A! B=9 C=9", 2), ("A=600! B=9 C=9", hung), ("A B C", 1)]);
        assert!(last_order(&builds(1), budget).starts_with('A'), "{budget}");
        assert!(last_order(&builds(2), budget).contains("(A)"), "{budget}");
    }
}

/// Checks that `auto` scores better when it knows each build's branch. Six branches take turns at
/// random, and a fault stays on its branch until it is mended.
#[test]
fn a_branch_s_own_failures_count_for_more() {
    let mut table = "build,branch,test,seconds,verdict\n".to_owned();
    let mut faults = [None; 6];
    for build in 1..=200 {
        let branch = (draw([build, 0, 0]) * 6.0) as usize;
        if draw([build, 1, 0]) < 0.25 {
            faults[branch] =
                faults[branch].is_none().then(|| (draw([build, 2, 0]) * 20.0) as usize);
        }
        for test in 0..20 {
            let verdict = if faults[branch] == Some(test) { "failed" } else { "passed" };
            table += &format!("{build},topic-{branch},T{test},1,{verdict}\n");
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write("known.csv", &table).write("unknown.csv", table.replacen("branch", "note", 1));
    let lines = sandbox.json("replay known.csv unknown.csv --runs 1");
    let [known, unknown] = [0, 1].map(|line| mean(&lines[line], "apfdc"));
    assert!(known > unknown + 0.03, "{known} against {unknown}");
}

#[test]
fn its_chances_come_near_the_true_ones() {
    let sandbox = Sandbox::new();
    let chances = [0.5, 0.5, 0.5, 0.5, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.0, 0.0, 0.0, 0.0];
    for build in 1..=200 {
        let mark = |test: usize| if draw([build, test, 3]) < chances[test] { "!" } else { "" };
        let classes: Vec<_> =
            (0..chances.len()).map(|test| format!("T{test:02}{}", mark(test))).collect();
        sandbox.write(&format!("logs/{build}/x/maven.log"), maven(&classes.join(" ")));
    }
    sandbox.run("harvest logs");
    let mut steps = sandbox.json("order --variant x");
    steps.sort_by_key(|step| text(&step["test"]).to_owned());
    for (tests, within) in [(0..4, 0.1), (4..10, 0.05), (10..14, 0.02)] {
        let told = steps[tests.clone()].iter().map(|step| step["chance"].as_f64().unwrap());
        let told = told.sum::<f64>() / tests.len() as f64;
        assert!((told - chances[tests.start]).abs() < within, "{told} for {tests:?}");
    }
}
