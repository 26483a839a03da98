modules=$tools/node/node_modules
# Jest picks a terser reporter from some variables, so it gets none but these.
jest() {
    env -i PATH="$PATH" CRASH="${CRASH:-}" BROKEN="${BROKEN:-}" \
        "$modules/.bin/jest" --ci --runInBand --no-watchman --cacheDirectory "$(mktemp -d)" "$@" 2>&1 |
        sed '/^ *at .*node_modules/d'
}

record jest.log jest
record jest-verbose.log jest --verbose --reporters default --reporters "$modules/jest-junit"
sed '/^ *at .*\(node_modules\|node:\).*)$/d' junit.xml | save jest.xml
BROKEN=1 record jest-load-error.log jest page money
CRASH=1 record jest-crash.log jest page
