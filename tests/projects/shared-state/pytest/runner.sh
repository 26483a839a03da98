export PYTHONDONTWRITEBYTECODE=1
runner=("$tools/python/bin/pytest" --junitxml=report.xml)
reports=report.xml
typo=(-k typo)
