# Mono now and then hangs on its way out, when the results are written.
runner=(timeout --foreground --signal=KILL 45 nunit-console -labels -nologo Tests.dll)
reports='TestResult*.xml'
build() {
    cp /usr/lib/cli/nunit.framework-*/nunit.framework.dll .
    mcs -target:library -r:nunit.framework.dll -out:Tests.dll ./*.cs
}
