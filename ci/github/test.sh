#!/usr/bin/env bash
# Starts the user's command through `failfirst order`. The arguments that give the order follow it
# as "$@", so no test's name is read by the shell.
set -euo pipefail

# A command in a YAML block ends with a line break.
command=${RUN%"${RUN##*[![:space:]]}"}
failfirst order --store "$GITHUB_WORKSPACE/.failfirst" --out "$RUNNER_TEMP/failfirst-order" \
    --variant="$VARIANT" ${SHARD:+--shard="$SHARD"} --budget="$BUDGET" --format="$FORMAT" \
    ${REPO:+--repo="$REPO"} -- "$BASH" -eo pipefail -c "$command"' "$@"' bash
