export GRADLE_USER_HOME=$PWD/.gradle-home
gradle=("$tools/gradle/bin/gradle" --offline --console=plain -Dorg.gradle.daemon.idletimeout=20000)
# Gradle starts with what failed last time, unless the results are gone.
runner=("${gradle[@]}" --configuration-cache cleanTest test)
reports='build/test-results/test/*.xml'
build() { rm -f pom.xml; }
