#!/usr/bin/env bash
# Validates the GitHub action's inputs, and prints three step outputs: the job's variant, a key for
# its caches and, if failfirst must be installed, a hash of failfirst's source.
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

# Build the default variant as GitHub names a job: its id, then its matrix values. MATRIX is JSON
# with one value on each line, and is parsed here because a container may have no jq. A value that
# may be a credential is written as key=value, so that failfirst knows to mask it.
stems='pass(word|wd|phrase|code)?|pwd?|psw|token|secrets?|key|auth(orization)?|cred(ential)?s?|webhook|cookie|dsn|pat'
shopt -s nocasematch
values=
while IFS= read -r line; do
    [[ $line =~ ^\ *(\"([^\"]*)\":\ )?(.*)$ ]]
    key=${BASH_REMATCH[2]} value=${BASH_REMATCH[3]}
    if [[ $value =~ ^[][{}]*$ ]]; then
        continue
    elif [[ $key =~ ($stems)([^a-z]|id$|$) && ! $value =~ ^(true|false|null)$ ]]; then
        value=$key=$value
    elif [[ $value =~ ^\"(.*)\"$ ]]; then
        value=${BASH_REMATCH[1]}
    fi
    values+=", $value"
done < <(sed -E '1d; s/,?[[:space:]]*$//' <<<"$MATRIX")
variant=${VARIANT:-$GITHUB_JOB${values:+ (${values#, })}}
variant=${variant//$'\n'/ }
echo "variant=$variant"
echo "key=$(hash <<<"$GITHUB_WORKFLOW $variant $SHARD")"
if ! command -v failfirst >/dev/null; then
    cd "$GITHUB_ACTION_PATH"
    echo "source=$(find Cargo.lock Cargo.toml src engine/src extractors/src -type f | LC_ALL=C sort | xargs cat | hash)"
fi
