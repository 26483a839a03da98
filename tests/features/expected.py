"""Works out the study's 25 features with pandas and scikit-learn, straight from their definitions.

python3 expected.py history.csv > expected.csv
"""

import json
import re
import sys

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer


def words(text):
    found = re.findall(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+", text)
    return [word.lower() for word in found]


def similarities(job):
    changes = job.code_change.dropna()
    if changes.empty:
        return [None] * len(job)
    paths = " ".join(file["path"] for file in json.loads(changes.iloc[0])["files"])
    vectors = TfidfVectorizer(analyzer=words).fit_transform([*job.test, paths])
    return (vectors[:-1] @ vectors[-1].T).toarray().ravel()


def features(row, earlier, similarity):
    values = {"build": row.build, "variant": row.variant, "test": row.test}
    for days in 10, 30, 90:
        runs = earlier[earlier.started_at >= row.started_at - pd.Timedelta(days=days)]
        values |= {
            f"age_{days}d": row.cycle - runs.cycle.min(),
            f"last_fail_age_{days}d": row.cycle - runs.cycle[runs.failed].max(),
            f"last_transition_age_{days}d": row.cycle - runs.cycle[runs.turned].max(),
            f"avg_execution_time_{days}d": runs.seconds.mean(),
            f"max_execution_time_{days}d": runs.seconds.max(),
            f"fail_rate_{days}d": runs.failed.mean(),
            f"transition_rate_{days}d": runs.turned.mean(),
        }
    verdicts, timed = earlier.failed.map({True: -1, False: 1}), earlier.seconds.dropna()
    return values | {
        "last_verdict": verdicts.iloc[-1] if len(verdicts) else None,
        "last_execution_time": timed.iloc[-1] if len(timed) else None,
        "lexical_similarity": similarity,
        "change_coverage": None,
    }


results = pd.read_csv(sys.argv[1], parse_dates=["started_at"], dtype={"test": str})
results = results[results.verdict != "skipped"].sort_values(
    ["build", "variant", "test"]
)
results["failed"] = results.verdict == "failed"
results["cycle"] = results.groupby("variant").build.rank(method="dense")
before = results.groupby(["variant", "test"]).verdict.shift()
results["turned"] = before.notna() & (before != results.verdict)
pasts = results.groupby(["variant", "test"])
rows = []
for _, job in results.groupby(["build", "variant"]):
    for row, similarity in zip(job.itertuples(), similarities(job)):
        own = pasts.get_group((row.variant, row.test))
        rows.append(features(row, own[own.build < row.build], similarity))
pd.DataFrame(rows).to_csv(sys.stdout, index=False, float_format="%.10g")
