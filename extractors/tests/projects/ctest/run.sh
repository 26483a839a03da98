cmake . >/dev/null
fresh_ctest() { rm -f tried && ctest "$@"; }

record ctest.log fresh_ctest --output-junit report.xml
save ctest-junit.xml <report.xml
record ctest-parallel.log fresh_ctest -j4 --output-on-failure
record ctest-verbose.log fresh_ctest --verbose
record ctest-repeat.log fresh_ctest --repeat until-pass:2

printf 'Site: localhost\nBuildName: Linux\nBuildDirectory: %s\n' "$PWD" >DartConfiguration.tcl
fresh_ctest -T Test --no-compress-output >/dev/null 2>&1 || true
# The attributes of Site from OSName on describe the machine.
sed '/^\tOSName=/,/^\t>/c\\t>' Testing/*/Test.xml | save ctest-test.xml
