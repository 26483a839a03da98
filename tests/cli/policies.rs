//! Checks each ordering policy against a slow, plain implementation of its definition.

use std::sync::{Arc, Mutex};

use failfirst_engine::history::{History, HistoryBuilder, TestId, TestResult, Verdict};
use failfirst_engine::prioritize::*;
use failfirst_engine::replay::Cell;
use failfirst_engine::score::{Filter, TestBudget};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::replay::last_order;
use crate::support::*;

/// For each earlier build, its tests in the policy's order, each with the reward that it earned.
type Past = Vec<Vec<(TestId, f64)>>;

fn replay_wts<R: Default + Send>(
    history: &History,
    policy: &Policy,
    budget: &str,
    add: impl Fn(&mut R, &ReplayedJob<'_>) + Sync,
) -> Vec<R> {
    let timeline = &Timeline::new(history, Filter::All);
    let allowance = &TestBudget { budget: budget.parse().unwrap(), overflow: None };
    Cell {
        dataset: "",
        timeline,
        policy,
        budget: allowance,
        strategy: Some(failfirst_engine::Strategy::Wts),
        seed: 0,
    }
    .replay(0, add)
}

/// Checks that a bandit policy sorts each build's tests by descending value (`Q`), which `quality`
/// recomputes from all earlier builds.
fn check(
    history: &History,
    policy: &str,
    timerank: bool,
    quality: impl Fn(&Past, &[TestId], TestId) -> f64 + Sync,
) {
    let policy = format!("{policy},reward={}", if timerank { "timerank" } else { "rnfail" });
    let pasts = replay_wts(history, &policy.parse().unwrap(), "70%", |past: &mut Past, turn| {
        let tests: Vec<TestId> = turn.order.iter().map(|&place| turn.cycle.tests[place]).collect();
        let qualities: Vec<f64> = tests.iter().map(|&test| quality(past, &tests, test)).collect();
        assert!(
            qualities.is_sorted_by(|one, next| *next <= one * (1.0 + 1e-9)),
            "{policy}: {qualities:?}"
        );

        let found = |steps: usize| {
            (0..steps)
                .filter(|&i| turn.ran[i] && turn.cycle.result(turn.order[i]).faults > 0)
                .count() as f64
        };
        let reward = |i: usize| match found(i + 1) > found(i) {
            true => 1.0,
            false if timerank && turn.ran[i] && found(tests.len()) > 0.0 => {
                found(i) / found(tests.len())
            }
            false => 0.0,
        };
        past.push(tests.iter().enumerate().map(|(i, &test)| (test, reward(i))).collect());
    });
    assert_eq!(pasts[0].len(), history.builds().len());
}

/// Returns a test's total reward (`R`) and its count of plays (`k`), in which an earlier position
/// in the order counts for more. Both are summed over the latest consecutive builds that had the
/// test.
fn arm(past: &Past, test: TestId) -> (f64, f64) {
    let held = past
        .iter()
        .rev()
        .map_while(|build| Some((build, build.iter().position(|&(t, _)| t == test)?)));
    held.fold((0.0, 0.0), |(r, k), (build, i)| {
        (r + build[i].1, k + (build.len() - i - 1) as f64 / build.len() as f64 + 1e-12)
    })
}

fn ucb(c: f64) -> impl Fn(&Past, &[TestId], TestId) -> f64 {
    move |past, tests, test| {
        let all = tests.iter().map(|&test| arm(past, test).1).sum::<f64>();
        let (r, k) = arm(past, test);
        if k == 0.0 { 0.0 } else { r / k + c * (2.0 * all.max(1.0).ln() / k).sqrt() }
    }
}

fn frrmab(past: &Past, _: &[TestId], test: TestId) -> f64 {
    let window: Vec<(TestId, f64)> = past[past.len().saturating_sub(3)..].concat();
    let own: Vec<f64> =
        window.iter().filter(|&&(t, _)| t == test).map(|&(_, reward)| reward).collect();
    let all: f64 = window.iter().map(|&(_, reward)| reward).sum();
    let frr = if all > 0.0 { own.iter().sum::<f64>() / all } else { 0.0 };
    if own.is_empty() {
        0.0
    } else {
        frr + 0.3 * (2.0 * (window.len() as f64).ln() / own.len() as f64).sqrt()
    }
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_bandits_follow_their_formulas(
        builds in prop::collection::vec(prop::collection::btree_map(0..8_u8, (any::<bool>(), 1..5_u8), 1..9), 1..12),
        timerank in any::<bool>(),
    ) {
        let mut builder = HistoryBuilder::default();
        for (number, results) in builds.into_iter().enumerate() {
            for (test, (failed, seconds)) in results {
                let verdict = if failed { Verdict::Failed } else { Verdict::Passed };
                let result = TestResult::new(builder.test(&test.to_string()).0, verdict).with_seconds(Some(seconds.into()));
                let build = builder.build(&number.to_string()).0;
                let variant = builder.variant("x");
                builder.job(build, variant).add(result, None);
            }
        }
        let history = builder.finish().unwrap();
        check(&history, "frrmab:window=3", timerank, frrmab);
        check(&history, "ucb:", timerank, ucb(if timerank { 0.5 } else { 0.3 }));
        check(&history, "ucb1:", timerank, ucb(1.0));
        check(&history, "greedy:", timerank, ucb(0.0));
    }
}

#[test]
fn decay_favours_the_most_rewarded_test() {
    // FRR is 0.6 for A and 0.4 for B, and B's bonus is greater by 0.3. With decay, A's FRR is 0.94.
    let builds = ["A", "A", "A!", "A! B!", "A! B!", "A B"];
    assert_eq!(last_order(&builds, "--policy frrmab:c=0.6"), "B A");
    assert_eq!(last_order(&builds, "--policy frrmab:c=0.6,decay=0.1"), "A B");
}

#[test]
fn epsilon_greedy_exploits_a_binomial_share() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", history(&["A! B C", "A! B C"]));
    // A leads unless no test is exploited, which has the chance epsilon cubed, and then leads a third of the time.
    for (policy, epsilon) in [
        ("epsilon-greedy:epsilon=0", 0.0_f64),
        ("epsilon-greedy:epsilon=0.8", 0.8),
        ("epsilon-greedy:epsilon=1", 1.0),
    ] {
        sandbox.run(&format!("replay a.csv --policy {policy} --runs 1000 --orders o.csv"));
        let leads = sandbox
            .columns("o.csv", "build rank test")
            .iter()
            .filter(|row| *row == "2 1 A")
            .count();
        assert!(
            (leads as f64 / 1000.0 - (1.0 - epsilon.powi(3) * 2.0 / 3.0)).abs() < 0.05,
            "{policy}: {leads}"
        );
    }
}

