import unittest


class Cart(unittest.TestCase):
    def test_adds(self):
        """Adds things."""

    def test_sizes(self):
        """Takes each size."""
        for size in range(2):
            with self.subTest(size=size):
                self.assertEqual(size, 0)
