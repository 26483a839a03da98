#include <gtest/gtest.h>

#include <cstdlib>

TEST(Cart, Steady) {}

TEST(Cart, RunsGoogleTest) {
    if (std::getenv("SPAWN")) std::system("./shop_test --gtest_filter=Cart.SecondTry");
}

TEST(Cart, SecondTry) {
    static int tries = 0;
    EXPECT_GT(++tries, 1);
}
