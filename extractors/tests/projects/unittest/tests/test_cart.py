import time
import unittest


class CartTest(unittest.TestCase):
    def test_adds(self):
        time.sleep(0.15)

    def test_totals(self):
        """Adds up the prices (with tax)."""
        self.assertEqual(2 + 2, 3)

    def test_empties(self):
        """An emptied cart costs nothing."""

    def test_removes(self):
        raise ValueError("empty cart")

    @unittest.skip("not yet")
    def test_merges(self):
        pass

    @unittest.expectedFailure
    def test_rounds(self):
        self.assertEqual(round(0.5), 1)

    @unittest.expectedFailure
    def test_grows(self):
        pass

    def test_prices(self):
        for price in ("1.50 EUR", "a b [x]", "free"):
            with self.subTest(price=price):
                self.assertTrue(price[0].isdigit())
