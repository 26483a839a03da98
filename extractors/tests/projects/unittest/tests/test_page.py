import os
import unittest

if os.environ.get("BROKEN"):
    raise ImportError("no templates")


class PageTest(unittest.TestCase):
    def test_prints_a_line(self):
        print("a whole line")

    def test_prints_no_line_feed(self):
        print("no line feed", end="")

    def test_renders(self):
        if os.environ.get("CRASH"):
            os.abort()


class ServerTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError("no server")

    def test_starts(self):
        pass


# Only nose runs generators.
def test_widths():
    for width in ("1.5 em", "a [b]"):
        yield check_width, width


def check_width(width):
    assert width[0].isdigit()
