python_home=$("$tools/python/bin/python" -c 'import sys; print(sys.base_prefix)')
# A dump of the stack is cut to the test's own frame.
tidy() { sed -E -e '/^  File "/{/test_page/!d}' -e "s|$python_home/lib/|/usr/lib/|g" "$@"; }
pytest() { rm -f tried && (exec "$tools/python/bin/pytest" "$@") 2>&1 | tidy; } 2>/dev/null

record pytest.log pytest
record pytest-quiet.log pytest -q
record pytest-verbose.log pytest -v --durations=0 -rA --junitxml=report.xml
save pytest.xml <report.xml
record pytest-nocapture.log pytest -v -s
record pytest-times.log pytest -o console_output_style=times --tb=short
record pytest-times-verbose.log pytest -v -o console_output_style=times -rN --tb=native
record pytest-times-xdist.log pytest -n 1 -v -o console_output_style=times -rN --tb=no
record pytest-xdist.log pytest -n 2 -v
record pytest-xdist-dots.log pytest -n 2
record pytest-rerun.log pytest --reruns 1 -v --junitxml=report.xml
save pytest-rerun.xml <report.xml
BROKEN=1 record pytest-collection-error.log pytest --junitxml=report.xml
tidy report.xml | save pytest-collection-error.xml

CRASH=1 record pytest-crash.log pytest -v
# A worker's dump of its stack would land anywhere among the results.
CRASH=1 record pytest-xdist-crash.log pytest -n 1 -v -p no:faulthandler
