"""Policies that are written in Python."""

import dataclasses
import functools
import json
import math
import random
import sys
import threading
from collections import Counter
from pathlib import Path

import failfirst
import numpy
import pandas
import pyarrow.parquet
import pytest
from support import KeepsOrder, command, csv_rows, noisy, planted, table, without


class Recent:
    """The built-in `recent`."""

    def __init__(self):
        self.builds, self.failed_at, self.seconds = 0, {}, {}

    def rank(self, candidates):
        return sorted(
            candidates,
            key=lambda t: (-self.failed_at.get(t, 0), self.seconds.get(t, 0)),
        )

    def observe(self, outcomes):
        self.builds += 1
        for outcome in filter(lambda outcome: outcome.ran, outcomes):
            self.seconds[outcome.test] = outcome.seconds
            if outcome.failed:
                self.failed_at[outcome.test] = self.builds


def shown(history, uses_features=False, **options):
    """Returns everything that a policy receives in one run, in order."""
    records = []

    class Witness:
        def __init__(self):
            self.seen = []
            records.append(self.seen)

        def rank(self, candidates):
            self.seen.append(candidates)
            return sorted(candidates)

        def observe(self, outcomes):
            self.seen.append(outcomes)

    Witness.uses_features = uses_features
    failfirst.replay(history, policy=Witness, runs=1, **options)
    # The other instances exist only to check for shared state.
    return max(records, key=len)


@pytest.mark.parametrize("policy", [Recent, Recent()], ids=["class", "instance"])
def test_it_replays_just_as_a_built_in_one_under_both_strategies(policy):
    options = {"budget": ["100%", "40%", "6s"], "runs": 3, "seed": 7}
    ours = failfirst.replay(noisy(), policy=policy, orders="ours.csv", **options)
    theirs = failfirst.replay(noisy(), policy="recent", orders="theirs.csv", **options)
    assert {line["strategy"] for line in ours} == {"vts", "wts"}
    assert without(ours, "policy") == without(theirs, "policy")
    assert without(csv_rows("ours.csv"), "policy") == without(
        csv_rows("theirs.csv"), "policy"
    )


def test_it_orders_the_next_build_as_a_built_in_one(mined):
    class ByFailRate(KeepsOrder):
        uses_features = True

        def rank(self, candidates):
            column = failfirst.FEATURES.index("fail_rate")
            return candidates.by_score(candidates.features[:, column])

    tests = ["a.New", *failfirst.order(mined, variant="english")]
    for ours, theirs in [(Recent, "recent"), (ByFailRate, "feature:by=fail_rate")]:
        orders = [
            failfirst.order(mined, variant="english", tests=tests, policy=policy)
            for policy in (ours, theirs)
        ]
        assert orders[0] == orders[1]


def test_what_rank_is_shown_does_not_depend_on_the_build_s_results():
    def as_data(view):
        return {**dataclasses.asdict(view), "_features": view.features.tobytes()}

    rows = noisy().to_pylist()
    last = [row for row in rows if row["build"] == 30]
    flipped = [row | {"verdict": "failed", "seconds": 99} for row in reversed(last)]
    other = pyarrow.Table.from_pylist(rows[: -len(last)] + flipped)
    one, other = (shown(history, True, strategy="wts") for history in (noisy(), other))
    assert [type(view) for view in one[-3:]] == [failfirst.Candidates] * 2 + [
        failfirst.Outcomes
    ]
    assert list(map(as_data, one[-3:-1])) == list(map(as_data, other[-3:-1]))
    assert one[-1].in_order != other[-1].in_order


def test_it_is_told_nothing_of_a_test_that_did_not_run():
    history = table([(1, "x", "a", "failed", 2.0), (1, "x", "b", "failed", 3.0)])
    _, outcomes = shown(history, budget="1tests")
    assert list(outcomes) == [("a", True, True, 1, 2.0), ("b", False, False, 0, None)]
    assert [(job.variant, job.outcomes) for job in outcomes.jobs] == [
        ("x", list(outcomes)[:1])
    ]


def test_its_features_are_those_of_the_training_dataset():
    rows = (
        failfirst.features(noisy()).to_pandas().set_index(["build", "variant", "test"])
    )
    rows = rows[list(failfirst.FEATURES)]
    *_, candidates, outcomes = shown(noisy(), True, strategy="wts")
    job = outcomes.jobs[-1]
    assert candidates.tests == tuple(outcome.test for outcome in job.outcomes)
    expected = rows.loc[[("30", "y", test) for test in candidates]].to_numpy()
    numpy.testing.assert_array_equal(candidates.features, expected)
    numpy.testing.assert_array_equal(job.features, expected)


