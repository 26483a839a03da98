# Maven writes beside what it reads, so it gets a repository of its own.
cp -r --symbolic-link /usr/share/maven-repo "$work/repository"
maven() { mvn --offline --batch-mode --fail-at-end "-Dmaven.repo.local=$work/repository" "$@"; }

record surefire.log maven test
save surefire-cart.xml <core/target/surefire-reports/TEST-org.example.CartTest.xml
save surefire-page.xml <web/target/surefire-reports/TEST-org.example.PageTest.xml
save surefire-setup.xml <core/target/surefire-reports/TEST-org.example.SetUpTest.xml
save surefire-nested.xml <modern/target/surefire-reports/TEST-org.example.StackTest.xml
record surefire-parallel.log maven test --threads 3
record surefire-crash.log maven test -pl web -Dcrash=true
record surefire-rerun.log maven test -pl core -Dsurefire.rerunFailingTestsCount=2
save surefire-flaky.xml <core/target/surefire-reports/TEST-org.example.FlakyTest.xml
