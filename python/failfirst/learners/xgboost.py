"""XGBoost's LambdaMART."""

from collections.abc import Collection
from typing import Any

import xgboost

from .supervised import Examples, Supervised


class XGBoost(Supervised):
    def known_parameters(self) -> Collection[str]:
        return xgboost.XGBRanker().get_params()

    def fit(self, examples: Examples, seed: int, parameters: dict[str, Any]) -> Any:
        ranker = xgboost.XGBRanker(**{"random_state": seed, "n_jobs": 1} | parameters)
        return ranker.fit(examples.rows, examples.failed, group=examples.group_sizes)
