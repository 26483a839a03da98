#!/usr/bin/env bash
# Records the job's test reports in the store. The tests decide the job's status, so a failure
# here is only a warning.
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
