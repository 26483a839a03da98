unset "${!CARGO_TERM_@}" "${!NEXTEST@}" RUST_BACKTRACE RUST_TEST_NOCAPTURE CARGO_BUILD_TARGET_DIR
export CARGO_TARGET_DIR=$PWD/target RUST_TEST_THREADS=2
fresh_cargo() { rm -f tried && cargo --offline "$@"; }
nextest() { rm -f tried && "$tools/conda/bin/cargo-nextest" nextest "$@"; }

record cargo.log fresh_cargo test --no-fail-fast
record cargo-quiet.log fresh_cargo test --no-fail-fast -q -- --test-threads=1
record cargo-nocapture.log fresh_cargo test --no-fail-fast -- --nocapture --test-threads=1
CRASH=1 record cargo-crash.log fresh_cargo test --test page -- --test-threads=1

record nextest.log nextest run
save nextest.xml <target/nextest/default/report.xml
record nextest-retries.log nextest run --retries 1 --status-level all
save nextest-retries.xml <target/nextest/default/report.xml
CRASH=1 record nextest-crash.log nextest run --test page

record cargo-build-failure.log fresh_cargo test --features broken --test page
