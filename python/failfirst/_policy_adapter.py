"""Passes the native module's calls to one instance of a policy, and checks its orders."""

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

from . import _policy_lock
from ._shared_state_check import has_late_failure, refusing_shared_state
from .errors import PolicyError
from .policy import FEATURES, Candidates, Job, Outcome, Outcomes, Policy

T = TypeVar("T")

_EPOCH = datetime.fromtimestamp(0, UTC)
_SEEDS = 2**31


class PolicyAdapter:
    """Wraps one instance of a policy, and seeds and times each call to it.

    ``checks_left`` is shared by all the instances of the policy. Each check for shared
    state takes one item from it.
    """

    def __init__(
        self,
        label: str,
        make: Callable[[], Policy],
        seed: int,
        checks_left: Iterator[bool],
    ) -> None:
        self._label, self._make, self._checks_left = label, make, checks_left
        self._policy, _ = self._call(make, seed + 2)
        self._last: Candidates | None = None

    def rank(
        self, build: dict[str, Any], offered: dict[str, Any]
    ) -> tuple[list[int], float]:
        """Returns the indexes of the tests in the policy's order, and its seconds."""
        tests = tuple(offered["tests"])
        candidates = Candidates(
            **_build_fields(build),
            tests=tests,
            expected_seconds=dict(zip(tests, offered["expected_seconds"], strict=True)),
            variant=offered["variant"],
            _features=_matrix(offered["features"]),
        )
        self._last = candidates
        rank = functools.partial(self._order, self._policy, candidates)
        order, seconds = self._call(rank, build["seed"])
        indexes = {test: index for index, test in enumerate(tests)}
        ranked = [indexes.pop(one, -1) if isinstance(one, str) else -1 for one in order]
        if indexes or len(ranked) > len(tests):
            raise self._bad_order(_describe_problem(order, tests))
        return ranked, seconds

    def observe(
        self, build: dict[str, Any], order: list[Any], jobs: list[dict[str, Any]]
    ) -> float:
        """Tells the policy a build's outcomes, and returns the seconds that it took."""
        outcomes = Outcomes(
            **_build_fields(build),
            in_order=list(map(Outcome._make, order)),
            jobs=list(map(_job, jobs)),
        )
        with self._shared_state_check(outcomes):
            learn = functools.partial(self._policy.observe, outcomes)
            return self._call(learn, build["seed"] + 1)[1]

    def _shared_state_check(self, outcomes: Outcomes) -> AbstractContextManager[None]:
        """Returns a check to put around ``observe``, if this build suits one."""
        last = self._last
        if last and has_late_failure(outcomes) and next(self._checks_left, False):
            return refusing_shared_state(self._label, lambda: self._fresh_order(last))
        return nullcontext()

    def _fresh_order(self, candidates: Candidates) -> list[str]:
        """Returns the order of a new instance, which has observed nothing."""
        # A policy may change what it is given.
        copied = copy.deepcopy(candidates)
        return self._call(lambda: self._order(self._make(), copied), candidates.seed)[0]

    def _order(self, policy: Policy, candidates: Candidates) -> list[str]:
        order: object = policy.rank(candidates)
        # A dict of scores or a set is iterable too, but is not an order.
        if not isinstance(order, Iterable) or isinstance(order, dict | set | frozenset):
            raise self._bad_order(f"gave a {type(order).__name__}")
        return list(order)

    def _bad_order(self, problem: str) -> PolicyError:
        return PolicyError(
            f"{self._label}: rank {problem}; give a list with each of "
            "candidates.tests once, such as candidates.by_score(scores)"
        )

    def _call(self, work: Callable[[], T], seed: int) -> tuple[T, float]:
        """Runs the policy's code with the generators seeded, and times it."""
        with _policy_lock.lock:
            _policy_lock.seed_generators(seed)
            start = time.perf_counter()
            try:
                return work(), time.perf_counter() - start
            except Exception as error:
                error.add_note(f"in the policy {self._label}")
                raise


def _build_fields(build: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields that ``Candidates`` and ``Outcomes`` share."""
    micros = build["microseconds"]
    start = None if micros is None else _EPOCH + timedelta(microseconds=micros)
    return {
        "seed": build["seed"] % _SEEDS,
        "branch": build["branch"],
        "started_at": start,
        "changed_files": build["changed_files"],
    }


def _job(job: dict[str, Any]) -> Job:
    ran = list(map(Outcome._make, job["outcomes"]))
    return Job(variant=job["variant"], outcomes=ran, _features=_matrix(job["features"]))


def _matrix(cells: bytes | None) -> NDArray[numpy.float64] | None:
    if cells is None:
        return None
    return numpy.frombuffer(bytearray(cells), numpy.float64).reshape(-1, len(FEATURES))


def _describe_problem(order: list[Any], tests: tuple[str, ...]) -> str:
    """Says why an order does not have each of the tests exactly once."""
    known = set(tests)
    for test in order:
        if not isinstance(test, str) or test not in known:
            return f"gave {test!r}, which is not among the candidates"
    counts = Counter(order)
    test = next(test for test in tests if counts[test] != 1)
    return f"gave {test!r} more than once" if counts[test] else f"left out {test!r}"
