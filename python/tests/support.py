"""Histories and helpers that the tests share."""

import csv
import random
import subprocess
import sys
from pathlib import Path

import pyarrow

REPOSITORY = Path(__file__).parents[2]
SAMPLE = REPOSITORY / "datasets" / "sample"
COMMAND = Path(sys.executable).with_name("failfirst")


class KeepsOrder:
    def rank(self, candidates):
        return candidates.tests

    def observe(self, outcomes):
        pass


def command(*args, status=0, **options):
    done = subprocess.run(
        [COMMAND, *args], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == status, done.stderr
    return done


def table(rows):
    columns = ("build", "variant", "test", "verdict", "seconds")
    return pyarrow.Table.from_pylist([dict(zip(columns, row)) for row in rows])


def planted(builds, tests, streak=15):
    """Returns a history in which each test in turn fails for `streak` builds."""
    return table(
        (build + 1, "x", f"t{test}", verdict(test == build // streak % tests), 1.0)
        for build in range(builds)
        for test in range(tests)
    )


def noisy(builds=30, seed=1):
    """Returns a history of two variants with overlapping tests, which fail at random."""
    draw = random.Random(seed)
    return table(
        (build, variant, f"t{test}", verdict(draw.random() < 0.2), draw.randint(1, 4))
        for build in range(1, builds + 1)
        for variant, tests in (("x", range(8)), ("y", range(3, 10)))
        for test in tests
    )


def verdict(failed):
    return "failed" if failed else "passed"


def csv_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def without(lines, *keys):
    """Returns the dicts without these keys, and without their timings."""
    gone = {"prioritize_seconds", *keys}
    return [{key: line[key] for key in line.keys() - gone} for line in lines]


def files(folder, pattern):
    found = {p.relative_to(folder): p for p in folder.glob(pattern) if p.is_file()}
    assert found
    return {name: path.read_bytes() for name, path in found.items()}
