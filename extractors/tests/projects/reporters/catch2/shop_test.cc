#include <catch2/catch_test_macros.hpp>

TEST_CASE("adds") { CHECK(true); }

TEST_CASE("known bug", "[!mayfail]") { CHECK(1 == 2); }

TEST_CASE("fails twice") {
    CHECK(1 == 2);
    CHECK(1 == 3);
}
