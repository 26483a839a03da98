import pytest
from shop.prices import discounted, taxed, total


def test_total():
    assert total([]) == 0
    assert total([1, 2]) == 3


@pytest.mark.parametrize(("coupon", "price"), [("NONE", 10), ("HALF", 5)])
def test_coupon(coupon, price):
    assert discounted(10, coupon) == price


class TestTax:
    def test_is_added(self):
        assert taxed(100) == 120
