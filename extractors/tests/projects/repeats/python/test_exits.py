import pytest


def test_before():
    pass


def test_exits():
    pytest.exit("no database", returncode=1)
