//! The engine as a program that embeds it would use it.

use failfirst_engine::prioritize::built_in_policies;
use failfirst_engine::*;

const TESTS: [&str; 6] = ["a", "b", "c", "d", "e", "new"];

/// Builds whose tests and variants come and go, so that no part has every name.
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
    for policy in ["auto", "frrmab"] {
        let mut orderer = orderer(policy, Strategy::Vts);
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
