import os

import nox


@nox.session(python=False)
@nox.parametrize("database", ["mysql", "sqlite"])
def tests(session, database):
    session.run(os.environ["PYTEST"], "-v", "--tb=no", "test_retries.py")
