cmake . >/dev/null
make >/dev/null

record gtest.log ./shop_test --gtest_output=xml:report.xml
save gtest.xml <report.xml
record gtest-brief.log ./shop_test --gtest_brief=1
CRASH=1 record gtest-crash.log ./shop_test
record gtest-ctest-verbose.log ctest -V
record gtest-ctest-on-failure.log ctest --output-on-failure

# One CTest test that holds the whole program.
cmake -DWHOLE=ON . >/dev/null
record gtest-ctest-whole-verbose.log ctest -V
record gtest-ctest-whole-on-failure.log ctest --output-on-failure
