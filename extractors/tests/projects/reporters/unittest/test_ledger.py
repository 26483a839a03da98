import unittest


class Ledger(unittest.TestCase):
    def test_all_pass(self):
        for i in range(2):
            with self.subTest(i=i):
                pass

    def test_two_fail(self):
        for price in (0, 1.5, 2.5):
            with self.subTest("in EUR", price=price):
                self.assertEqual(price, 0)

    def test_one_skips(self):
        for i in range(2):
            with self.subTest(i=i):
                if i:
                    self.skipTest("not here")

    def test_skips_and_fails(self):
        with self.subTest():
            self.skipTest("not here")
        self.fail()

    @unittest.skip("not here")
    def test_skipped(self):
        pass
