"""A policy that ranks tests with LightGBM's LambdaRank."""

import contextlib
import io
import re
from typing import Any

import lightgbm

from .supervised import Examples, Matrix, Supervised


class LightGBM(Supervised):
    # LightGBM refuses a larger query group.
    largest_group = 10_000

    def fit(self, examples: Examples, seed: int, parameters: dict[str, Any]) -> Any:
        # Without force_col_wise, it times both layouts and picks one, which can vary.
        usual: dict[str, Any] = {
            "random_state": seed,
            "n_jobs": 1,
            "force_col_wise": True,
            "verbose": -1,
        }
        ranker = lightgbm.LGBMRanker(**usual | parameters)
        return ranker.fit(examples.rows, examples.failed, group=examples.group_sizes)

    def try_out(self, examples: Examples, parameters: dict[str, Any]) -> None:
        # LightGBM only prints a warning for an unknown parameter, and only if verbose.
        with contextlib.redirect_stdout(io.StringIO()) as said:
            self.fit(examples, 0, parameters | {"verbose": 0})
        if unknown := re.search("Unknown parameter: .*", said.getvalue()):
            raise ValueError(unknown[0])

    def predict(self, rows: Matrix) -> Any:
        return self.model.booster_.predict(rows, num_threads=1)
