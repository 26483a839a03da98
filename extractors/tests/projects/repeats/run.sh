# Tests that are retried, repeated, interrupted or started by another test, and names that collide.
afresh() { rm -f tried* && "$@"; }
# again OPTION COMMAND...: runs a command, and after its failure once more with the option.
again() { afresh "${@:2}" || "${@:2}" "$1"; }

cd go
export GOROOT=$tools/conda/go GOPATH=$work/gopath GOCACHE=$tools/go-cache GOPROXY=off GOTOOLCHAIN=local
export PATH=$GOROOT/bin:$PATH CGO_ENABLED=0 GOFLAGS=-trimpath
rerun() { afresh gotestsum --rerun-fails --packages . --format "$1" -- -count=1; }
record go-rerun-testname.log rerun testname
record go-rerun-pkgname.log rerun pkgname
record go-rerun-verbose.log rerun standard-verbose
record go-rerun-quiet.log rerun standard-quiet
record go-count-verbose.log afresh go test -v -count=2
record go-twins-verbose.log go test -v ./twins
record go-twins-testname.log gotestsum --format testname ./twins

cd ../python
export PYTEST=$tools/python/bin/pytest PYTHONUNBUFFERED=1
plugins=$tools/retry-plugins/bin
record pytest-retry.log afresh "$plugins/pytest" -v --tb=no -p no:flaky --retries 1 test_retries.py
record pytest-flaky.log afresh "$plugins/pytest" -v --tb=no -p no:pytest-retry --force-flaky test_retries.py
sed -i '/^\t/d' "$out/pytest-retry.log" "$out/pytest-flaky.log"
record pytest-last-failed.log again --last-failed "$PYTEST" -v --tb=no test_retries.py
record pytest-subtests.log "$PYTEST" -v -s --tb=no -rN test_subtests.py
record pytest-interrupted.log "$PYTEST" -v test_interrupted.py
record pytest-exit.log "$PYTEST" -v test_exits.py
record pytest-nested.log "$PYTEST" -v -s test_spawns.py
record pytest-nested-marks.log "$PYTEST" -s test_spawns.py -k "unittest or last"
record pytest-rootdir.log "$PYTEST" -v --tb=no --junitxml=report.xml shop/tests
save pytest-rootdir.xml <report.xml
record pytest-rootdir-durations.log "$PYTEST" --tb=no --durations=0 --durations-min=0 shop/tests
record pytest-tox.log afresh "$plugins/tox"
record pytest-tox-3.log afresh "$tools/old-tox/bin/tox"
record pytest-nox.log afresh "$plugins/nox"
record unittest-subtests.log "$tools/python/bin/python" -m unittest -v test_subtests
record unittest-nested.log "$tools/python/bin/python" -m unittest -v test_spawns
record unittest-docstrings.log "$tools/python/bin/python" -m unittest -v test_docstrings
record unittest-xmlrunner.log "$tools/python-reporters/bin/python" -m xmlrunner -v test_docstrings

cd ../mocha
record mocha-nested.log "$tools/node/node_modules/.bin/mocha" spawns.js

cd ../jest
jest() {
    env -i PATH="$PATH" "$tools/node/node_modules/.bin/jest" --ci --runInBand --no-watchman \
        --cacheDirectory "$(mktemp -d)" --verbose --noStackTrace
}
record jest-titles.log jest

cd ../ruby
record rspec-titles.log rspec --format documentation titles_spec.rb
INTERRUPT=1 record rspec-interrupted.log rspec --format documentation titles_spec.rb
record rspec-only-failures.log again --only-failures rspec --format documentation retries_spec.rb
record minitest-nested.log ruby spawns_test.rb -v --seed 1
INTERRUPT=1 record minitest-interrupted.log ruby spawns_test.rb -v --seed 1

cd ../ctest
record ctest-rerun-failed.log again --rerun-failed ctest

cd ../gtest
g++ -o shop_test shop_test.cc -lgtest -lgtest_main
record gtest-repeat.log ./shop_test --gtest_repeat=2
SPAWN=1 record gtest-nested.log ./shop_test

cd ../cargo
unset "${!CARGO_TERM_@}" RUST_BACKTRACE RUST_TEST_NOCAPTURE CARGO_BUILD_TARGET_DIR
CARGO_TARGET_DIR=$PWD/target record cargo-workspace.log cargo --offline test --no-fail-fast -- --test-threads=1
