"""The lock that lets only one policy's code run at a time, even on a Dask worker.

The global random generators are seeded for each call, so calls must not overlap.
"""

import contextlib
import os
import random
import threading
from collections.abc import Iterator

import numpy

lock = threading.RLock()


def _renew() -> None:
    """Replaces the lock in a forked process, which lacks any thread that held it."""
    global lock
    lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew)


def seed_generators(seed: int) -> None:
    """Seeds the global generators of ``random`` and NumPy."""
    random.seed(seed)
    numpy.random.seed(seed % 2**32)


@contextlib.contextmanager
def restoring_generators() -> Iterator[None]:
    """Restores the global generators of ``random`` and NumPy on exit."""
    with lock:
        python_state, numpy_state = random.getstate(), numpy.random.get_state()
    try:
        yield
    finally:
        with lock:
            random.setstate(python_state)
            numpy.random.set_state(numpy_state)
