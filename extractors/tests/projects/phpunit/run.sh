phpunit() { command phpunit --do-not-cache-result "$@"; }

record phpunit.log phpunit --log-junit report.xml tests
save phpunit.xml <report.xml
record phpunit-skips.log phpunit --verbose tests
record phpunit-testdox.log phpunit --testdox tests
record phpunit-passing.log phpunit tests/PageTest.php
CRASH=1 record phpunit-crash.log phpunit tests
