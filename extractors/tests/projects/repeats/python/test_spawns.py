import subprocess
import sys
import unittest


class Spawns(unittest.TestCase):
    def test_before(self):
        pass

    def test_runs_pytest(self):
        subprocess.run(
            [sys.executable, "-m", "pytest", "-v", "test_retries.py"], check=False
        )

    def test_runs_unittest(self):
        subprocess.run(
            [sys.executable, "-m", "unittest", "-v", "test_subtests"], check=False
        )

    def test_the_last(self):
        pass
