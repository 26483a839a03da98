#!/usr/bin/env bash
# Starts the user's command through `failfirst order`. The arguments that give the order follow it
# as "$@", so no test's name is read by the shell.
set -euo pipefail

# A command in a YAML block ends with a line break.
command=${RUN%"${RUN##*[![:space:]]}"}
# Plain words need no shell, and failfirst can then see which packages or options they name.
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
