"""Stands between the replay and one copy of a policy."""

import copy
import functools
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import numpy
from numpy.typing import NDArray

from . import _turns
from ._leaks import is_lesson, refusing_a_leak
from .errors import PolicyError
from .policy import FEATURES, Candidates, Job, Outcome, Outcomes, Policy

T = TypeVar("T")

_EPOCH = datetime.fromtimestamp(0, UTC)
_SEEDS = 2**31


class Agent:
    """It may check for a leak once for each item that it can take from ``leak_checks``."""

    def __init__(
        self,
        label: str,
        make: Callable[[], Policy],
        seed: int,
        leak_checks: Iterator[bool],
    ) -> None:
        self._label, self._make, self._leak_checks = label, make, leak_checks
        self._policy, _ = self._call(make, seed + 2)
        self._last: Candidates | None = None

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
        self._last = candidates
        order, seconds = self._call(
            lambda: self._order(self._policy, candidates), build["seed"]
        )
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
        with self._leak_check(outcomes):
            learn = functools.partial(self._policy.observe, outcomes)
            return self._call(learn, build["seed"] + 1)[1]

    def _leak_check(self, outcomes: Outcomes) -> AbstractContextManager[None]:
        last = self._last
        if last and is_lesson(outcomes) and next(self._leak_checks, False):
            return refusing_a_leak(self._label, lambda: self._fresh_order(last))
        return nullcontext()

    def _fresh_order(self, candidates: Candidates) -> list[str]:
        # A policy may change what it is given.
        twin = copy.deepcopy(candidates)
        return self._call(lambda: self._order(self._make(), twin), candidates.seed)[0]

    def _order(self, policy: Policy, candidates: Candidates) -> list[str]:
        order: object = policy.rank(candidates)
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
        with _turns.lock:
            _turns.seed_generators(seed)
            start = time.perf_counter()
            try:
                return work(), time.perf_counter() - start
            except Exception as error:
                error.add_note(f"in the policy {self._label}")
                raise


def _known(build: dict[str, Any]) -> dict[str, Any]:
    micros = build["microseconds"]
    start = None if micros is None else _EPOCH + timedelta(microseconds=micros)
    return {
        "seed": build["seed"] % _SEEDS,
        "branch": build["branch"],
        "started_at": start,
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
