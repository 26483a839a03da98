"""LightGBM's LambdaRank."""

from collections.abc import Collection
from typing import Any

import lightgbm

from .supervised import Examples, Matrix, Supervised


class LightGBM(Supervised):
    # It refuses a larger one.
    largest_group = 10_000

    def known_parameters(self) -> Collection[str]:
        return lightgbm.LGBMRanker().get_params()

    def fit(self, examples: Examples, seed: int, parameters: dict[str, Any]) -> Any:
        # Left to itself, it picks between rows and columns by timing both.
        usual: dict[str, Any] = {
            "random_state": seed,
            "n_jobs": 1,
            "force_col_wise": True,
            "verbose": -1,
        }
        ranker = lightgbm.LGBMRanker(**usual | parameters)
        return ranker.fit(examples.rows, examples.failed, group=examples.group_sizes)

    def predict(self, rows: Matrix) -> Any:
        return self.model.booster_.predict(rows, num_threads=1)
