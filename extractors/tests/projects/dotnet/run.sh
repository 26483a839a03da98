export DOTNET_ROOT=$tools/conda/lib/dotnet DOTNET_CLI_HOME=$work/dotnet-home
export DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false
export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=true DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
export MSBUILDDISABLENODEREUSE=1
dotnet_test() { "$DOTNET_ROOT/dotnet" test -maxcpucount:1 "$@"; }

record dotnet.log dotnet_test
record dotnet-normal.log dotnet_test --no-build --logger 'console;verbosity=normal'
record dotnet-detailed.log dotnet_test --no-build Shop.Tests \
    --logger 'console;verbosity=detailed' --logger 'trx;LogFileName=report.trx'
sed -E -e 's/(<TestRun .*name=")[^ ]*/\1user@localhost/' -e 's/(runUser|runDeploymentRoot)="[^"]*"/\1="user"/' \
    -e "s|${work,,}|/build|" Shop.Tests/TestResults/report.trx | save dotnet.trx
CRASH=1 record dotnet-crash.log dotnet_test --no-build Shop.Tests
