source "$projects/go/runner.sh"
runner=("$GOROOT/bin/go" test -count=1 -p=1 -v -coverpkg=./... -coverprofile=cover.out ./...)
reports=run.log
