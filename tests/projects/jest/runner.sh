modules=$tools/node/node_modules
export JEST_JUNIT_CLASSNAME='{filepath}'
jest=("$modules/.bin/jest" --ci --no-watchman --cacheDirectory "$PWD/.cache")
runner=("${jest[@]}" --verbose --reporters=default "--reporters=$modules/jest-junit" --maxWorkers=1)
reports=junit.xml
list() { "${jest[@]}" --listTests; }
