import os
import time

import allure
import pytest


@pytest.fixture
def database():
    raise ConnectionError("the database is down")


def test_adds():
    allure.attach("1/1 Test #1: attached ....   Passed    0.25 sec\n", "a log")
    time.sleep(0.05)


@pytest.mark.parametrize("count, name", [(1, "pen"), (2, "ink")])
def test_counts(count, name):
    assert count == 1


@allure.title("Pays by card")
@pytest.mark.parametrize("card", ["visa", "amex"])
def test_pays(card):
    pass


@pytest.mark.flaky(reruns=1)
def test_second_try():
    if not os.path.exists("tried"):
        open("tried", "w").close()
        raise TimeoutError("no answer")


@pytest.mark.flaky(reruns=1)
def test_never():
    assert "pen" == "ink"  # noqa: PLR0133


def test_saves(database):
    pass


class TestTotal:
    def test_empty(self):
        {}["total"]

    @pytest.mark.skip(reason="not yet")
    def test_tax(self):
        pass
