//! Tests that no test order beats that of the policy `optimal:objective=time` by the time-based
//! metrics APFDc and NTR.

use failfirst_engine::learn::Generator;
use failfirst_engine::score::{BuildScore, Execution, Overflow, TestBudget};
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::support::*;

const ORACLE: &str = "optimal:objective=time";
const BOUNDED: [&str; 5] = ["apfdc", "ntr", "recall", "micro_recall", "any_found"];
const ROUNDING: f64 = 1e-9;
const HEADER: &str = "build,variant,test,seconds,verdict,failures\n";

/// Returns a random test result: a duration, which is often 0 or tied, and a number of faults.
fn random_result(generator: &mut Generator) -> (f64, u32) {
    let seconds = [0.0, 0.5, 1.0, 1.0, 2.0, 3.0, 7.0, 20.0][generator.random_range(0..8)];
    let faults = if generator.random_bool(0.4) { generator.random_range(1..5) } else { 0 };
    (seconds, faults)
}

fn permutations(length: usize) -> Vec<Vec<usize>> {
    let Some(last) = length.checked_sub(1) else { return vec![vec![]] };
    let with_last = |order: Vec<usize>| {
        (0..length).map(move |at| [&order[..at], &[last], &order[at..]].concat())
    };
    permutations(last).into_iter().flat_map(with_last).collect()
}

/// Returns the greatest APFDc and NTR that any order of a job's tests scores, by trying them all.
fn best_of_all_orders(job: &[(f64, u32)], allowance: &TestBudget) -> [f64; 2] {
    let mut best = [0.0_f64; 2];
    for order in permutations(job.len()) {
        let ran = allowance.admit(order.iter().map(|&test| job[test].0));
        let executions = order.iter().zip(ran).map(|(&test, ran)| {
            let (seconds, faults) = job[test];
            Execution { faults, seconds, ran }
        });
        let score = BuildScore::of(executions).unwrap();
        best[0] = best[0].max(score.apfdc.unwrap());
        best[1] = best[1].max(score.saved_seconds / score.total_seconds);
    }
    best
}

