runner=(nunit-console -labels -nologo Tests.dll)
reports='TestResult*.xml'
build() {
    cp /usr/lib/cli/nunit.framework-*/nunit.framework.dll .
    mcs -target:library -r:nunit.framework.dll -out:Tests.dll ./*.cs
}
