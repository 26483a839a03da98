# Python 3.11 added the method to the name in brackets, and 3.12 added --durations.
python=$tools/conda/bin/python
export PYTHONUNBUFFERED=1

record unittest.log "$python" -m unittest
record unittest-verbose.log "$python" -m unittest -v
record unittest-durations.log "$python" -m unittest -v --durations 0
BROKEN=1 record unittest-load-error.log "$python" -m unittest -v
CRASH=1 record unittest-crash.log "$python" -m unittest -v
record unittest-3.9-verbose.log "$tools/python3.9/bin/python" -m unittest -v

record nose.log /usr/bin/python3 -m nose
record nose-verbose.log /usr/bin/python3 -m nose -v --with-xunit
save nose.xml <nosetests.xml
