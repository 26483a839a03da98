export GRADLE_USER_HOME=$work/gradle-home
gradle=$tools/gradle/bin/gradle
# Gradle runs first what failed last time, unless the results are gone.
fresh_gradle() { rm -rf ./*/build/test-results && "$gradle" --offline --console=plain --continue "$@"; }
trap '"$gradle" --stop >/dev/null' EXIT
events=-Pevents=passed,skipped,failed

record gradle.log fresh_gradle test
record gradle-events.log fresh_gradle test "$events"
short_traces <core/build/test-results/test/TEST-org.example.CartTest.xml | save gradle.xml
short_traces <core/build/test-results/test/TEST-org.example.PriceTest.xml | save gradle-parameterized.xml
short_traces <core/build/test-results/test/TEST-org.example.ServerTest.xml | save gradle-setup.xml
short_traces <modern/build/test-results/test/TEST-org.example.StackTest.xml | save gradle-junit5.xml
short_traces <'modern/build/test-results/test/TEST-org.example.StackTest$AfterPushing$Full.xml' | save gradle-nested.xml
short_traces <modern/build/test-results/test/TEST-org.example.QueueTest.xml | save gradle-display-name.xml
record gradle-streams.log fresh_gradle :core:test --tests '*CartTest' "$events,started,standard_out"
CRASH=1 record gradle-crash.log fresh_gradle :core:test --tests '*WebTest' --tests '*PriceTest' "$events"

rm -rf .gradle ./*/build
GRADLE_USER_HOME=$work/gradle-4-home record gradle-4-events.log \
    /usr/bin/gradle --offline --no-daemon --console=plain --continue test "$events"
