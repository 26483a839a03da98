unset "${!CARGO_TERM_@}" "${!NEXTEST@}" CARGO_BUILD_TARGET_DIR
export CARGO_TARGET_DIR=$PWD/target
runner=("$tools/conda/bin/cargo-nextest" nextest run --no-fail-fast --test-threads=1)
reports=target/nextest/default/report.xml
list() { "${runner[@]:0:2}" list; }
