"""A policy that ranks tests with XGBoost's LambdaMART."""

import re
import warnings
from typing import Any

import xgboost

from .supervised import Examples, Supervised


class XGBoost(Supervised):
    def fit(self, examples: Examples, seed: int, parameters: dict[str, Any]) -> Any:
        ranker = xgboost.XGBRanker(**{"random_state": seed, "n_jobs": 1} | parameters)
        return ranker.fit(examples.rows, examples.failed, group=examples.group_sizes)

    def try_out(self, examples: Examples, parameters: dict[str, Any]) -> None:
        # XGBoost only warns of an unknown parameter.
        with warnings.catch_warnings(record=True, action="always") as warned:
            self.fit(examples, 0, parameters)
        said = "\n".join(str(warning.message) for warning in warned or [])
        if unknown := re.search("Parameters: .* are not used", said):
            raise ValueError(unknown[0])
