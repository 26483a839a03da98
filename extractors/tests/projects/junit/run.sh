export CLASSPATH=.:/usr/share/java/junit4.jar
javac org/example/*.java
junit() { java "$@" 2>&1 | short_traces; }

record junit3.log junit junit.textui.TestRunner org.example.CartTest
record junit4.log junit org.junit.runner.JUnitCore org.example.{Cart,Page}Test
record junit4-passing.log junit org.junit.runner.JUnitCore org.example.PageTest
BROKEN=1 record junit4-setup.log junit org.junit.runner.JUnitCore org.example.PageTest
