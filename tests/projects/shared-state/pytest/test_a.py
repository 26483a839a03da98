import time
from pathlib import Path

from shared import start


def test_first():
    start("first")
    time.sleep(0.2)
    Path("state").touch()


def test_second():
    start("second")
