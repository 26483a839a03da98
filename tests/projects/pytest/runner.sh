runner=("$tools/python/bin/pytest" -vv --junitxml=report.xml)
reports=report.xml
list() { "${runner[0]}" --collect-only -q; }
