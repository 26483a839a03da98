modules=$tools/node/node_modules
export JEST_JUNIT_CLASSNAME='{filepath}'
runner=("$modules/.bin/jest" --ci --no-watchman --no-cache --cacheDirectory "$PWD/.cache" --maxWorkers=1
    --reporters=default "--reporters=$modules/jest-junit")
reports=junit.xml
typo=(--testPathPatterns=typo)
