import os
import signal
import sys

import failfirst
import pytest
from support import SAMPLE

# A shell's background job ignores SIGINT, so the tests of Ctrl-C would hang there.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Runs each test in its own folder, with no tokens, proxies or CI variables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name in list(os.environ):
        is_ci = name.startswith(("GITHUB_", "GITLAB_", "JENKINS_", "TRAVIS"))
        if is_ci or name.upper().endswith(("_TOKEN", "_PROXY")):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def mined(tmp_path_factory):
    """The output folder of mining the sample project."""
    out = tmp_path_factory.mktemp("mined")
    failfirst.mine(SAMPLE, out, runs=1)
    return out