def test_state_in_a_class_s_body_carries_no_result_to_a_later_run():
    class Remembers(KeepsOrder):
        failed = set()  # noqa: RUF012

        def rank(self, candidates):
            return sorted(candidates, key=lambda test: test not in self.failed)

        def observe(self, outcomes):
            self.failed.update(outcome.test for outcome in outcomes if outcome.failed)

    history = planted(1, 20)
    lines = failfirst.replay(history, policy=[Remembers, Remembers(), KeepsOrder])
    assert [line["policy"] for line in lines] == [
        "Remembers",
        "Remembers#2",
        "KeepsOrder",
    ]
    assert lines[0]["napfd"] == lines[1]["napfd"] == lines[2]["napfd"]


def test_learning_that_reaches_other_copies_is_refused_before_a_run_is_scored():
    heat = Counter()

    class Shares(KeepsOrder):
        def rank(self, candidates):
            return candidates.by_score(heat)

        def observe(self, outcomes):
            heat.update(outcome.test for outcome in outcomes if outcome.failed)

    with pytest.raises(failfirst.PolicyError, match="would know their answers"):
        failfirst.replay(planted(20, 10, 2), policy=Shares, runs=1)


def test_unseeded_randomness_and_a_sentinel_are_not_shared_state():
    class Unseeded(KeepsOrder):
        NONE = object()

        def __init__(self):
            self.model = self.NONE

        def rank(self, candidates):
            assert self.model is self.NONE
            return candidates.by_score(
                numpy.random.default_rng().random(len(candidates))
            )

    assert len(failfirst.replay(noisy(), policy=Unseeded, runs=3)) == 4


@pytest.mark.parametrize("hold", [lambda own: own.seconds.get, lambda own: lambda: own])
def test_an_instance_whose_copies_would_use_the_original_is_refused(hold):
    class Holder(Recent):
        def __init__(self, hold):
            super().__init__()
            self.held = hold(self)

    with pytest.raises(failfirst.UsageError, match="using the original"):
        failfirst.replay(noisy(), policy=Holder(hold))
    lines = failfirst.replay(noisy(), policy=functools.partial(Holder, hold), runs=1)
    assert lines[0]["policy"] == "Holder"


def test_scores_are_matched_by_position_or_by_name():
    (candidates, _) = shown(planted(1, 3))
    by_name = {"t1": 5, "t0": -1}
    in_order = [by_name.get(test, math.nan) for test in candidates]
    for scores in (by_name, pandas.Series(by_name), in_order, pandas.Series(in_order)):
        assert candidates.by_score(scores) == ["t1", "t0", "t2"]


def test_the_global_generators_follow_the_seed_and_are_restored():
    class Lucky(KeepsOrder):
        def rank(self, candidates):
            noise = numpy.random.random(len(candidates))
            return sorted(
                sorted(candidates), key=lambda _: random.random() + noise[0] * noise[1]
            )

    def play(seed):
        return without(
            failfirst.replay(noisy(), policy=Lucky, runs=4, seed=seed), "seed"
        )

    before = random.getstate(), numpy.random.get_state()[1].tolist()
    assert play(1) == play(1) != play(2)
    assert before == (random.getstate(), numpy.random.get_state()[1].tolist())


@pytest.mark.parametrize(
    ("rank", "words"),
    [
        (lambda candidates: None, "gave a NoneType"),
        (lambda candidates: dict.fromkeys(candidates, 1), "gave a dict"),
        (lambda candidates: range(len(candidates)), "gave 0, which is not among"),
        (lambda candidates: sorted(candidates)[1:], "left out 't0'"),
        (lambda candidates: [*candidates, "t1"], "gave 't1' more than once"),
        (lambda candidates: candidates.features, "set uses_features"),
    ],
)
def test_an_invalid_order_is_refused(rank, words):
    faulty = type("Faulty", (KeepsOrder,), {"rank": staticmethod(rank)})
    with pytest.raises(failfirst.PolicyError, match=words):
        failfirst.replay(planted(2, 3), policy=faulty)


def test_its_own_exception_passes_through_and_leaves_no_file():
    class Broken(KeepsOrder):
        def observe(self, outcomes):
            raise KeyError("lost")

    with pytest.raises(KeyError, match="in the policy Broken") as raised:
        failfirst.replay(noisy(), policy=Broken, orders="o.csv")
    assert "observe" in [entry.name for entry in raised.traceback]
    assert list(Path().iterdir()) == []


def test_what_is_no_policy_or_cannot_be_copied_is_refused():
    locked = KeepsOrder()
    locked.lock = threading.Lock()
    for policy, words in [
        (object(), "needs rank and observe"),
        (locked, "give its class"),
    ]:
        with pytest.raises(failfirst.UsageError, match=words):
            failfirst.replay(noisy(), policy=policy)


