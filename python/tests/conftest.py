import os
import sys

import failfirst
import pytest
from support import SAMPLE


@pytest.fixture(autouse=True)
def apart(tmp_path, monkeypatch):
    """A folder of its own, and none of this machine's tokens, proxies and CI variables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name in list(os.environ):
        is_ci = name.startswith(("GITHUB_", "GITLAB_", "JENKINS_", "TRAVIS"))
        if is_ci or name.upper().endswith(("_TOKEN", "_PROXY")):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def mined(tmp_path_factory):
    out = tmp_path_factory.mktemp("mined")
    failfirst.mine(SAMPLE, out, runs=1)
    return out
