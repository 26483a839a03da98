"""Stands between the replay and one copy of a policy."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import numpy
from numpy.typing import NDArray

from .errors import PolicyError
from .policy import FEATURES, Candidates, Job, Outcome, Outcomes, Policy

T = TypeVar("T")

_EPOCH = datetime.fromtimestamp(0, UTC)
_SEEDS = 2**31
# The global generators are seeded for each call, so calls must not overlap, as they
# would on the threads of a Dask worker.
_ONE_AT_A_TIME = threading.RLock()


class Agent:
    def __init__(self, label: str, make: Callable[[], Policy], seed: int) -> None:
        self._label = label
        self._policy, _ = self._call(make, seed + 2)

    def rank(
        self, build: dict[str, Any], offered: dict[str, Any]
    ) -> tuple[list[int], float]:
        """Gives the places of the offered tests in order, and the seconds taken."""
        tests = tuple(offered["tests"])
        candidates = Candidates(
            **_known(build),
            tests=tests,
            expected_seconds=dict(zip(tests, offered["expected_seconds"], strict=True)),
            variant=offered["variant"],
            _features=_matrix(offered["features"]),
        )
        order, seconds = self._call(lambda: self._order(candidates), build["seed"])
        places = {test: place for place, test in enumerate(tests)}
        ranked = [
            places.pop(test, -1) if isinstance(test, str) else -1 for test in order
        ]
        if places or len(ranked) > len(tests):
            raise self._refusal(_fault(order, tests))
        return ranked, seconds

    def observe(
        self, build: dict[str, Any], order: list[Any], jobs: list[dict[str, Any]]
    ) -> float:
        """Gives the seconds taken."""
        outcomes = Outcomes(
            **_known(build),
            in_order=list(map(Outcome._make, order)),
            jobs=[
                Job(
                    variant=job["variant"],
                    outcomes=list(map(Outcome._make, job["outcomes"])),
                    _features=_matrix(job["features"]),
                )
                for job in jobs
            ],
        )
        return self._call(lambda: self._policy.observe(outcomes), build["seed"] + 1)[1]

    def _order(self, candidates: Candidates) -> list[str]:
        order: object = self._policy.rank(candidates)
        # Scores by name would pass for an order, and so would a set.
        if not isinstance(order, Iterable) or isinstance(order, dict | set | frozenset):
            raise self._refusal(f"gave a {type(order).__name__}")
        return list(order)

    def _refusal(self, fault: str) -> PolicyError:
        return PolicyError(
            f"{self._label}: rank {fault}; give a list with each of "
            "candidates.tests once, such as candidates.by_score(scores)"
        )

    def _call(self, work: Callable[[], T], seed: int) -> tuple[T, float]:
        with _ONE_AT_A_TIME:
            random.seed(seed)
            numpy.random.seed(seed % _SEEDS)
            start = time.perf_counter()
            try:
                return work(), time.perf_counter() - start
            except Exception as error:
                error.add_note(f"in the policy {self._label}")
                raise


def save_generators() -> Callable[[], None]:
    """Gives what puts the global generators back as they are now."""
    with _ONE_AT_A_TIME:
        ours, numpys = random.getstate(), numpy.random.get_state()

    def restore() -> None:
        with _ONE_AT_A_TIME:
            random.setstate(ours)
            numpy.random.set_state(numpys)

    return restore


def _known(build: dict[str, Any]) -> dict[str, Any]:
    micros = build["microseconds"]
    return {
        "seed": build["seed"] % _SEEDS,
        "branch": build["branch"],
        "started_at": None
        if micros is None
        else _EPOCH + timedelta(microseconds=micros),
        "changed_files": build["changed_files"],
    }


def _matrix(cells: bytes | None) -> NDArray[numpy.float64] | None:
    if cells is None:
        return None
    return numpy.frombuffer(bytearray(cells), numpy.float64).reshape(-1, len(FEATURES))


def _fault(order: list[Any], tests: tuple[str, ...]) -> str:
    known = set(tests)
    for test in order:
        if not isinstance(test, str) or test not in known:
            return f"gave {test!r}, which is not among the candidates"
    counts = Counter(order)
    test = next(test for test in tests if counts[test] != 1)
    return f"gave {test!r} more than once" if counts[test] else f"left out {test!r}"
