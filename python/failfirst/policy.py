"""The interface of a policy written in Python, and the data that it receives."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from . import _native
from .errors import PolicyError

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

    Matrix = NDArray[numpy.float64]

FEATURES: tuple[str, ...] = tuple(_native.feature_names())
"""The columns of ``features``, in order."""


class Policy(Protocol):
    """A policy is any object with these two methods. Each run and agent gets a copy.

    Two attributes are optional. With ``uses_features = True`` it is given
    ``features``. With that or ``tells_variants_apart = True``, under WTS it ranks
    each variant, where it would otherwise rank their union.
    """

    def rank(self, candidates: Candidates, /) -> Iterable[str]:
        """Returns each of ``candidates.tests`` once, in the order in which to run them."""

    def observe(self, outcomes: Outcomes, /) -> object:
        """Learns from the build that was just ranked."""


@dataclass(frozen=True, kw_only=True)
class _Build:
    """What is known of a build both before and after it runs."""

    seed: int
    """A seed below 2**31, which differs with the replay's seed, the run and the build."""
    branch: int | None
    """A number that identifies the pull request, or else the branch."""
    started_at: datetime | None
    changed_files: list[str] | None


@dataclass(frozen=True, kw_only=True)
class _Rows:
    _features: Matrix | None = field(default=None, repr=False)

    @property
    def features(self) -> Matrix:
        """An array with a row for each test and a column for each of ``FEATURES``.

        A null value is NaN.
        """
        if self._features is None:
            raise PolicyError("to be given features, set uses_features = True")
        return self._features


@dataclass(frozen=True, kw_only=True)
class Candidates(_Build, _Rows):
    """The tests that a policy is to rank, before a build runs. Iterating yields them."""

    tests: tuple[str, ...]
    """The tests' names, shuffled by the seed so that ``sorted`` breaks ties at random."""
    expected_seconds: dict[str, float]
    """Each test's last duration seen, or else the median of the others'."""
    variant: str | None
    """The variant that is being ranked, or None for the union of the variants."""

    def __iter__(self) -> Iterator[str]:
        return iter(self.tests)

    def __len__(self) -> int:
        return len(self.tests)

    def by_score(self, scores: Iterable[float] | Mapping[str, float]) -> list[str]:
        """Returns the tests, highest score first and NaN last.

        The scores are in the order of ``tests``, or by name in a dict or a Series.
        """
        given: Any = scores
        keys = getattr(given, "keys", tuple)
        if isinstance(given, Mapping) or str in map(type, keys()):
            given = [given.get(test, math.nan) for test in self.tests]
        scored = zip(map(float, given), self.tests, strict=True)
        best_first = sorted(scored, key=lambda pair: _descending(pair[0]))
        return [test for _, test in best_first]


class Outcome(NamedTuple):
    """One test's outcome. If it did not run, the other fields say nothing about it."""

    test: str
    ran: bool
    failed: bool
    faults: int
    """The test's failing cases where the source counts them, or else 1 if it failed."""
    seconds: float | None


@dataclass(frozen=True, kw_only=True)
class Job(_Rows):
    """The tests that one variant ran, with the features that they had beforehand."""

    variant: str
    outcomes: list[Outcome]


@dataclass(frozen=True, kw_only=True)
class Outcomes(_Build):
    """A build's outcomes, for a policy to learn from. Iterating yields ``in_order``."""

    in_order: list[Outcome]
    """The outcomes in ranked order. Under WTS they are those of the variants' union,
    sorted by name if each variant was ranked separately."""
    jobs: list[Job]

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self.in_order)

    def __len__(self) -> int:
        return len(self.in_order)


def _descending(score: float) -> tuple[bool, float]:
    return (True, 0.0) if math.isnan(score) else (False, -score)
