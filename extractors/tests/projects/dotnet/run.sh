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

# The terminal logger moves the cursor to redraw its timers.
terminal_logger() {
    dotnet_test --no-build --tl:on "$@" | sed -E 's/\x1b\][^\x1b]*\x1b\\//g; s/\x1b\[[0-9;?]*[A-Za-z]//g' |
        sed -E '/^(\([0-9.]+s\))?$/d'
}
record dotnet-terminal-logger.log terminal_logger Shop.Tests
record dotnet-terminal-logger-normal.log terminal_logger --logger 'console;verbosity=normal'

export DOTNET_SYSTEM_GLOBALIZATION_PREDEFINED_CULTURES_ONLY=0
each_language() {
    for language in cs de es fr it ja ko pl pt-BR ru tr zh-Hans zh-Hant; do
        DOTNET_CLI_UI_LANGUAGE=$language dotnet_test --no-build Shop.Tests \
            --logger 'console;verbosity=normal' >"language-$language.txt" 2>&1 &
    done
    wait
    cat language-*.txt
}
record dotnet-languages.log each_language
DOTNET_CLI_UI_LANGUAGE=ru CRASH=1 record dotnet-russian-crash.log dotnet_test --no-build Shop.Tests
DOTNET_CLI_UI_LANGUAGE=fr record dotnet-french-terminal-logger.log terminal_logger Shop.Tests
