#!/usr/bin/env bash
# Runs the real test runners on projects/ and saves what they print in fixtures/.
# Needs Debian 12's maven, libsurefire-java, libmaven-compiler-plugin-java,
# libmaven-resources-plugin-java, junit4, junit5, cmake, nunit-console, libnunit-cil-dev and mono-mcs.
# The runners are meant to fail, so their exit status is ignored.
set -u
here=$(cd "$(dirname "$0")" && pwd)
out=${1:-$here/fixtures}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$here"/projects/* "$work"
cp -rL /usr/share/maven-repo "$work/repository" 2>/dev/null
mkdir -p "$out"

# Keeps the machine's paths, name and properties out of the fixtures.
save() {
    sed -e "s|$work|/build|g" -e '/<properties>/,/<\/properties>/d' -e '/<environment /d' \
        -e 's/hostname="[^"]*"//' >"$out/$1"
}
maven() { mvn --offline --batch-mode --fail-at-end "-Dmaven.repo.local=$work/repository" "$@" 2>&1; }

cd "$work/maven" || exit 1
maven test | save surefire.log
save surefire-cart.xml <core/target/surefire-reports/TEST-org.example.CartTest.xml
save surefire-page.xml <web/target/surefire-reports/TEST-org.example.PageTest.xml
save surefire-setup.xml <core/target/surefire-reports/TEST-org.example.SetUpTest.xml
save surefire-nested.xml <modern/target/surefire-reports/TEST-org.example.StackTest.xml
maven test --threads 3 | save surefire-parallel.log
maven test -pl web -Dcrash=true | save surefire-crash.log
maven test -pl core -Dsurefire.rerunFailingTestsCount=2 | save surefire-rerun.log
save surefire-flaky.xml <core/target/surefire-reports/TEST-org.example.FlakyTest.xml

cd "$work/ctest" && cmake . >/dev/null || exit 1
fresh_ctest() { rm -f tried; ctest "$@" 2>&1; }
fresh_ctest --output-junit report.xml | save ctest.log
save ctest-junit.xml <report.xml
fresh_ctest -j4 --output-on-failure | save ctest-parallel.log
fresh_ctest --verbose | save ctest-verbose.log
fresh_ctest --repeat until-pass:2 | save ctest-repeat.log

cd "$work/nunit" || exit 1
cp /usr/lib/cli/nunit.framework-*/nunit.framework.dll .
mcs -target:library -r:nunit.framework.dll Tests.cs || exit 1
nunit-console Tests.dll 2>&1 | save nunit2.log
nunit-console -labels Tests.dll 2>&1 | save nunit2-labels.log
save nunit2.xml <TestResult.xml
