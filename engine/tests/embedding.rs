//! Tests the engine through its public API, as a program that embeds it would use it.

use failfirst_engine::history::TestResult;
use failfirst_engine::prioritize::built_in_policies;
use failfirst_engine::*;

const TESTS: [&str; 6] = ["a", "b", "c", "d", "e", "new"];

/// Makes a history of these builds. Their tests and variants come and go, so that no short range of
/// builds has them all.
fn history(builds: std::ops::Range<usize>) -> History {
    let mut builder = HistoryBuilder::default();
    for build in builds {
        for variant in [["mac", "win"], ["linux", "win"], ["linux", "mac"]][build / 4] {
            for (index, test) in TESTS[..5].iter().enumerate().filter(|it| it.0 != build / 4) {
                let fails = (build * 7 + index * 3 + variant.len()) % 5 == 0;
                let verdict = if fails { Verdict::Failed } else { Verdict::Passed };
                builder.add(&build.to_string(), variant, test, verdict, Some(index as f64 + 1.0));
            }
        }
    }
    builder.finish().unwrap()
}

fn orderer(policy: &str, strategy: Strategy) -> Orderer {
    Orderer::new(&policy.parse().unwrap(), strategy, 0).unwrap()
}

#[test]
fn learning_in_parts_gives_the_order_of_learning_at_once() {
    let policies = built_in_policies().filter_map(|(name, _)| name.parse::<Policy>().ok());
    for policy in policies.filter(|policy| !policy.is_oracle()).map(|policy| policy.to_string()) {
        for strategy in Strategy::BOTH {
            let [mut whole, mut parts] = [(); 2].map(|()| orderer(&policy, strategy));
            whole.learn(&history(0..12));
            for part in [0..4, 4..8, 8..12] {
                parts.learn(&history(part));
            }
            for variant in ["linux", "win", "unseen"] {
                let order = whole.order_tests(variant, &TESTS);
                assert_eq!(order, parts.order_tests(variant, &TESTS), "{policy} {variant}");
            }
        }
    }
}

#[test]
fn every_name_comes_back_even_with_nothing_learned() {
    let policies = built_in_policies().filter_map(|(name, _)| name.parse::<Policy>().ok());
    let orderers =
        policies.flat_map(|policy| Strategy::BOTH.map(|it| Orderer::new(&policy, it, 0)));
    for mut orderer in orderers.flatten() {
        assert_eq!(orderer.order_tests("linux", &[]), [""; 0]);
        let mut order = orderer.order_tests("linux", &["b", "a", "b", ""]);
        order.sort_unstable();
        assert_eq!(order, ["", "a", "b", "b"]);
    }
}

#[test]
fn a_checkpoint_is_restored_only_by_its_own_policy_and_strategy() {
    let mut trained = orderer("ucb", Strategy::Wts);
    trained.learn(&history(0..12));
    let mut restore = |policy, strategy| orderer(policy, strategy).restore(trained.save().unwrap());
    assert!(restore("greedy", Strategy::Wts).is_none());
    assert!(restore("ucb", Strategy::Vts).is_none());
    let mut restored = restore("ucb", Strategy::Wts).unwrap();
    assert_eq!(restored.order_tests("mac", &TESTS), trained.order_tests("mac", &TESTS));
}

#[test]
#[should_panic(expected = "each candidate's index once")]
fn a_policy_that_repeats_a_test_is_not_scored() {
    #[derive(Clone)]
    struct AlwaysFirst;

    impl Prioritizer for AlwaysFirst {
        fn rank(&self, job: &Candidates<'_>) -> Vec<usize> {
            vec![0; job.tests().len()]
        }

        fn observe(&mut self, _: &Outcomes<'_>) {}
    }

    let _ = replay("", &history(0..4), &Plan::new([Policy::custom("first", AlwaysFirst)]), &());
}

#[test]
fn a_plan_with_no_runs_is_refused() {
    let plan = Plan { runs: 0, ..Plan::new([Policy::default()]) };
    let refusal = replay("", &history(0..4), &plan, &()).unwrap_err();
    assert!(matches!(refusal, replay::Error::NoRuns), "{plan:?}");
}

#[test]
fn every_policy_copes_with_an_empty_history_and_with_only_skipped_tests() {
    let mut skipped = HistoryBuilder::default();
    skipped.add("1", "linux", "a", Verdict::Skipped, None);
    skipped.add("1", "mac", "a", Verdict::Skipped, None);
    let skipped = skipped.finish().unwrap();
    let policies = built_in_policies().filter_map(|(name, _)| name.parse::<Policy>().ok());
    for policy in policies.filter(|it| it.coverage_use() != prioritize::CoverageUse::Required) {
        let plan = Plan { runs: 1, ..Plan::new([policy.clone()]) };
        assert!(replay("", &history(0..0), &plan, &()).unwrap().is_empty());
        let scores = replay("", &skipped, &plan, &()).unwrap();
        assert!(scores.iter().all(|line| line.builds == 0 && line.metrics.napfd.is_none()));
        let Some(mut orderer) = Orderer::new(&policy, Strategy::Wts, 0) else { continue };
        for history in [&history(0..0), &skipped, &history(1..3)] {
            orderer.learn(history);
            assert_eq!(orderer.order_tests("linux", &[]), [""; 0]);
            assert_eq!(orderer.order_tests("linux", &["a"]), ["a"]);
        }
    }
}

#[test]
fn the_failed_cases_of_a_test_that_passed_are_no_faults_in_the_union() {
    #[derive(Clone)]
    struct ExpectsOneFault;

    impl Prioritizer for ExpectsOneFault {
        fn rank(&self, _: &Candidates<'_>) -> Vec<usize> {
            vec![0]
        }

        fn observe(&mut self, build: &Outcomes<'_>) {
            assert_eq!(build.in_order().next().unwrap().ran.unwrap().faults, 1);
        }
    }

    let mut builder = HistoryBuilder::default();
    let build = builder.build("1").0;
    let test = builder.test("a").0;
    for (variant, verdict, failures) in [("linux", Verdict::Passed, 3), ("mac", Verdict::Failed, 1)]
    {
        let variant = builder.variant(variant);
        let result = TestResult::new(test, verdict).with_counts(None, Some(failures));
        builder.job(build, variant).add(result, None);
    }
    let policy = Policy::custom("one-fault", ExpectsOneFault);
    Orderer::new(&policy, Strategy::Wts, 0).unwrap().learn(&builder.finish().unwrap());
}
