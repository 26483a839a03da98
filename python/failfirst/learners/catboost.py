"""A policy that ranks tests with CatBoost's YetiRank."""

from typing import Any

import catboost

from .supervised import Examples, Matrix, Supervised


class CatBoost(Supervised):
    def fit(self, examples: Examples, seed: int, parameters: dict[str, Any]) -> Any:
        usual = {
            "random_seed": seed,
            "thread_count": 1,
            "verbose": False,
            "allow_writing_files": False,
        }
        ranker = catboost.CatBoostRanker(**usual | parameters)
        groups = examples.group_numbers()
        return ranker.fit(examples.rows, examples.failed, group_id=groups)

    def predict(self, rows: Matrix) -> Any:
        return self.model.predict(rows, thread_count=1)
