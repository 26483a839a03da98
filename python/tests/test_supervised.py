"""The supervised learners."""

import sys

import failfirst
import pytest
from failfirst.learners import LEARNERS
from support import REPOSITORY, command, noisy, planted, table, without

SMALL = [
    "lightgbm:n_estimators=10,min_child_samples=2,max_bin=63",
    "xgboost:n_estimators=10,eta=0.2",
    "catboost:iterations=10",
    "random-forest:n_estimators=10",
]


@pytest.mark.parametrize("policy", SMALL)
def test_each_learns_a_planted_signal_and_repeats_itself(policy, tmp_path):
    def play():
        return failfirst.replay(
            planted(40, 8, 10), policy=policy, runs=1, score_from=21
        )

    (line,) = play()
    # In two of the twenty builds the failing test changes, which nothing predicts.
    assert line["napfd"]["mean"] > 0.8
    assert without([line]) == without(play())
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("policy", SMALL)
def test_each_copes_with_variants_a_budget_and_the_study_s_features(policy):
    policy += ",features=study,retrain=50%"
    assert len(failfirst.replay(noisy(8), policy=policy, budget="50%", runs=1)) == 4


def test_lightgbm_takes_a_job_past_its_limit_on_a_query():
    history = table(
        (build, "x", f"t{test}", "passed" if test % 100 else "failed", 1.0)
        for build in range(1, 4)
        for test in range(10_001)
    )
    (line,) = failfirst.replay(history, policy=SMALL[0], runs=1, score_from=3)
    assert line["map"]["mean"] == 1


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("lightgbm:n_estimator=5", "Unknown parameter: n_estimator"),
        ("lightgbm:n_estimators=many", "LightGBM"),
        ("xgboost:n_estimator=5", "n_estimator.* not used"),
        ("catboost:iteration=5", "iteration"),
        ("random-forest:n_estimators=0", "n_estimators"),
        ("XGBoost:retrain=often", "retrain must be every"),
        ("random_forest:features=some", "features must be all or study"),
    ],
)
def test_a_wrong_option_is_refused(policy, words):
    with pytest.raises(failfirst.UsageError, match=words):
        failfirst.replay(noisy(), policy=policy)


def test_a_missing_library_names_its_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "failfirst.learners.random_forest", raising=False)
    monkeypatch.setitem(sys.modules, "sklearn.ensemble", None)
    with pytest.raises(failfirst.UsageError, match='its "sklearn" extra'):
        failfirst.replay(noisy(), policy="random-forest")


def test_the_help_names_every_learner():
    assert ", ".join(LEARNERS) in " ".join(command("replay", "--help").stdout.split())


@pytest.mark.shared
def test_lambdamart_is_as_good_as_lightgbm_on_a_published_history():
    history = REPOSITORY / "../shared/corpus/datasets/deeplearning4j.csv"
    policies = ["lambdamart", "lightgbm:retrain=25%"]
    ours, theirs = failfirst.replay(history, policy=policies, runs=1, seed=1)
    assert theirs["napfd"]["mean"] > 0.85
    assert ours["napfd"]["mean"] > theirs["napfd"]["mean"] - 0.02
