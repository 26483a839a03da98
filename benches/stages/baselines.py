"""The Python baselines for the `stages` benchmark.

Each prints, as JSON, the CPU seconds of its work, without Python's startup.
"""

import json
import sys
import time


def junit_reports(paths: list[str]) -> tuple[float, list[str]]:
    """Parse reports with junitparser. Return the seconds, and the files it could read."""
    from junitparser import JUnitXml, JUnitXmlError

    seconds, read = 0.0, []
    for path in paths:
        start = time.process_time()
        try:
            for suite in JUnitXml.fromfile(path):
                for case in suite:
                    _ = case.classname, case.name, case.time, case.result
        except (JUnitXmlError, SyntaxError, ValueError, AttributeError):
            continue
        seconds += time.process_time() - start
        read.append(path)
    return seconds, read


def boosted_trees(paths: list[str]) -> float:
    """Train LightGBM's ranker on a LibSVM file, and return the seconds.

    As for `lambdamart`, the time includes binning but not reading the file.
    """
    import lightgbm
    import numpy as np

    with open(paths[0], encoding="utf-8") as file:
        lines = [line.split(" #")[0].split() for line in file]
    cells = [dict(word.split(":") for word in words[2:]) for words in lines]
    columns = sorted({column for row in cells for column in row}, key=int)
    rows = np.array(
        [[row.get(column, "nan") for column in columns] for row in cells],
        dtype=np.float32,
    )
    labels = np.array([int(words[0]) for words in lines])
    _, groups = np.unique(
        [int(words[1].removeprefix("qid:")) for words in lines], return_counts=True
    )
    options = {
        "objective": "lambdarank",
        "max_depth": 3,
        "num_leaves": 8,
        "max_bin": 32,
        "learning_rate": 0.1,
    }
    start = time.process_time()
    lightgbm.train(
        options | {"num_threads": 1, "verbose": -1},
        lightgbm.Dataset(rows, labels, group=groups),
        50,
    )
    return time.process_time() - start


if __name__ == "__main__":
    baseline = {"junitparser": junit_reports, "lightgbm": boosted_trees}[sys.argv[1]]
    print(json.dumps(baseline(sys.argv[2:])))
