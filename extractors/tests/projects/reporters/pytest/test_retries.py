from collections import Counter

import pytest

calls = Counter()


@pytest.fixture
def leaky():
    yield
    raise RuntimeError("not closed")


def test_steady():
    pass


def test_second_try():
    calls["second"] += 1
    assert calls["second"] > 1


def test_broken():
    assert False


def test_fails_and_leaks(leaky):
    assert False


def test_skips_and_leaks(leaky):
    pytest.skip("not here")
