#!/usr/bin/env python3
"""Scores `failfirst blame` on a history that make.py wrote with --coverage.

Each build is recorded as its CI job would have done, in OUT/store, which is then ready
for `replay`. A build is scored if it has several commits and its seeded fault broke a
test. `blame` is right if the commit that most of the newly failing tests point to is
the one that seeded the fault.
"""

import argparse
import csv
import json
import subprocess
from collections import Counter
from pathlib import Path


def failfirst(out: Path, *arguments: str | Path) -> str:
    command = ["failfirst", *arguments, "--store", out / "store", "--json"]
    done = subprocess.run(
        command, cwd=out / "repo", capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


def score(out: Path) -> None:
    builds = list(csv.DictReader((out / "builds.csv").read_text().splitlines()))
    failing: set[str] = set()
    asked, right, by_chance = 0, 0, 0.0
    for build in builds:
        number = build["build"]
        checkout = ["git", "checkout", "--quiet", build["commit"]]
        subprocess.run(checkout, cwd=out / "repo", check=True)
        coverage = out / "coverage" / f"{number}.json"
        options = ["--coverage", str(coverage)] if coverage.exists() else []
        failfirst(out, "record", out / "logs" / number, "--build", number, *options)
        lines = failfirst(out, "blame").splitlines() if build["failed"] != "0" else []
        blamed = {line["test"]: line["commits"] for line in map(json.loads, lines)}
        new, failing = blamed.keys() - failing, set(blamed)
        if new and build["culprit"] and build["commits"] != "1":
            votes = Counter(blamed[test][0]["commit"] for test in sorted(new))
            right += votes.most_common(1)[0][0] == build["culprit"]
            asked, by_chance = asked + 1, by_chance + 1 / int(build["commits"])
    print(f"blame is right in {right} of {asked} builds; chance gives {by_chance:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    score(parser.parse_args().out.resolve())
