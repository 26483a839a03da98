export DOTNET_ROOT=$tools/conda/lib/dotnet DOTNET_CLI_HOME=$PWD/.home
export DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false
export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=true DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
export MSBUILDDISABLENODEREUSE=1
runner=("$DOTNET_ROOT/dotnet" test Shop.Tests --no-build --logger trx --logger 'console;verbosity=normal')
reports='Shop.Tests/TestResults/*.trx'
build() { "$DOTNET_ROOT/dotnet" build -maxcpucount:1 Shop.Tests; }
list() { "${runner[@]:0:4}" --list-tests; }