#[test]
fn baselines() {
    let builds = ["C=3! A=2 D=5 B=1", "D=5! B=1 C=3 A=2", "A=9! B=9 C=9 D=1! New=4"];
    assert_eq!(last_order(&builds, "--policy recent"), "D C New B A");
    assert_eq!(last_order(&builds, "--policy original"), "D B C A New");
    assert_eq!(last_order(&builds, "--policy quickest"), "B A New C D");
    assert_eq!(last_order(&builds, "--policy optimal"), "D A New B C");
}

#[test]
fn under_wts_outcomes_keep_their_variant() {
    #[derive(Clone, Default)]
    struct Witness(Arc<Mutex<Vec<(usize, usize, u32)>>>);

    impl Prioritizer for Witness {
        fn rank(&self, candidates: &Candidates<'_>) -> Vec<usize> {
            (0..candidates.tests().len()).collect()
        }

        fn observe(&mut self, outcomes: &Outcomes<'_>) {
            for VariantOutcomes { variant, ran: results, .. } in outcomes.by_variant() {
                let seen =
                    results.iter().map(|(test, ran)| (variant.index(), test.index(), ran.faults));
                self.0.lock().unwrap().extend(seen);
            }
        }
    }

    let sandbox = Sandbox::new();
    let history = failfirst::read_dataset(
        &sandbox.write("a.csv", history(&["x:A x:B! y:A! y:B"])).path("a.csv"),
    )
    .unwrap();
    let witness = Witness::default();
    let policy = Policy::custom("witness", witness.clone());
    replay_wts(&history, &policy, "1tests", |(): &mut (), _| {});
    assert_eq!(*witness.0.lock().unwrap(), [(0, 0, 0), (1, 0, 1)]);
}

#[test]
fn a_checkpoint_can_be_stored_as_json_after_a_job_that_stopped_early() {
    use failfirst_engine::{HistoryBuilder, Orderer, Strategy, Verdict};

    let mut builds = HistoryBuilder::default();
    builds.add("1", "x", "a", Verdict::Passed, None);
    builds.add("1", "x", "b", Verdict::Passed, None);
    builds.add("2", "x", "a", Verdict::Failed, None);
    let mut orderer = Orderer::new(&Policy::default(), Strategy::Vts, 0).unwrap();
    orderer.learn(&builds.finish().unwrap());
    let json = serde_json::to_string(&orderer.save().unwrap()).unwrap();
    let mut restored = orderer.restore(serde_json::from_str(&json).unwrap()).unwrap();
    assert_eq!(restored.order_tests("x", &["b", "a"]), ["a", "b"]);
}
