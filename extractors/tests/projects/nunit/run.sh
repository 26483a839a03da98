cp /usr/lib/cli/nunit.framework-*/nunit.framework.dll .
mcs -target:library -r:nunit.framework.dll Tests.cs

# Mono now and then hangs on its way out, when the results are written.
console=(timeout --foreground --signal=KILL 45 nunit-console)
record nunit2.log "${console[@]}" Tests.dll
record nunit2-labels.log "${console[@]}" -labels Tests.dll
save nunit2.xml <TestResult.xml
