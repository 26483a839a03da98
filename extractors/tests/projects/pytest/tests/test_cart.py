import time

import pytest


def test_adds():
    time.sleep(0.15)


def test_totals():
    print("adding up")
    assert 2 + 2 == 3


def test_removes():
    raise ValueError("empty cart")


@pytest.mark.skip(reason="not yet")
def test_merges():
    pass


@pytest.mark.xfail(reason="rounds down")
def test_rounds():
    assert round(0.5) == 1


@pytest.mark.xfail(reason="may overflow")
def test_grows():
    pass


@pytest.mark.parametrize("price", ["1.50 EUR", "a - b [x::y]"])
def test_prices(price):
    assert price[0].isdigit()


class TestCoupon:
    def test_prints_a_line(self):
        print("a whole line")

    class TestExpired:
        def test_prints_no_line_feed(self):
            print("no line feed", end="")
