#!/usr/bin/env bash
# Starts the user's command through `failfirst order`. failfirst's arguments are appended as
# "$@", so the shell never interprets a test's name.
set -euo pipefail

# Trim trailing whitespace, since a command in a YAML block ends with a line break.
command=${RUN%"${RUN##*[![:space:]]}"}
# Run a command of plain words without a shell, so that failfirst can see its packages and options.
if [[ $command =~ ^[[:alnum:]_./-]+(\ +[[:alnum:]_./=,:@%+-]+)*$ && $(type -t "${command%% *}") == file ]]; then
    read -ra runner <<<"$command"
else
    runner=("$BASH" -eo pipefail -c "$command"' "$@"' bash)
fi
plan=
[[ ! $SHARD || $HISTORY == none ]] || plan=$RUNNER_TEMP/failfirst-plan/plan.json

exec failfirst order --store "$GITHUB_WORKSPACE/.failfirst" --out "$RUNNER_TEMP/failfirst-order" \
    --variant="$VARIANT" ${SHARD:+--shard="$SHARD"} ${plan:+--plan="$plan"} --budget="$BUDGET" \
    --format="$FORMAT" ${REPO:+--repo="$REPO"} -- "${runner[@]}"
