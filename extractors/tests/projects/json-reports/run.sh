export NODE_PATH=$tools/json-reporters/node_modules
quietly() { "$@" >/dev/null 2>&1 </dev/null || true; }

# gather NAME FILE...: saves JSON files as one fixture, one on each line, without the host name and the
# runners' own frames.
gather() {
    python3 -c 'import json, sys
for path in sys.argv[1:]:
    print(json.dumps(json.load(open(path))))' "${@:2}" |
        sed -E -e "s/\\b$(hostname)\\b/localhost/g" -e 's/("os(Release|Version)": ")[^"]*/\1/g' \
            -e 's/\\n *at [^"\\]*(node_modules|node:)[^"\\]*//g' | save "$1"
}

cd pytest || exit
quietly "$tools/python-json-reporters/bin/pytest" --tb=short --alluredir results --ctrf ctrf.json --junitxml report.xml
quietly "$NODE_PATH/.bin/allure" generate results --output report
gather allure-pytest-results.json results/*-result.json
gather allure-pytest-cases.json report/data/test-cases/*.json
gather allure-pytest-suites.json report/data/suites.json
save allure-pytest-suites.csv <report/data/suites.csv
gather ctrf-pytest.json ctrf.json
save allure-pytest-junit.xml <report.xml

cd ../playwright || exit
quietly "$NODE_PATH/.bin/playwright" test
gather allure-playwright-results.json allure-results/*-result.json
gather ctrf-playwright.json ctrf/ctrf-report.json
# `save` would replace the host names, which are the projects.
sed "s|$work|/build|g" report.xml >"$out/allure-playwright-junit.xml"

cd ../jest || exit
NODE_PATH+=:$tools/node/node_modules
quietly "$tools/node/node_modules/.bin/jest" --reporters jest-ctrf-json-reporter
gather ctrf-jest.json ctrf/ctrf-report.json