#[test]
fn it_scores_as_the_best_of_all_orders_in_each_variant() {
    let mut generator = Generator::seed_from_u64(1);
    let jobs = std::iter::repeat_with(|| [(); 5].map(|()| random_result(&mut generator)));
    let is_scored = |job: &[(f64, u32); 5]| {
        job.iter().any(|test| test.0 > 0.0) && job.iter().any(|test| test.1 > 0)
    };
    let jobs: Vec<_> = jobs.filter(is_scored).take(40).collect();
    let mut table = HEADER.to_owned();
    for (variant, job) in jobs.iter().enumerate() {
        for (test, (seconds, faults)) in job.iter().enumerate() {
            table += &format!("1,{variant},T{test},{seconds},{faults},{faults}\n");
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write("h.csv", table);

    for overflow in [Overflow::Skip, Overflow::Stop] {
        let budgets = "--budget 100% --budget 40% --budget 4s --budget 2tests";
        let options = format!("--runs 1 {budgets} --overflow {}", overflow.as_str());
        let lines = sandbox.json(&format!("replay h.csv --policy {ORACLE} {options}"));
        assert_eq!(lines.len(), jobs.len() * 4 * 2);
        for line in lines {
            let job = &jobs[text(&line["variant"]).parse::<usize>().unwrap()];
            let budget = text(&line["budget"]).parse().unwrap();
            let best = best_of_all_orders(job, &TestBudget { budget, overflow: Some(overflow) });
            for (metric, best) in ["apfdc", "ntr"].into_iter().zip(best) {
                assert!((mean(&line, metric) - best).abs() < ROUNDING, "{metric} {best}: {line}");
            }
        }
    }
}

/// Counts the scores in `replay --json` lines in which a policy beats the policy named `oracle` on
/// the same variant, budget and strategy.
fn times_beaten(oracle: &str, lines: &[Value]) -> usize {
    let bounds: Vec<&Value> = lines.iter().filter(|line| line["policy"] == oracle).collect();
    let beats = |line: &Value| {
        let has_same_terms =
            |bound: &&&Value| ["variant", "budget", "strategy"].iter().all(|k| bound[k] == line[k]);
        let bound = bounds.iter().find(has_same_terms).unwrap();
        let scored = BOUNDED.into_iter().filter(|metric| !line[metric].is_null());
        scored.filter(|metric| mean(line, metric) > mean(bound, metric) + ROUNDING).count()
    };
    lines.iter().filter(|line| line["policy"] != ORACLE).map(beats).sum()
}

/// Checks that no policy beats `optimal:objective=time` by any metric in [`BOUNDED`], and that at
/// least one does beat plain `optimal`.
fn assert_is_bound(sandbox: &Sandbox, replay: &str, policies: &[&str]) {
    let policies = [policies, &["optimal", ORACLE]].concat().join(" --policy ");
    let lines = sandbox.json(&format!("{replay} --runs 1 --policy {policies}"));
    assert_eq!(times_beaten(ORACLE, &lines), 0, "{replay}");
    assert!(times_beaten("optimal", &lines) > 0, "{replay}");
}

#[test]
fn no_policy_beats_it_under_any_budget_strategy_or_filter() {
    let mut generator = Generator::seed_from_u64(2);
    let mut table = HEADER.to_owned();
    // Many variants of few builds, so that a win in one job is not lost in a mean.
    for build in 1..=3 {
        for variant in 0..30 {
            for test in 0..4 {
                let (seconds, faults) = random_result(&mut generator);
                let seconds =
                    if generator.random_bool(0.1) { String::new() } else { seconds.to_string() };
                if generator.random_bool(0.9) {
                    table += &format!("{build},{variant},T{test},{seconds},{faults},{faults}\n");
                }
            }
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write("h.csv", table);

    let policies = ["auto", "random", "recent", "quickest", "original", "frrmab"];
    let budgets = "--budget 100% --budget 40% --budget 4s --budget 2tests";
    for terms in ["skip", "stop", "planned", "planned --score first-failures"] {
        assert_is_bound(&sandbox, &format!("replay h.csv {budgets} --overflow {terms}"), &policies);
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn no_policy_beats_it_on_real_histories_where_one_beats_the_thesis_s() {
    let sandbox = Sandbox::new();
    for history in ["airavata.parquet", "zephyr.parquet --strategy wts"] {
        let replay = format!("replay ~/../shared/corpus/real/{history}");
        assert_is_bound(&sandbox, &replay, &["auto", "random"]);
    }
}

#[test]
fn a_report_shows_each_metric_against_its_own_oracle() {
    let sandbox = Sandbox::new();
    sandbox.write("h.csv", format!("{HEADER}1,x,slow,90,1,5\n1,x,quick,1,1,1\n1,x,sound,9,0,0\n"));
    let tables = |policies: &str| {
        let plan = format!("datasets = ['h.csv']\npolicies = ['original', {policies}]\nruns = 1");
        sandbox.write("plan.toml", plan).run("experiment plan.toml --out out");
        sandbox.read("out/tables.md")
    };
    let advice = "it is not the best possible by time";
    let alone = tables("'optimal'");
    assert!(alone.contains("0.323 †") && alone.contains(advice), "{alone}");

    let both = tables(&format!("'optimal', '{ORACLE}'"));
    for report in [both, sandbox.read("out/report.html")] {
        // The APFDc of the oracle by time, and the NAPFD of the thesis's. Then their other scores.
        assert!(report.contains("0.767 †") && report.contains("0.778"), "{report}");
        for absent in ["0.323 †", "0.556", advice] {
            assert!(!report.contains(absent), "{absent}");
        }
    }
}
