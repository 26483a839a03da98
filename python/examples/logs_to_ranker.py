"""Mines a folder of logs, trains a LightGBM ranker on it, and scores the ranker.

python logs_to_ranker.py datasets/sample out
"""

import sys

import failfirst
import lightgbm
import numpy

logs, out = sys.argv[1:]
failfirst.mine(logs, out)

rows = failfirst.features(out, split="70/30").to_pandas()
train, test = rows[rows.split == "train"], rows[rows.split == "test"]
ranker = lightgbm.LGBMRanker(verbose=-1).fit(
    train[list(failfirst.FEATURES)].to_numpy(),
    train.label,
    group=train.groupby("query").size(),
)


class Trained:
    uses_features = True

    def rank(self, candidates: failfirst.Candidates) -> list[str]:
        scores = ranker.booster_.predict(candidates.features)
        return candidates.by_score(numpy.asarray(scores))

    def observe(self, outcomes: failfirst.Outcomes) -> None:
        """Does nothing, since the model is already trained."""


# Only the builds that it was not trained on are scored.
for line in failfirst.replay(
    out, policy=[Trained, "random"], strategy="wts", score_from=test.build.iloc[0]
):
    if line["napfd"]:
        print(
            f"{line['policy']:8} {line['variant']:13} APFD {line['napfd']['mean']:.3f}"
        )
