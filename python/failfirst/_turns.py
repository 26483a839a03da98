"""Policies' code takes turns, even on the threads of a Dask worker.

Each call has the global generators seeded for it, so calls must not overlap.
"""

import contextlib
import os
import random
import threading
from collections.abc import Iterator

import numpy

lock = threading.RLock()


def _renew() -> None:
    """The thread that held it is not in a forked process."""
    global lock
    lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew)


def seed_generators(seed: int) -> None:
    random.seed(seed)
    numpy.random.seed(seed % 2**32)


@contextlib.contextmanager
def generators_put_back() -> Iterator[None]:
    with lock:
        ours, numpys = random.getstate(), numpy.random.get_state()
    try:
        yield
    finally:
        with lock:
            random.setstate(ours)
            numpy.random.set_state(numpys)
