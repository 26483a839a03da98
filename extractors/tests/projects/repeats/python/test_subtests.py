import unittest


class Sizes(unittest.TestCase):
    def test_one_fails(self):
        for size in range(2):
            with self.subTest(size=size):
                self.assertEqual(size, 0)

    def test_one_is_skipped(self):
        for size in range(2):
            with self.subTest(size=size):
                if size == 1:
                    self.skipTest("too large")
