import os
from pathlib import Path

import pytest

if os.environ.get("BROKEN"):
    raise ImportError("no templates")


@pytest.fixture(scope="class")
def server():
    raise OSError("no server")


@pytest.fixture
def browser():
    yield
    raise OSError("still open")


def test_renders():
    if os.environ.get("CRASH"):
        os.abort()


def test_flaky():
    tried = Path("tried").exists()
    Path("tried").touch()
    assert tried


def test_closes(browser):
    pass


def test_widths(subtests):
    for width in (1, 2):
        with subtests.test("narrow page", width=width):
            assert width == 1


@pytest.mark.usefixtures("server")
class TestServer:
    def test_starts(self):
        pass

    def test_stops(self):
        pass
