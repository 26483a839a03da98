"""The types of the dicts that ``replay`` and ``order`` return.

Their keys are those of ``schemas/replay.schema.json`` and ``schemas/order.schema.json``,
which describe each one.
"""

from typing import NotRequired, TypedDict


class Summary(TypedDict):
    """A metric's mean over the runs, and its sample standard deviation."""

    mean: float
    sd: float


class Timing(Summary):
    """A policy's seconds a build, and how they divide between ranking and learning."""

    rank: Summary
    learn: Summary


class Scores(TypedDict):
    """One policy's scores on one variant of a dataset, under one budget and strategy."""

    dataset: str
    policy: str
    budget: str
    overflow: str | None
    score: str
    score_from: NotRequired[str | None]
    strategy: str | None
    variant: str | None
    runs: int
    seed: int
    builds: int
    failing_builds: int
    estimated_durations: int
    napfd: Summary | None
    napfd_all_builds: Summary | None
    apfdc: Summary | None
    rftc: Summary | None
    ntr: Summary | None
    recall: Summary | None
    micro_recall: Summary | None
    any_found: Summary | None
    map: Summary | None
    mrr: Summary | None
    f_spreading: Summary | None
    rmse: Summary | None
    prioritize_seconds: Timing | None


class Step(TypedDict):
    """One test in an order: whether it runs, its chance of failing, its cost and why."""

    test: str
    runs: bool
    chance: float | None
    expected_seconds: float | None
    reason: str | None
