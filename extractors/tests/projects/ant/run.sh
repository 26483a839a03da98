# The JUnit tests are those of the Gradle project.
cp -r "$here/projects/gradle/core/src/test/java" junit4
cp -r "$here/projects/gradle/modern/src/test/java" junit5
short_ant() { ant "$@" 2>&1 | short_traces | sed "/\[Utils\]/d"; }

record ant-summary.log short_ant summary
CRASH=1 record ant-crash.log short_ant summary
record ant-plain.log short_ant plain
short_traces <reports/TEST-org.example.CartTest.xml | save ant.xml
short_traces <reports/TEST-org.example.ServerTest.xml | save ant-setup.xml
record ant-brief.log short_ant brief
CRASH=1 record ant-brief-crash.log short_ant brief
record ant-junitlauncher.log short_ant launcher
record ant-testng.log short_ant testng
record ant-testng-verbose.log short_ant testng -Dverbose=2
short_traces <reports/testng-results.xml | save testng.xml
