"""The reinforcement learners and their environments."""

import itertools
from pathlib import Path

import failfirst
import numpy
import pyarrow.parquet
import pytest
from failfirst.learners import reinforcement
from failfirst.learners.environments import ListwiseEnv, PairwiseEnv, PointwiseEnv
from gymnasium.utils.env_checker import check_env
from support import REPOSITORY, csv_rows, planted, without

PAIRINGS = [
    *itertools.product(["pointwise"], ["a2c", "ddpg", "ppo", "sac", "td3", "trpo"]),
    *itertools.product(["pairwise", "listwise"], ["a2c", "dqn", "ppo", "trpo"]),
]
MERIT = [3, 0, 6, 1, 5, 2, 4]
BEST_FIRST = [2, 4, 6, 0, 5, 3, 1]
# The first feature is the merit itself.
ROWS = [[merit, numpy.nan, -1e9] for merit in MERIT]


def play(environment, act):
    observation, _ = environment.reset(seed=1)
    rewards, is_over = [], False
    while not is_over:
        observation, reward, is_over, _, _ = environment.step(act(observation))
        rewards.append(reward)
    return environment.order, rewards


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [PointwiseEnv, PairwiseEnv, ListwiseEnv])
def test_each_environment_passes_gymnasium_s_checker(kind):
    check_env(kind(ROWS, MERIT), skip_render_check=True)


def test_pointwise_rewards_closeness_to_the_optimal_rank():
    order, rewards = play(PointwiseEnv(ROWS, MERIT), lambda row: 1 - row[:1])
    assert order == BEST_FIRST
    _, rewards = play(PointwiseEnv(ROWS, MERIT), lambda row: [0])
    assert sorted(rewards) == pytest.approx([step / 6 for step in range(7)])
    # The last two share the ranks from a half to 1.
    _, rewards = play(PointwiseEnv(ROWS[:3], [1, 0, 0]), lambda row: [0.75])
    assert sorted(rewards) == [0.25, 1, 1]


def test_pairwise_is_a_merge_sort_that_rewards_agreement():
    environment = PairwiseEnv(ROWS, MERIT)
    order, rewards = play(environment, lambda pair: int(pair[3] > pair[0]))
    assert (order, set(rewards)) == (BEST_FIRST, {1})
    assert len(rewards) <= environment.longest_episode == 14
    order, rewards = play(environment, lambda pair: int(pair[3] < pair[0]))
    assert (order, set(rewards)) == (BEST_FIRST[::-1], {0})


def test_listwise_rewards_the_best_that_is_left_and_always_ends():
    def best(observation):
        slots = observation.reshape(-1, 4)
        return (slots[:, 0] + slots[:, 1]).argmax()

    assert play(ListwiseEnv(ROWS, MERIT, slots=9), best) == (BEST_FIRST, [1] * 7)
    order, rewards = play(ListwiseEnv(ROWS, MERIT, slots=9), lambda _: 8)
    assert (sorted(order), rewards) == (list(range(7)), [0] * 7)
    order, rewards = play(ListwiseEnv(ROWS, MERIT, slots=3), best)
    assert (sorted(order), rewards) == (list(range(7)), [1] * 7)


@pytest.mark.parametrize("data", ["full", "balanced"])
@pytest.mark.parametrize(("formulation", "algorithm"), PAIRINGS)
def test_each_pairing_trains_and_ranks(formulation, algorithm, data):
    trained = []

    class Watched(getattr(reinforcement, formulation.title())):
        def observe(self, outcomes):
            super().observe(outcomes)
            weights = self.model.policy.parameters_to_vector()
            trained.append((self.model.num_timesteps, weights.tobytes()))

    is_off_policy = algorithm in ("ddpg", "dqn", "sac", "td3")
    options = {"learning_starts": 0, "batch_size": 4} if is_off_policy else {}
    policy = Watched(algorithm=algorithm, data=data, episodes=2, **options)
    (line,) = failfirst.replay(planted(3, 4), policy=policy, runs=1)
    assert line["failing_builds"] == 3
    steps, weights = zip(*trained)
    assert steps[0] < steps[1] < steps[2]
    assert len(set(weights)) == 3


def test_balanced_data_has_as_many_passing_tests_as_failing_ones():
    steps = []

    class Watched(reinforcement.Pointwise):
        def observe(self, outcomes):
            super().observe(outcomes)
            steps.append(self.model.num_timesteps)

    for data in ("full", "balanced"):
        failfirst.replay(
            planted(1, 9), policy=Watched(algorithm="a2c", data=data), runs=1
        )
    assert steps == [5 * 9, 5 * 2]


@pytest.mark.parametrize(
    "policy",
    [
        "pointwise:algorithm=trpo",
        "pairwise:algorithm=trpo",
        "listwise:algorithm=ppo,slots=4",
    ],
)
def test_each_formulation_learns_a_planted_signal(policy):
    """The failing test changes in the scored builds, so no fixed order scores above chance."""
    history, options = planted(100, 4, streak=10), {"runs": 1, "score_from": 61}
    learned, best = failfirst.replay(history, policy=[policy, "optimal"], **options)
    assert best["napfd"]["mean"] == 0.875
    assert learned["napfd"]["mean"] > 0.72


def test_the_same_seed_gives_the_same_orders():
    def orders(seed):
        options = {"policy": "pairwise:algorithm=a2c", "runs": 2, "orders": "o.csv"}
        failfirst.replay(planted(4, 6), seed=seed, **options)
        return without(csv_rows("o.csv"))

    assert orders(1) == orders(1) != orders(2)


def test_the_study_s_plan_runs_its_37_configurations():
    # A dataset is recognized by its content, whatever it is called.
    pyarrow.parquet.write_table(planted(2, 3), "deeplearning4j.csv")
    failfirst.experiment(REPOSITORY / "studies/sap-hana.toml", "out", data=".")
    assert len({row["policy"] for row in csv_rows("out/summary.csv")}) == 37
    assert all(row["learn_seconds"] for row in csv_rows("out/timings.csv"))
    tables = Path("out/tables.md").read_text()
    for title in ("NAPFD", "MAP", "MRR", "Training (ms)", "Prediction (ms)"):
        assert title in tables
