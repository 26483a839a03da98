#!/usr/bin/env python3
"""Makes a CI history of a real project, with faults seeded by commits.

OUT/repo is the repository, OUT/logs has each build's JUnit report, and OUT/builds.csv
says what was seeded. Build 1 is the untouched release. Verdicts and durations are
pytest's own, so a fault may go unnoticed. A push is generated again if it hangs the suite,
breaks its collection, adds a failing test, or fails with no fault in place.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from random import Random

from projects import PROJECTS, collect_coverage, fetch, run_tests
from pushes import Tree, draw, load

FAULT_RATE = 0.23
FIRST_DATE = 1_735_689_600


def git(repo: Path, *arguments: str, date: int = FIRST_DATE) -> str:
    # Ignore the user's git settings, so that commit ids are reproducible.
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for role in "AUTHOR", "COMMITTER":
        env[f"GIT_{role}_NAME"] = "Developer"
        env[f"GIT_{role}_EMAIL"] = "developer@example.com"
        env[f"GIT_{role}_DATE"] = f"{date} +0000"
    return subprocess.check_output(["git", *arguments], cwd=repo, env=env, text=True)


def write(root: Path, old: Tree, new: Tree) -> None:
    """Update the files below `root` from the tree `old` to the tree `new`."""
    for name in old.keys() - new.keys():
        (root / name).unlink()
    for name, file in new.items():
        if file != old.get(name):
            text = b"".join(line.text for line in file.lines)
            (root / name).write_bytes(text)
            # Python reuses a .pyc if the source's size and time (in whole seconds) are
            # unchanged, so derive the time from the content.
            stamp = zlib.crc32(text) >> 2
            os.utime(root / name, (stamp, stamp))


def make(
    name: str, out: Path, builds: int, seed: int, every: int, scratch: Path
) -> None:
    project, repo, report = PROJECTS[name], out / "repo", scratch / "report.xml"
    # Tests run in a copy, so that nothing they leave behind is committed.
    work = fetch(name, scratch)
    shutil.copytree(work, repo)
    git(repo, "init", "-q", "--initial-branch=main", "--template=")
    rng = Random(f"{name} {seed}")
    tree = tested = load(rng, work, project.library)
    before: set[str] = set()
    rows = [
        "build,commit,commits,seeded,culprit,live_faults,failed,newly_failed,redrawn"
    ]
    print(rows[0])
    for build in range(1, builds + 1):
        faulty, redrawn = rng.random() < FAULT_RATE, list[str]()
        while True:
            # Fixing one fault can make another hang the suite. After four rejected
            # pushes, fix them all.
            fix_by = build if len(redrawn) < 4 else build + 4
            trees, seeded, fault_at = (
                draw(rng, tree, build, faulty, fix_by) if build > 1 else ([tree], "", 0)
            )
            write(work, tested, trees[-1])
            tested = trees[-1]
            failed = run_tests(project, work, report)
            live = sum(line.due > 0 for file in tested.values() for line in file.lines)
            if failed is None:
                redrawn.append("broken")
            elif failed and not live:
                redrawn.append("unexplained")
            elif any(f"_added{build}_" in case for case in failed):
                redrawn.append("new-test")
            else:
                break
            if build == 1 or len(redrawn) == 10:
                sys.exit(
                    f"build {build} is unsound: {failed or 'pytest did not finish'}"
                )
        for index, after in enumerate(trees):
            write(repo, tree, after)
            tree, date = after, FIRST_DATE + build * 21_600 + index * 600
            git(repo, "add", "--all", "--force")
            git(repo, "commit", "-qm", f"Change {build}.{index + 1}", date=date)
        commit = git(repo, "rev-parse", "HEAD").strip()
        back = f"HEAD~{len(trees) - 1 - fault_at}"
        culprit = git(repo, "rev-parse", back).strip() if seeded else ""
        if every and (build - 1) % every == 0:
            collect_coverage(project, work, out / "coverage" / f"{build}.json")
        # The folder names the variant, and the file the build, its commit and its job.
        folder = out / "logs" / str(build) / "pytest"
        folder.mkdir(parents=True)
        shutil.move(report, folder / f"{build}_{commit}_{build}.xml")
        counts = live, len(failed), len(set(failed) - before)
        row = build, commit, len(trees), seeded, culprit, *counts, " ".join(redrawn)
        rows.append(",".join(map(str, row)))
        (out / "builds.csv").write_text("\n".join(rows) + "\n")
        print(rows[-1], flush=True)
        before = set(failed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", choices=PROJECTS)
    parser.add_argument("out", type=Path)
    parser.add_argument("--builds", type=int, default=150)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--coverage",
        type=int,
        default=0,
        metavar="N",
        help="write OUT/coverage/BUILD.json for the first build and every Nth after it",
    )
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    if any(args.out.iterdir()):
        parser.error(f"{args.out} is not empty")
    with tempfile.TemporaryDirectory(dir=args.out.resolve()) as scratch:
        out = args.out.resolve()
        make(args.project, out, args.builds, args.seed, args.coverage, Path(scratch))
