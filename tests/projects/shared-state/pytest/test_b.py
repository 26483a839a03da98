import os
import sys
from pathlib import Path

import pytest
from shared import start


def test_last():
    start("last")
    assert not any("failfirst" in word for word in sys.argv[1:])
    mode = os.environ["MODE"]
    has_state = Path("state").exists()
    if "skips" in mode and not has_state:
        pytest.skip("needs the first test")
    assert "broken" not in mode
    assert has_state or "needs" not in mode
    assert not has_state or "polluted" not in mode
