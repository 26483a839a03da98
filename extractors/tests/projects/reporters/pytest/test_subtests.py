import pytest


def test_skipped():
    pytest.skip("not here")


def test_skips_two_sizes(subtests):
    for size in range(3):
        with subtests.test(size=size):
            if size:
                pytest.skip("too big")
