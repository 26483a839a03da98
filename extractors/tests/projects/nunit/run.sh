cp /usr/lib/cli/nunit.framework-*/nunit.framework.dll .
mcs -target:library -r:nunit.framework.dll Tests.cs

record nunit2.log nunit-console Tests.dll
record nunit2-labels.log nunit-console -labels Tests.dll
save nunit2.xml <TestResult.xml