MODULE = """
from helper import SIGN

class ByName:
    def __init__(self, flip=False):
        self.flip = flip
    def rank(self, candidates):
        return sorted(candidates, reverse=self.flip)[::SIGN]
    def observe(self, outcomes):
        pass
"""


@pytest.fixture
def plan():
    folder = Path("study")
    folder.mkdir()
    pyarrow.parquet.write_table(planted(12, 4), folder / "h.parquet")
    (folder / "own.py").write_text(MODULE)
    (folder / "helper.py").write_text("SIGN = +1")
    (folder / "plan.toml").write_text(
        'datasets = ["h.parquet"]\npolicies = ["random"]\nruns = 2\n'
        '[[sweeps]]\npolicy = "own.ByName"\nflip = [false, true]'
    )
    return folder / "plan.toml"


def napfd():
    return {row["policy"]: float(row["napfd"]) for row in csv_rows("out/summary.csv")}


def test_a_plan_names_it_and_it_lands_in_the_statistics_and_the_report(plan):
    command("experiment", plan, "--out", "out")
    assert napfd()["own.ByName:flip=false"] == 0.875
    assert napfd()["own.ByName:flip=true"] == 0.125
    for output in ("statistics.csv", "tables.md", "report.html"):
        assert "own.ByName:flip=true" in Path("out", output).read_text()
    cells = json.loads(Path("out/provenance.json").read_text())["cells"]
    assert ["code" in cell for cell in cells[:3]] == [False, True, True]


@pytest.mark.parametrize(
    ("helper", "imports"),
    [
        ("helper.py", "from helper import SIGN"),
        ("loose/inner.py", "from loose import inner\nSIGN = inner.SIGN"),
        (
            "lib/far.py",
            "import sys\nsys.path.append('study/lib')\nfrom far import SIGN",
        ),
    ],
)
def test_an_edit_to_a_helper_has_every_user_of_it_replayed(plan, helper, imports):
    helper = plan.parent / helper
    helper.parent.mkdir(exist_ok=True)
    for name in ("own.py", "twin.py"):
        plan.with_name(name).write_text(
            MODULE.replace("from helper import SIGN", imports)
        )
    plan.write_text(plan.read_text().replace('"random"', '"twin.ByName"'))
    helper.write_text("SIGN = +1")
    failfirst.experiment(plan, "out")
    assert failfirst.experiment(plan, "out")["runs_played"] == 0
    helper.write_text("SIGN = -1")
    assert failfirst.experiment(plan, "out")["runs_played"] == 6
    assert napfd()["own.ByName:flip=false"] == napfd()["twin.ByName"] == 0.125
    assert "own" not in sys.modules
    assert str(plan.parent.absolute()) not in sys.path


def test_an_option_keeps_its_spaces_and_commas():
    Path("picky.py").write_text(
        "class Picky:\n"
        "    def __init__(self, **options): raise ValueError(options)\n"
        "    rank = observe = print"
    )
    with pytest.raises(failfirst.UsageError) as raised:
        failfirst.replay(
            noisy(), policy='picky.Picky: a=my file, b=(1,2),c="3,4",d=true'
        )
    assert str({"a": "my file", "b": (1, 2), "c": "3,4", "d": True}) in str(
        raised.value
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("absent.Policy", "no module absent"),
        ("own.Absent", "has no Absent"),
        ("own.ByName:flop=1", "flop"),
        ("own.ByName:flip", "not key=value"),
        ("own.SIGN", "not a policy"),
        ("os.mkdir:path=made", "no module os"),
    ],
)
def test_a_wrong_name_is_a_usage_error(plan, name, words):
    done = command("replay", "h.parquet", "--policy", name, status=2, cwd=plan.parent)
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_it_is_told_the_time_the_branch_and_the_change():
    change = json.dumps({"files": [{"path": "src/a.py"}]})
    known = {
        "started_at": "2024-05-17T09:30:00Z",
        "branch": "main",
        "code_change": change,
    }
    rows = planted(2, 1).to_pylist()
    history = pyarrow.Table.from_pylist(
        [rows[0] | known, rows[1] | {"branch": "other"}]
    )
    first, told, second, _ = shown(history)
    assert first.started_at.isoformat() == "2024-05-17T09:30:00+00:00"
    assert first.changed_files == told.changed_files == ["src/a.py"]
    assert (second.started_at, second.changed_files) == (None, None)
    assert first.branch == told.branch != second.branch
    assert first.seed == told.seed != second.seed
