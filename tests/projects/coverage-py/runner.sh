reports=out/report.xml coverage=out/coverage.json
export PYTHONDONTWRITEBYTECODE=1 COVERAGE_FILE=out/.coverage
runner=("$tools/python/bin/python" -m pytest -p no:cacheprovider "--junitxml=$reports")
measure() {
    "${runner[@]}" --cov=. --cov-context=test --cov-report=
    "$tools/python/bin/coverage" json --show-contexts -o "$coverage"
}
