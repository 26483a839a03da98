import pytest
from trail import trace


def test_adds() -> None:
    trace("adds")


def test_adds_more() -> None:
    trace("adds more")


@pytest.mark.parametrize("price", ["-x @f", "a::b [c]", "$(d) 'e' \"f\"", "é\n"])
def test_prices(price: str) -> None:
    trace(f"prices {price.strip()}")
