"""A policy that ranks tests by a scikit-learn random forest's chance that they fail."""

from typing import Any

from sklearn.ensemble import RandomForestClassifier

from .supervised import Examples, Matrix, Supervised


class RandomForest(Supervised):
    def fit(self, examples: Examples, seed: int, parameters: dict[str, Any]) -> Any:
        forest = RandomForestClassifier(**{"random_state": seed} | parameters)
        return forest.fit(examples.rows, examples.failed)

    def predict(self, rows: Matrix) -> Any:
        return self.model.predict_proba(rows)[:, 1]
