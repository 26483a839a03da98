"""Gymnasium environments in which an episode orders one job's tests once.

Each takes a row of features for each test, and each test's ``merit``: the higher, the
earlier it should come. Merit decides only the rewards, so an environment that is used
only for ranking needs none.
"""

import abc
from collections.abc import Generator
from typing import Any, TypeVar

import gymnasium
import numpy
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

Observation = NDArray[numpy.float32]
Action = TypeVar("Action")


def scaled(features: ArrayLike) -> Observation:
    """Scales features of any unit to between -1 and 1. Only a null becomes -1 itself."""
    values = numpy.asarray(features, numpy.float64)
    size = numpy.log1p(numpy.abs(values))
    squeezed = numpy.sign(values) * (1 - 1 / (1 + size))
    observation: Observation = numpy.nan_to_num(squeezed, nan=-1).astype(numpy.float32)
    return observation


class Ordering(gymnasium.Env[Observation, Action], abc.ABC):
    """The base class of the environments.

    After an episode, ``order`` has the indexes of the rows in the order to run them.
    """

    order: list[int]

    def __init__(self, features: ArrayLike, merit: ArrayLike | None = None) -> None:
        self._rows = scaled(features)
        count = len(self._rows)
        if self._rows.ndim != 2 or count < 2:
            raise ValueError("an environment needs the rows of two tests or more")
        self._merit = numpy.asarray([0] * count if merit is None else merit, float)
        if self._merit.shape != (count,):
            raise ValueError("give a merit for each row")
        self._size = self._observation_size(self._rows.shape[1])
        self.observation_space = spaces.Box(-1, 1, (self._size,), numpy.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.order = []
        self._begin(self.np_random.permutation(len(self._rows)).tolist())
        return self._observe(), {}

    def step(
        self, action: Action
    ) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        reward = self._act(action)
        if len(self.order) == len(self._rows):
            return numpy.zeros(self._size, numpy.float32), reward, True, False, {}
        return self._observe(), reward, False, False, {}

    @property
    def longest_episode(self) -> int:
        return len(self._rows)

    @abc.abstractmethod
    def _observation_size(self, features: int) -> int: ...

    @abc.abstractmethod
    def _begin(self, shuffled: list[int]) -> None: ...

    @abc.abstractmethod
    def _observe(self) -> Observation: ...

    @abc.abstractmethod
    def _act(self, action: Action) -> float: ...


class PointwiseEnv(Ordering[NDArray[numpy.float32]]):
    """The agent sees one test, and scores it from 0 for first to 1 for last.

    The reward is 1 less the distance from its optimal rank on that scale.
    """

    def __init__(self, features: ArrayLike, merit: ArrayLike | None = None) -> None:
        super().__init__(features, merit)
        self.action_space = spaces.Box(0, 1, (1,), numpy.float32)

    def _observation_size(self, features: int) -> int:
        return features

    def _begin(self, shuffled: list[int]) -> None:
        self._waiting = shuffled
        self._scores: dict[int, float] = {}
        # Tests of equal merit share a span of ranks.
        best_first, last = numpy.sort(-self._merit), len(shuffled) - 1
        self._earliest = best_first.searchsorted(-self._merit, "left") / last
        self._latest = (best_first.searchsorted(-self._merit, "right") - 1) / last

    def _observe(self) -> Observation:
        row: Observation = self._rows[self._waiting[-1]].copy()
        return row

    def _act(self, action: NDArray[numpy.float32]) -> float:
        test, score = self._waiting.pop(), min(max(float(action[0]), 0), 1)
        self._scores[test] = score
        if not self._waiting:
            self.order = sorted(self._scores, key=self._scores.__getitem__)
        distance = max(self._earliest[test] - score, score - self._latest[test], 0)
        return float(1 - distance)


class PairwiseEnv(Ordering[numpy.int64]):
    """The agent sees two tests that a merge sort compares, and picks the first to run.

    The reward is 1 if the optimal order agrees, and else 0.
    """

    def __init__(self, features: ArrayLike, merit: ArrayLike | None = None) -> None:
        super().__init__(features, merit)
        self.action_space = spaces.Discrete(2)

    @property
    def longest_episode(self) -> int:
        """The number of comparisons that a merge sort makes at worst."""
        count = len(self._rows)
        depth = (count - 1).bit_length()
        return count * depth - (1 << depth) + 1

    def _observation_size(self, features: int) -> int:
        return 2 * features

    def _begin(self, shuffled: list[int]) -> None:
        self._sort = _merge_sort(shuffled)
        self._pair = next(self._sort)

    def _observe(self) -> Observation:
        return self._rows[list(self._pair)].ravel()

    def _act(self, action: numpy.int64) -> float:
        first, second = self._pair[int(action)], self._pair[1 - int(action)]
        try:
            self._pair = self._sort.send(int(action))
        except StopIteration as end:
            self.order = end.value
        return float(self._merit[first] >= self._merit[second])


class ListwiseEnv(Ordering[numpy.int64]):
    """The agent sees the remaining tests, one to a slot, and picks the next one's slot.

    The reward is 1 less its optimal rank among those in the slots, from 0 for first to
    1 for last. Against its rank in the whole order, a failing test that was once passed
    over would earn least of all, and agents learn to keep it for last.

    An empty slot earns 0 and takes the next full one's test, so that every episode
    ends. A job with more tests than slots fills each again as it is emptied.
    """

    def __init__(
        self, features: ArrayLike, merit: ArrayLike | None = None, slots: int = 64
    ) -> None:
        self._slot_count = slots
        super().__init__(features, merit)
        self.action_space = spaces.Discrete(slots)

    def action_masks(self) -> NDArray[numpy.bool_]:
        """Returns whether each slot holds a test."""
        return self._slots >= 0

    def _observation_size(self, features: int) -> int:
        return self._slot_count * (features + 1)

    def _begin(self, shuffled: list[int]) -> None:
        self._slots = numpy.full(self._slot_count, -1)
        self._slots[: len(shuffled)] = shuffled[: self._slot_count]
        self._waiting = shuffled[self._slot_count :]

    def _observe(self) -> Observation:
        is_full = self.action_masks()[:, None]
        slots = numpy.hstack([is_full, is_full * self._rows[self._slots]])
        return slots.astype(numpy.float32).ravel()

    def _act(self, action: numpy.int64) -> float:
        full = numpy.flatnonzero(self.action_masks())
        slot = full[full.searchsorted(action) % len(full)]
        test = int(self._slots[slot])
        better = (self._merit[self._slots[full]] > self._merit[test]).sum()
        self._slots[slot] = self._waiting.pop() if self._waiting else -1
        self.order.append(test)
        return float(1 - better / max(len(full) - 1, 1)) if slot == action else 0.0


def _merge_sort(items: list[int]) -> Generator[tuple[int, int], int, list[int]]:
    """Yields each pair to compare, and is sent 0 or 1 for the one that goes first."""
    if len(items) < 2:
        return items
    middle = len(items) // 2
    left = yield from _merge_sort(items[:middle])
    right = yield from _merge_sort(items[middle:])
    halves, merged = (left[::-1], right[::-1]), []
    while all(halves):
        merged.append(halves[(yield halves[0][-1], halves[1][-1])].pop())
    return merged + halves[0][::-1] + halves[1][::-1]
