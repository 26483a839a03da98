#!/usr/bin/env bash
# Checks the action's inputs, and prints the job's variant, a key for its caches and, if failfirst
# must be installed, a hash of its source.
set -euo pipefail

refuse() {
    echo "::error::failfirst: $1" >&2
    exit 2
}

hash() { git hash-object --stdin; }

case $STEP in
test) [[ $RUN && $FORMAT && $REPORTS ]] || refuse "give run, format and reports" ;;
find | keep) ;;
*) refuse "step must be test, find or keep" ;;
esac
[[ ! $SHARD || $VARIANT && $HISTORY ]] || refuse "a shard needs variant, and history from a find step"

# As GitHub names a job. MATRIX is JSON with a value on each line, and a container may have no jq.
values=$(sed -E -e '1d; s/^ *("[^"]*": )?//; s/,?[[:space:]]*$//' -e '/^[][{}]*$/d' -e 's/^"(.*)"$/\1/' <<<"$MATRIX")
variant=${VARIANT:-$GITHUB_JOB${values:+ (${values//$'\n'/, })}}
variant=${variant//$'\n'/ }
echo "variant=$variant"
echo "key=$(hash <<<"$GITHUB_WORKFLOW $variant $SHARD")"
if ! command -v failfirst >/dev/null; then
    cd "$GITHUB_ACTION_PATH"
    echo "source=$(find Cargo.lock src extractors/src -type f | LC_ALL=C sort | xargs cat | hash)"
fi
