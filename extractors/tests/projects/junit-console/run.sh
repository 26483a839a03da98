jars=(junit-jupiter-{api,engine,params} junit-platform-{commons,console,engine,launcher,reporting}
    opentest4j{,-reporting-events,-reporting-schema} apiguardian-api picocli univocity-parsers)
CLASSPATH=classes$(printf ':/usr/share/java/%s.jar' "${jars[@]}")
export CLASSPATH
# The tests are those of the Gradle project.
javac -d classes "$here"/projects/gradle/modern/src/test/java/org/example/*.java
launch() {
    java org.junit.platform.console.ConsoleLauncher --scan-classpath classes --disable-ansi-colors "$@" 2>&1 |
        sed -E '/^ {7}(java\.base|org\.junit)/d'
}

record junit-console.log launch --details-theme unicode --reports-dir reports
short_traces <reports/TEST-junit-jupiter.xml | save junit-console.xml
record junit-console-ascii.log launch --details-theme ascii
