#!/usr/bin/env bash
# Runs the real test runners on projects/ and saves what they print.
#
#     make-fixtures.sh [FOLDER] [RUNNER...]
#
# FOLDER has a slash in it, and is fixtures/ by default. A RUNNER is a folder of projects/; all run by
# default. Each one's run.sh is sourced in a temporary copy of its project, and can use what is defined
# here. projects/install.sh installs the runners.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source "$here/projects/tools.sh"
out=$here/fixtures
if [[ ${1:-} == */* ]]; then
    mkdir -p "$1"
    out=$(cd "$1" && pwd)
    shift
fi
if (($# == 0)); then
    for script in "$here"/projects/*/run.sh; do
        set -- "$@" "$(basename "$(dirname "$script")")"
    done
fi
work=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$work"' EXIT

# These change what the runners print.
unset CI BUILD_NUMBER GITHUB_ACTIONS FORCE_COLOR CLICOLOR_FORCE CRASH BROKEN
export LC_ALL=C.UTF-8 TZ=UTC COLUMNS=80 TMPDIR=$work
ulimit -c 0

# save NAME: writes its input to a fixture, without the machine's paths, name and properties.
save() {
    sed -E -e "s|$work|/build|g" -e "s|$tools|/opt|g" -e '/<environment /d' \
        -e 's|<properties>.*</properties>||' -e '/<properties>/,/<\/properties>/d' \
        -e 's/([Hh]ostname|computerName)="[^"]*"/\1="localhost"/g' >"$out/$1"
}

# Cuts the frames of the runners and of the JDK out of Java's stack traces.
short_traces() { sed -E '/^(\s*\[[a-z]+\])?\s*at [a-z]/{/org\.example|</!d}'; }

# record NAME COMMAND...: saves what a command prints. The tests are meant to fail, so only a command
# that cannot be started is an error.
record() {
    local status=0
    { "${@:2}" 2>&1 </dev/null | cat >"$work/output"; } 2>/dev/null || status=$?
    if ((status == 126 || status == 127)); then
        cat "$work/output" >&2
        echo "Cannot make $1. Run $here/projects/install.sh first." >&2
        return 1
    fi
    save "$1" <"$work/output"
}

for runner; do
    if [[ ! -f $here/projects/$runner/run.sh ]]; then
        echo "No runner is named $runner." >&2
        exit 2
    fi
    cp -r "$here/projects/$runner" "$work"
    (
        SECONDS=0
        cd "$work/$runner"
        source ./run.sh
        echo "$runner: $SECONDS s"
    )
done
