# What tells one reporter from another is in the properties and the host name, which `save` leaves out.
save_whole() {
    sed -e "s|$work|/build|g" -e "s|$tools|/opt|g" -e "s|hostname=\"$(hostname)\"|hostname=\"localhost\"|g" \
        -e '/^ *at .*node:.*[^>]$/d' >"$out/$1"
}

# report NAME FOLDER COMMAND...: saves the report.xml that a command writes. Its tests are meant to fail.
report() (
    cd "$2"
    rm -rf report.xml tried
    "${@:3}" >/dev/null 2>&1 </dev/null || true
    save_whole "$1" <report.xml
)

pytest=("$tools/python/bin/pytest" --junitxml=report.xml --tb=no)
report pytest-retries.xml pytest "${pytest[@]}" test_retries.py --reruns 1
report pytest-each-worker.xml pytest "${pytest[@]}" test_retries.py -n 2 --dist each
report pytest-subtests.xml pytest "${pytest[@]}" test_subtests.py

python=$tools/python-reporters/bin/python
report pytest-flaky.xml pytest "$python" -m pytest --junitxml=report.xml --tb=no test_retries.py --force-flaky
report xmlrunner.xml unittest "$python" -m xmlrunner --output-file report.xml
report nose2.xml unittest "$python" -m nose2 --plugin nose2.plugins.junitxml --junit-xml --junit-xml-path report.xml

export GOROOT=$tools/conda/go GOPATH=$work/gopath GOCACHE=$tools/go-cache GOPROXY=off GOTOOLCHAIN=local
export PATH=$GOROOT/bin:$PATH CGO_ENABLED=0 GOFLAGS=-trimpath
report gotestsum-retries.xml go gotestsum --junitfile report.xml --rerun-fails=1 --packages . -- -count=1
report gotestsum-count.xml go gotestsum --junitfile report.xml -- -count=2 .

export NODE_PATH=$tools/playwright/node_modules
report playwright.xml playwright "$NODE_PATH/.bin/playwright" test
PLAYWRIGHT_JUNIT_INCLUDE_RETRIES=1 report playwright-retries.xml playwright "$NODE_PATH/.bin/playwright" test
report node-todo.xml node node --test --test-reporter junit --test-reporter-destination report.xml cart.test.js

report rspec.xml rspec rspec --format RspecJunitFormatter --out report.xml

g++ -o catch2/shop catch2/shop_test.cc "-I$tools/catch2/include" "-L$tools/catch2/lib" -lCatch2Main -lCatch2 \
    "-Wl,-rpath,$tools/catch2/lib"
report catch2.xml catch2 ./shop --order decl --reporter junit --out report.xml
