"""The example and the code in the manual run."""

import re
import statistics
import subprocess
import sys
from pathlib import Path

import pytest
from support import REPOSITORY, SAMPLE


def python(*args):
    run = [sys.executable, *args]
    return subprocess.run(run, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_the_example_s_ranker_beats_chance_on_builds_that_it_has_not_seen():
    printed = python(REPOSITORY / "python/examples/logs_to_ranker.py", SAMPLE, "out")
    lines = [line.split() for line in printed.splitlines()]
    trained, chance = (
        statistics.mean(float(line[-1]) for line in lines if line[0] == policy)
        for policy in ("Trained", "random")
    )
    assert trained > chance + 0.15


@pytest.mark.parametrize("page", ["python.md", "learners.md"])
def test_the_manual_s_code_runs(page, mined):
    Path("datasets").symlink_to(SAMPLE.parent)
    if page != "python.md":
        Path("out").symlink_to(mined)
    text = (REPOSITORY / "docs" / page).read_text()
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert blocks
    python("-c", "\n".join(blocks))
