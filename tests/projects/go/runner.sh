export GOROOT=$tools/conda/go GOPATH=$PWD/.gopath GOCACHE=$tools/go-cache GOPROXY=off GOTOOLCHAIN=local
export CGO_ENABLED=0 GOFLAGS=-trimpath
runner=("$GOROOT/bin/go" test -count=1 -p=1 -vet=off -v ./...)
list() { "$GOROOT/bin/go" test -vet=off -list . ./...; }
