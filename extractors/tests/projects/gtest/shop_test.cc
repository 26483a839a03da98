#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

TEST(CartTest, Adds) { usleep(150000); }
TEST(CartTest, Totals) { EXPECT_EQ(2 + 2, 3); }
TEST(CartTest, Removes) { throw std::runtime_error("empty cart"); }
TEST(CartTest, Merges) { GTEST_SKIP() << "not yet"; }
TEST(CartTest, DISABLED_Splits) {}

TEST(PageTest, PrintsALine) { std::puts("a whole line"); }
TEST(PageTest, PrintsNoLineFeed) { std::printf("no line feed"); }
TEST(PageTest, Renders) {
  if (std::getenv("CRASH")) std::abort();
}

struct ServerTest : testing::Test {
  static void SetUpTestSuite() { FAIL() << "no server"; }
};
TEST_F(ServerTest, Starts) {}

template <class T>
struct StackTest : testing::Test {};
using Items = testing::Types<int, char>;
TYPED_TEST_SUITE(StackTest, Items);
TYPED_TEST(StackTest, Fits) { EXPECT_GT(sizeof(TypeParam), 1u); }

struct PriceTest : testing::TestWithParam<std::string> {};
TEST_P(PriceTest, Parses) { EXPECT_EQ(GetParam()[0], '1'); }
INSTANTIATE_TEST_SUITE_P(Coupons, PriceTest, testing::Values("1.50 EUR", "a b [x]"));
