# Maven writes beside what it reads, so it gets a repository of its own.
[[ -d .repository ]] || cp -r --symbolic-link /usr/share/maven-repo .repository
export MAVEN_OPTS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'
maven=(mvn --offline --batch-mode --fail-at-end "-Dmaven.repo.local=$PWD/.repository")
runner=("${maven[@]}" org.apache.maven.plugins:maven-surefire-plugin:2.22.3:test)
reports='**/surefire-reports/*.xml'
build() { rm -rf ./**/target && "${maven[@]}" test-compile; }
list() { find . -name '*Test.java'; }
