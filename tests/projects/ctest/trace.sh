echo "$1" >>"$TRACE"
[ "$1" != fails ]
