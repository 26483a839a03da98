#!/usr/bin/env bash
# Records the reports. The tests have decided the job, so nothing here fails it.
set -uo pipefail
shopt -s nullglob
shopt -s globstar 2>/dev/null

IFS=$'\n'
# shellcheck disable=SC2206 # Each line is a glob.
files=($REPORTS)
partial=
[[ $OUTCOME != cancelled ]] || partial=--partial
failfirst record --store "$GITHUB_WORKSPACE/.failfirst" --variant="$VARIANT" ${SHARD:+--shard="$SHARD"} \
    ${JOB_ID:+--job-id="$JOB_ID"} ${REPO:+--repo="$REPO"} $partial -- ${files[@]+"${files[@]}"} ||
    echo "::warning::failfirst could not record all of this job's results"
