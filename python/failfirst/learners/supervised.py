"""The base class of the supervised learners, which decides when to train and on what."""

import abc
import re
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from ..policy import Candidates, Outcomes
from ._options import feature_count

Matrix = NDArray[numpy.float64]

_tried: set[tuple[type, str]] = set()


class Examples(NamedTuple):
    """Training rows and their labels. Each query group's rows are adjacent."""

    rows: Matrix
    failed: NDArray[numpy.int64]
    group_sizes: list[int]

    def group_numbers(self) -> NDArray[numpy.int64]:
        return numpy.repeat(numpy.arange(len(self.group_sizes)), self.group_sizes)


class Supervised(abc.ABC):
    """A policy that trains afresh on every earlier job with both passes and failures.

    ``retrain`` is ``every`` such job, as in the study, or a growth of the rows such as
    ``25%``. Further keywords are the library's own parameters.
    """

    uses_features = True
    largest_group: int | None = None

    def __init__(
        self, *, features: str = "all", retrain: str = "every", **parameters: Any
    ) -> None:
        self._columns = feature_count(features)
        self._growth = _growth(retrain)
        self._parameters = parameters
        self._groups: list[tuple[Matrix, NDArray[numpy.int64]]] = []
        self._rows = self._rows_in_model = 0
        self.model: Any = None
        if parameters and (type(self), repr(parameters)) not in _tried:
            self._try_parameters()
            _tried.add((type(self), repr(parameters)))

    @abc.abstractmethod
    def fit(self, examples: Examples, seed: int, parameters: dict[str, Any]) -> Any:
        """Trains and returns a model.

        It uses one thread by default, so that every machine gets the same model.
        """

    def try_out(self, examples: Examples, parameters: dict[str, Any]) -> None:
        """Raises if a parameter is wrong or unknown."""
        self.fit(examples, 0, parameters)

    def predict(self, rows: Matrix) -> Any:
        return self.model.predict(rows)

    def rank(self, candidates: Candidates) -> list[str]:
        if self.model is None:
            return list(candidates.tests)
        rows = candidates.features[:, : self._columns]
        return candidates.by_score(self.predict(rows))

    def observe(self, outcomes: Outcomes) -> None:
        for job in outcomes.jobs:
            failed = numpy.array([one.failed for one in job.outcomes], numpy.int64)
            if 0 < failed.sum() < len(failed):
                self._keep(job.features[:, : self._columns], failed)
        new_rows = self._rows - self._rows_in_model
        if new_rows and new_rows >= self._growth * self._rows_in_model:
            self._train(outcomes.seed)

    def _try_parameters(self) -> None:
        """Checks the parameters by training on a few random rows.

        Only the library knows all its parameters, and it checks them only as it trains.
        """
        rows = numpy.random.default_rng(0).random((40, self._columns))
        examples = Examples(rows, numpy.arange(40) % 2, [20, 20])
        try:
            self.try_out(examples, self._parameters)
        except Exception as error:
            raise ValueError(" ".join(str(error).split())) from error

    def _keep(self, rows: Matrix, failed: NDArray[numpy.int64]) -> None:
        """Stores a job's rows as a query group, or as several if it is too large."""
        parts = -(-len(rows) // (self.largest_group or len(rows)))
        for part in range(parts):
            self._groups.append((rows[part::parts], failed[part::parts]))
        self._rows += len(rows)

    def _train(self, seed: int) -> None:
        rows, failed = map(numpy.concatenate, zip(*self._groups, strict=True))
        # In a first build all the rows are alike, which CatBoost refuses.
        if numpy.array_equal(rows[1:], rows[:-1], equal_nan=True):
            return
        examples = Examples(rows, failed, [len(group) for group, _ in self._groups])
        self.model = self.fit(examples, seed, self._parameters)
        self._rows_in_model = self._rows


def _growth(retrain: str) -> float:
    """Returns the share by which the rows must grow before training again."""
    if found := re.fullmatch(r"every|(\d+\.?\d*)%", str(retrain).lower()):
        return float(found[1] or 0) / 100
    raise ValueError(f'retrain must be every, or a growth such as 25%, not "{retrain}"')
