# Where install.sh puts the runners that are not Debian's.
tools=${FAILFIRST_RUNNERS:-${XDG_CACHE_HOME:-$HOME/.cache}/failfirst-runners}
